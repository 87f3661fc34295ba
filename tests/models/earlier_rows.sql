-- Rows as Void wrote them at each schema version. Each part runs just after the migration with its number.
-- 0001
INSERT INTO spaces (slug, name) VALUES ('lab', 'Lab');
INSERT INTO agents (slug, name, capabilities) VALUES ('dross', 'Of old', '{read,suggest}');
INSERT INTO pending_changes (agent_id, operation, args, reason, summary, diff)
SELECT id, 'pages.create', '{"title": "Draft"}', 'Of old', 'Of old', '[]' FROM agents;
INSERT INTO audit_log (change_id, actor_kind, actor_name, operation, entity_type, entity_id, title, action, diff)
SELECT gen_random_uuid(), 'owner', 'owner', 'agents.create', 'agent', id, name, 'create', '{}' FROM agents;
-- 0002
SELECT create_lane('embed', 'embed', false, true);
SELECT pgmq.send('embed', '{}'::jsonb);
INSERT INTO dead_letters (queue, bulk, payload, error, code, attempts) VALUES ('embed', false, '{}', 'Of old', 'x', 4);
-- 0003
INSERT INTO search_items (id, type, kind, title, names, tags, space_id)
SELECT gen_random_uuid(), 'page', 'page', 'Of old', '{}', '{}', id FROM spaces WHERE slug = 'lab';
INSERT INTO search_passages (item, position, digest, text) SELECT key, 0, 'x', 'Of old' FROM search_items;
INSERT INTO search_vectors SELECT key, 384, 'x', 'model', array_fill(0.05, ARRAY[384])::halfvec FROM search_items;
-- 0004
INSERT INTO projects (space_id, slug, name, status, position)
SELECT id, 'old', 'Of old', 'active', 1 FROM spaces WHERE slug = 'lab';
INSERT INTO tasks (space_id, project_id, title, status, priority, position)
SELECT space_id, id, 'Of old', 'todo', 'normal', 1 FROM projects;
INSERT INTO taggings SELECT 'task', id, 'old' FROM tasks;
-- 0005
INSERT INTO pages (space_id, slug, title, title_key, keys, body_md, revision)
SELECT space_id, 'of-old', 'Of old', 'of old', '{"of old",of-old}', 'Text.', 1 FROM projects;
INSERT INTO page_revisions (page_id, revision, title, body_md, author_kind, author_name)
SELECT id, 1, title, body_md, 'owner', 'owner' FROM pages;
INSERT INTO imported_pages SELECT 'markdown', 'old.md', space_id, id, 'a', 'b' FROM pages;
-- 0006
INSERT INTO refs (space_id, identity, kind, found_title, typed_by_owner, filename, sha256, media_type, size, status)
SELECT space_id, 'old', 'file', 'Of old', true, 'old.txt', encode(sha256('Of old'), 'hex'), 'text/plain', 6, 'indexed'
FROM projects;
INSERT INTO snapshots (ref_id, sha256, media_type, size) SELECT id, sha256, media_type, size FROM refs;
-- 0007
INSERT INTO conversations (space_id, title, status) SELECT space_id, 'Of old', 'open' FROM projects;
INSERT INTO messages (conversation_id, body) SELECT id, 'Of old' FROM conversations;
-- 0008
INSERT INTO web_keys (hash, kind, expires_at) VALUES ('x', 'session', now() + interval '1 day');
-- 0009
INSERT INTO resources (space_id, slug, name, type, lineage, host)
SELECT space_id, 'pve', 'Of old', 'host', '{host}', '127.0.0.1' FROM projects;
-- 0010
INSERT INTO checks (id, resource_id, name, kind, params, interval_s, timeout_s, failures, severity, paused,
                    created_at, updated_at)
SELECT gen_random_uuid(), id, 'Of old', 'tcp', '{"port": 1}', 60, 5, 2, 'critical', true, now(), now() FROM resources;
INSERT INTO check_states (number) SELECT number FROM checks;
INSERT INTO signals (id, resource_id, kind, title, message, severity, flapping, state, created_at, updated_at)
SELECT gen_random_uuid(), id, 'availability', 'Of old', '', 'critical', false, 'open', now(), now() FROM resources;
INSERT INTO notifiers VALUES (gen_random_uuid(), 'Of old', 'json://127.0.0.1:1', 1, 'info', NULL, false, now(), now());
-- 0011
INSERT INTO secret_requests (name, reason, status) VALUES ('old', 'Of old', 'pending');
-- 0012
INSERT INTO executions (id, resource_id, target_digest, runs_as, command, purpose, risk, reasons, timeout_s,
                        requested_by, status, held, cancel_requested, watched, verifying, created_at, updated_at)
SELECT gen_random_uuid(), id, 'x', 'root', 'uptime', 'Of old', 'read_only', '{}', 60, 'owner', 'succeeded',
       false, false, '{}', false, now(), now() FROM resources;
INSERT INTO webhooks
SELECT gen_random_uuid(), 'Of old', 'env:HOOK', 'Ada/site.git', 'main', resource_id, 'true', 60,
       (SELECT id FROM agents LIMIT 1), true, now(), now() FROM executions;
INSERT INTO pushes SELECT w.id, 'refs/heads/main', repeat('a', 40), e.id FROM webhooks w, executions e;
-- 0013
UPDATE refs SET chapters = '[{"title": "Start", "seconds": 0, "page": null}]';
-- 0014
INSERT INTO queues (name, concurrency, batch, paused) VALUES ('embed', 2, 1, 'bulk');
-- 0015
INSERT INTO imported_refs SELECT space_id, 'bookmarks', 'old', id, '{}' FROM refs;
-- 0016
UPDATE pages SET position = 1;
-- 0017
INSERT INTO source_docs (space_id, name, source, location, exclude, max_pages, remote_images, sync_hours, by_owner)
SELECT space_id, 'Of old', 'folder', '/srv/docs', '{}', 100, false, 24, true FROM projects;
-- 0018
INSERT INTO feeds (id, space_id, url, identities, typed_by_owner, found_title, tags, interval_s, backlog,
                   fetch_pages, paused, created_at, updated_at)
SELECT gen_random_uuid(), space_id, 'http://127.0.0.1:1/feed', '{}', true, 'Of old', '{}', 3600, 10, false, true,
       now(), now() FROM projects;
-- 0019
INSERT INTO patterns VALUES (gen_random_uuid(), 'availability', 'host', 'echo Of old', '{}', 'resource',
                             'reversible_low', 'candidate', NULL, now(), now());
-- 0020
UPDATE conversations SET summary = 'Short.', summary_kind = 'extractive';
-- 0021
INSERT INTO alarms VALUES ('embed', 'old', now() + interval '1 day', '{}', false, NULL);
-- 0022
INSERT INTO briefings VALUES (gen_random_uuid(), 'morning', 'Dross', 'Of old', 'Quiet.', '', now(), now());
-- 0023
UPDATE chores SET started_at = now(), finished_at = now(), succeeded_at = now(), message = 'Of old';
-- 0028
INSERT INTO recovery_key (key, saved, series) VALUES ('Of old', false, '0123abcd');
UPDATE chores SET incomplete = true WHERE name = 'integrity';
-- 0029
INSERT INTO standby VALUES (now(), true);
INSERT INTO revoked_deliveries VALUES ('old');
-- 0031
UPDATE check_states SET unreachable = true, held_since = now();
INSERT INTO excused_checks (number) SELECT number FROM checks;
-- 0033
INSERT INTO unreferenced_blobs (sha256, last_stored_by) VALUES (repeat('0', 64), now());
-- 0035
UPDATE signals SET merged_from = ARRAY[gen_random_uuid()];
UPDATE resource_modes SET overruled_merge_at = now();
-- 0036
INSERT INTO recorder_key (key) VALUES (sha256('Of old'));
INSERT INTO recorder_settings SELECT id, true, '{/opt/old}' FROM resources LIMIT 1;
INSERT INTO recorded_machines (resource_id, looked_at) SELECT resource_id, now() FROM recorder_settings;
INSERT INTO recorded_versions
SELECT gen_random_uuid(), resource_id, '/etc/old', now(), 6, '\x00', NULL, 'Of old', NULL FROM recorder_settings;
INSERT INTO recorded_facts
SELECT resource_id, 'file', path, jsonb_build_object('path', path, 'version_id', id), '', id FROM recorded_versions;
INSERT INTO recorded_changes (id, resource_id, kind, subject, action, summary, occurred_at, exact, seen_at, secret_changed)
SELECT gen_random_uuid(), resource_id, 'file', path, 'added', 'Of old', now(), false, now(), false FROM recorded_versions;
INSERT INTO log_templates SELECT resource_id, '\x00', 'old.service', now(), now(), true FROM recorder_settings;
INSERT INTO log_replies (id, resource_id, answers) SELECT gen_random_uuid(), resource_id, '{}' FROM recorder_settings;
-- 0037
INSERT INTO investigations SELECT id, created_at, created_at, 'Cause: Of old' FROM signals;
UPDATE notifications SET held_until = now() WHERE status = 'pending';
INSERT INTO causes SELECT id, 0, ARRAY[resource_id], ARRAY[resource_id], jsonb_build_object(
    'kind', 'service_stopped', 'subject', 'old', 'summary', 'Of old', 'confidence', 'high', 'evidence', '[]'::jsonb,
    'resource_id', resource_id, 'resource_ids', ARRAY[resource_id]) FROM signals WHERE resource_id IS NOT NULL;
INSERT INTO blind_spots SELECT id, 0, resource_id, 'Of old' FROM signals WHERE resource_id IS NOT NULL;
INSERT INTO ranking_inputs SELECT id, ARRAY[resource_id], '{}', now() FROM signals WHERE resource_id IS NOT NULL;
-- 0038
INSERT INTO grants SELECT gen_random_uuid(), a.id, r.id, 'x', gen_random_uuid(), 'read_only', now(), now(), now(), now()
FROM agents a, resources r LIMIT 1;
UPDATE executions SET grant_id = gen_random_uuid(), batch_id = gen_random_uuid();
-- 0040
INSERT INTO guest_snapshots
SELECT gen_random_uuid(), id, 'x', 'root', 'Of old', NULL, 'Owner', id, 'zfs', 'tank', 'old', 'taken', NULL, now(), now(), now()
FROM resources LIMIT 1;
INSERT INTO file_edits (id, resource_id, target_digest, runs_as, purpose, requested_by, status, files, diff, risk, reasons,
    secret_uses, pointers, timeout_s, grace_s, confirm_s, held, cancel_requested, output, output_is_private, watched,
    checks_before, snapshot_id, finished_at, created_at, updated_at)
SELECT gen_random_uuid(), resource_id, 'x', 'root', 'Of old', 'Owner', 'applied',
    '[{"path": "/etc/old", "real_path": "/etc/old"}]', '+Of old', 'config_mutation', '{}', '{}', '{}', 120, 30, 60, false,
    false, '', false, '{}', '{}', id, now(), now(), now() FROM guest_snapshots;
INSERT INTO file_edit_plans SELECT id, '\x00' FROM file_edits;
-- 0042
INSERT INTO routines (slug, name, action, cron, enabled)
VALUES ('old', 'Of old', '{"kind": "search", "q": "old"}', '0 7 * * *', false);
-- 0043
UPDATE model_settings SET ollama_model = 'old';
-- 0044
INSERT INTO snoozes SELECT gen_random_uuid(), id, 'info', '{old}', now(), now() FROM resources LIMIT 1;
-- 0045
INSERT INTO registry_consent VALUES (true, true);
INSERT INTO image_lookups VALUES ('caddy:2.8', 'sha256:1', 'sha256:2', true, '2.9', 'Of old', now(), now());
INSERT INTO update_runs SELECT id, 'Of old', 'web', 'sha256:1', '[]',
    jsonb_build_object('result', 'applied', 'summary', 'Of old', 'at', now()) FROM executions LIMIT 1;
-- 0046
INSERT INTO status_pages VALUES (gen_random_uuid(), 'old', 'Of old', '', NULL, true, now(), now());
INSERT INTO status_services SELECT p.id, 0, r.id, 'Of old', NULL FROM status_pages p, resources r LIMIT 1;
INSERT INTO status_notes SELECT gen_random_uuid(), id, 'Of old', '', NULL, now(), now() FROM status_pages;
INSERT INTO share_links SELECT id, 'of-old', true, NULL, now() FROM pages LIMIT 1;
-- 0047
INSERT INTO highlights SELECT gen_random_uuid(), id, 'Of old', 'Of old', '', '', 0.5, 1, NULL, true, now(), now()
FROM refs LIMIT 1;
-- 0049
UPDATE refs SET reading_state = 'archived', favourite = true, reading_position = 0.5, word_count = 2;
-- 0050
INSERT INTO pictures (snapshot_id, position, role, alt, caption, letters_before, placement, sha256, media_type, width, height, text)
SELECT id, 0, 'article', 'The rack', '', 0, 'block', sha256, 'image/png', 640, 480, '' FROM snapshots;
-- 0051
INSERT INTO intake_sources (id, type, space_id, tags, settings, interval_s, paused, created_at, updated_at)
SELECT gen_random_uuid(), 'watched_folder', space_id, '{}', '{"path": "/srv/old", "after": "keep", "settle_s": 30}', 60,
       true, now(), now() FROM projects;
INSERT INTO intake_items SELECT id, 'of-old', 'done', now(), NULL FROM intake_sources;
-- 0052
UPDATE model_settings SET openai_url = 'http://old:8080/v1', openai_model = 'old';
-- 0054
INSERT INTO agent_tokens (id, agent_id, name, hash) SELECT gen_random_uuid(), id, 'Connector', 'old' FROM agents LIMIT 1;
INSERT INTO oauth_grants (token_id, client_hash, redirect_uri, code_challenge, code_hash)
SELECT id, 'old', 'http://localhost/callback', 'old', 'old' FROM agent_tokens;
