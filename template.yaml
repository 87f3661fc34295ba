# Every function of Void. `void up` runs them all; each also runs alone under `functions-framework`.
#
#   source, target  the file, and the function in it
#   trigger         http: path prefixes (`*` is one segment; the longest match wins), queue: a name, or cron
#   timeout         seconds for a delivery, or for a reply to begin: at most 90, since Cloudflare gives up at 100
#   memory          MB for a worker and the programs it starts
#   concurrency     requests at once for an HTTP function; otherwise deliveries at once, across all runtimes
#   batch           the most jobs in one delivery
#   shares          functions that name the same device here, such as a GPU, run only one delivery at a time in total
#   reader          a module that the function runs confined. It is imported while the worker starts, and not after.
#   runs_on_standby true if a queue or cron function also runs in a restored Void that has not taken over yet. Only for
#                   work that someone asked this Void for: never for what polls, probes, prunes or backs up by itself.

functions:
  workspace:
    source: functions/workspace/main.py
    target: workspace_api
    trigger:
      http: [/api/spaces, /api/projects, /api/tasks, /api/tags, /api/links]
    timeout: 60
    concurrency: 16

  pages:
    source: functions/pages/main.py
    target: pages_api
    trigger:
      http: [/api/pages, /api/journal, /api/reports]
    timeout: 90
    concurrency: 16

  capture:
    source: functions/capture/main.py
    target: capture_api
    trigger:
      http: [/api/capture, /api/refs, /api/attachments, /api/pictures, /api/uploads]
    timeout: 90
    concurrency: 32

  conversations:
    source: functions/conversations/main.py
    target: conversations_api
    trigger:
      http: [/api/conversations]
    timeout: 90
    concurrency: 32

  chat-stream:
    source: functions/conversations/stream/main.py
    target: chat_stream
    trigger:
      http: [/api/conversations/*/stream]

  search:
    source: functions/search/main.py
    target: search_api
    trigger:
      http: [/api/search]
    timeout: 60
    concurrency: 16

  agents:
    source: functions/agents/main.py
    target: agents_api
    trigger:
      http: [/api/agents, /api/me]
    timeout: 60
    concurrency: 8

  # It answers callers who have no token yet, so it may hold only a few of the database's connections.
  oauth:
    source: functions/agents/oauth/main.py
    target: oauth_endpoints
    trigger:
      http: [/connector, /.well-known/oauth-protected-resource, /.well-known/oauth-authorization-server]
    timeout: 30
    concurrency: 2

  inbox:
    source: functions/inbox/main.py
    target: inbox_api
    trigger:
      http: [/api/pending-changes, /api/change-sets, /api/audit/*/undo]
    timeout: 90
    concurrency: 24

  organise:
    source: functions/trash/main.py
    target: organise_api
    trigger:
      http: [/api/trash, /api/projects/*/move]
    timeout: 90
    concurrency: 8

  imports:
    source: functions/imports/main.py
    target: imports_api
    trigger:
      http: [/api/imports, /api/karakeep]
    timeout: 90
    concurrency: 4

  enrich:
    source: functions/enrich/main.py
    target: enrich_api
    trigger:
      http: [/api/filing-suggestions, /api/enrichment]
    timeout: 60
    concurrency: 4

  activity:
    source: functions/activity/main.py
    target: activity_api
    trigger:
      http: [/api/audit, /api/jobs, /healthz]
    timeout: 60
    concurrency: 16

  events:
    source: functions/activity/events/main.py
    target: events_stream
    trigger:
      http: [/api/events]

  openapi:
    source: functions/openapi/main.py
    target: openapi_api
    trigger:
      http: [/api]
    timeout: 60
    concurrency: 4

  mcp:
    source: functions/mcp/main.py
    target: mcp_endpoint
    trigger:
      http: [/mcp, /connector/mcp]
    timeout: 90

  inventory:
    source: functions/inventory/main.py
    target: inventory_api
    trigger:
      http: [/api/resources, /api/dependencies, /api/ontology, /api/hosts, /api/inventory]
    timeout: 90
    concurrency: 16

  recorder:
    source: functions/recorder/main.py
    target: recorder_api
    trigger:
      http:
        - /api/changes
        - /api/recorded-files
        - /api/resources/*/changes
        - /api/resources/*/facts
        - /api/resources/*/logs
        - /api/resources/*/observe
        - /api/resources/*/recorded-file
        - /api/resources/*/recorded-files
        - /api/resources/*/recording
    timeout: 90
    concurrency: 16

  monitoring:
    source: functions/monitoring/main.py
    target: monitoring_api
    trigger:
      http: [/api/checks, /api/signals, /api/notifiers, /api/maintenance, /api/health, /api/push, /metrics]
    timeout: 90
    concurrency: 16

  execution:
    source: functions/execution/main.py
    target: execution_api
    trigger:
      http: [/api/executions, /api/approvals, /api/grants, /api/policy, /api/provisions, /api/snapshots, /api/webhooks]
    timeout: 90
    concurrency: 64

  edits:
    source: functions/edits/main.py
    target: edits_api
    trigger:
      http: [/api/file-edits, /api/resources/*/file]
    timeout: 90
    concurrency: 32

  updates:
    source: functions/updates/main.py
    target: updates_api
    trigger:
      http: [/api/updates, /api/resources/*/updates]
    timeout: 60
    concurrency: 8

  credentials:
    source: functions/credentials/main.py
    target: credentials_api
    trigger:
      http: [/api/secrets, /api/secret-requests]
    timeout: 60
    concurrency: 4

  mirror:
    source: functions/mirror/main.py
    target: mirror_api
    trigger:
      http: [/api/source-docs, /api/memory-folders]
    timeout: 90
    concurrency: 8

  feeds:
    source: functions/feeds/main.py
    target: feeds_api
    trigger:
      http: [/api/feeds]
    timeout: 90
    concurrency: 4

  intake:
    source: functions/intake/main.py
    target: intake_api
    trigger:
      http: [/api/mailboxes, /api/watched-folders]
    timeout: 90
    concurrency: 4

  browser:
    source: functions/extension/main.py
    target: browser_api
    trigger:
      http: [/api/browser, /api/browser-keys, /api/v1]
    timeout: 90
    concurrency: 8

  brief:
    source: functions/brief/main.py
    target: brief_api
    trigger:
      http: [/api/resources/*/brief, /api/signals/*/brief, /api/signals/*/diagnosis]
    timeout: 60
    concurrency: 16

  learning:
    source: functions/learning/main.py
    target: learning_api
    trigger:
      http: [/api/patterns, /api/skills, /api/outcomes, /api/resources/*/incident-notes]
    timeout: 60
    concurrency: 8

  upkeep-api:
    source: functions/backups/main.py
    target: upkeep_api
    trigger:
      http: [/api/upkeep, /api/backups, /api/recovery-key, /api/export]
    timeout: 90
    concurrency: 4

  standby:
    source: functions/standby/main.py
    target: standby_api
    trigger:
      http: [/api/standby]
    timeout: 60
    concurrency: 4

  providers:
    source: functions/providers/main.py
    target: providers_api
    trigger:
      http: [/api/models]
    timeout: 90
    concurrency: 4

  attention:
    source: functions/attention/main.py
    target: attention_api
    trigger:
      http: [/api/attention]
    timeout: 60
    concurrency: 8

  routines:
    source: functions/routines/main.py
    target: routines_api
    trigger:
      http: [/api/routines, /api/saved-searches, /api/briefings, /api/speed-tests]
    timeout: 60
    concurrency: 8

  dashboard:
    source: functions/dashboard/main.py
    target: dashboard_api
    trigger:
      http: [/api/dashboard]
    timeout: 60
    concurrency: 8

  publishing:
    source: functions/publishing/main.py
    target: publishing_api
    trigger:
      http: [/api/status-pages, /api/share-links, /api/pages/*/share]
    timeout: 60
    concurrency: 4

  # It answers people who are not signed in, so it may hold only a few of the database's connections.
  public:
    source: functions/web/public/main.py
    target: public_pages
    trigger:
      http: [/status, /shared]
    timeout: 30
    concurrency: 4

  web:
    source: functions/web/main.py
    target: web_app
    trigger:
      http: [/]
    timeout: 90
    concurrency: 32

  capture-url:
    source: functions/capture/workers/url/main.py
    target: capture_url
    reader: functions.capture.readers.html
    trigger: {queue: url}
    timeout: 900
    memory: 3072
    concurrency: 4
    runs_on_standby: true

  capture-pdf:
    source: functions/capture/workers/pdf/main.py
    target: capture_pdf
    trigger: {queue: pdf}
    timeout: 28800
    memory: 3072
    concurrency: 2
    runs_on_standby: true

  capture-image:
    source: functions/capture/workers/image/main.py
    target: capture_image
    trigger: {queue: image}
    timeout: 3600
    memory: 3072
    concurrency: 2
    runs_on_standby: true

  capture-file:
    source: functions/capture/workers/file/main.py
    target: capture_file
    trigger: {queue: file}
    timeout: 900
    memory: 2048
    concurrency: 4
    runs_on_standby: true

  capture-pictures:
    source: functions/capture/workers/pictures/main.py
    target: capture_pictures
    trigger: {queue: pictures}
    timeout: 1800
    memory: 2048
    concurrency: 2
    runs_on_standby: true

  read-picture-text:
    source: functions/capture/workers/picture_text/main.py
    target: read_picture_text
    trigger: {queue: picture_text}
    timeout: 3600
    memory: 2048
    concurrency: 1
    runs_on_standby: true

  join-uploads:
    source: functions/capture/workers/upload/main.py
    target: join_uploads
    trigger: {queue: upload}
    timeout: 7200
    memory: 512
    concurrency: 2
    runs_on_standby: true

  capture-failed:
    source: functions/capture/workers/failed/main.py
    target: capture_failed
    trigger: {queue: capture_failed}
    timeout: 60
    memory: 512
    concurrency: 1
    batch: 50
    runs_on_standby: true

  embed:
    source: functions/search/embed/main.py
    target: embed_passages
    trigger: {queue: embed}
    timeout: 900
    memory: 1536
    concurrency: 2
    batch: 50
    runs_on_standby: true

  reindex:
    source: functions/search/reindex/main.py
    target: reindex_passages
    trigger: {cron: "*/15 * * * *"}
    timeout: 900
    memory: 1024
    concurrency: 1
    runs_on_standby: true

  summarise:
    source: functions/enrich/summarise/main.py
    target: summarise_refs
    trigger: {queue: summarise}
    timeout: 300
    memory: 1024
    concurrency: 2
    batch: 50
    runs_on_standby: true

  upkeep:
    source: infra/backups/worker/main.py
    target: do_upkeep
    trigger: {cron: "47 * * * *"}
    timeout: 43200
    memory: 2048
    concurrency: 1

  tidy:
    source: functions/routines/tidy/main.py
    target: tidy_up
    trigger: {cron: "17 3 * * *"}
    timeout: 900
    memory: 512
    concurrency: 1

  discover:
    source: functions/inventory/discover/main.py
    target: discover_hosts
    trigger: {queue: discover}
    timeout: 900
    memory: 512
    concurrency: 2

  inventory-schedule:
    source: functions/inventory/schedule/main.py
    target: schedule_discovery
    trigger: {cron: "41 * * * *"}
    timeout: 60
    memory: 512
    concurrency: 1

  # One delivery looks at every machine. An alarm sends it every five minutes, while some resource has a login.
  look-round:
    source: functions/recorder/workers/round/main.py
    target: look_at_all
    trigger: {queue: look_round}
    timeout: 3600
    memory: 1024
    concurrency: 1
    batch: 1000

  observe:
    source: functions/recorder/workers/observe/main.py
    target: observe_machines
    trigger: {queue: observe}
    timeout: 1200
    memory: 1024
    concurrency: 2
    batch: 60

  # Signals that open together share one look at each machine.
  diagnose:
    source: functions/diagnosis/diagnose/main.py
    target: diagnose_signals
    trigger: {queue: diagnose}
    timeout: 120
    memory: 1024
    concurrency: 3
    batch: 100

  fetch-logs:
    source: functions/recorder/workers/logs/main.py
    target: fetch_logs
    trigger: {queue: logs}
    timeout: 60
    memory: 512
    concurrency: 2

  # On standby no command runs, because a restore pauses execution.
  execute:
    source: functions/execution/execute/main.py
    target: run_commands
    trigger: {queue: execute}
    timeout: 7500
    memory: 512
    concurrency: 4
    runs_on_standby: true

  execution-followup:
    source: functions/execution/followup/main.py
    target: follow_up
    trigger: {queue: execution_followup}
    timeout: 300
    memory: 512
    concurrency: 1
    batch: 20
    runs_on_standby: true

  waiting-pushes:
    source: functions/execution/webhooks/waiting/main.py
    target: check_waiting_pushes
    trigger: {queue: waiting_pushes}
    timeout: 300
    memory: 512
    concurrency: 2

  # It waits for an update whose connection was lost, and then for the checks.
  update-outcome:
    source: functions/updates/outcome/main.py
    target: follow_up_updates
    trigger: {queue: update_outcome}
    timeout: 7800
    memory: 1024
    concurrency: 4

  image-lookup:
    source: functions/updates/images/look_up/main.py
    target: look_up_images
    trigger: {queue: image_lookup}
    timeout: 3600
    memory: 512
    concurrency: 1
    batch: 100

  read-files:
    source: functions/edits/workers/read/main.py
    target: read_files
    trigger: {queue: file_read}
    timeout: 300
    memory: 512
    concurrency: 4
    runs_on_standby: true

  # One delivery follows one edit to its end, also while its host cannot be reached.
  apply-edits:
    source: functions/edits/workers/apply/main.py
    target: apply_edits
    trigger: {queue: file_edit}
    timeout: 7500
    memory: 512
    concurrency: 4
    runs_on_standby: true

  remove-snapshots:
    source: functions/execution/snapshots/remove/main.py
    target: remove_snapshots
    trigger: {queue: snapshot_removal}
    timeout: 600
    memory: 512
    concurrency: 1

  # One delivery runs all due probes, hundreds at once. It ends when none is due, or after an hour.
  probe:
    source: functions/monitoring/workers/probe/main.py
    target: run_probes
    trigger: {queue: probe}
    timeout: 3900
    memory: 1024
    concurrency: 1
    batch: 1000

  # On standby it sends only the standby notice and test messages. The functions that raise alerts do not run.
  notify:
    source: functions/monitoring/workers/notify/main.py
    target: send_notifications
    trigger: {queue: notify}
    timeout: 600
    memory: 512
    concurrency: 1
    batch: 1000
    runs_on_standby: true

  roll-up:
    source: functions/monitoring/workers/roll_up/main.py
    target: roll_up_samples
    trigger: {queue: roll_up}
    timeout: 3600
    memory: 512
    concurrency: 1
    batch: 1000

  capture-video:
    source: functions/capture/workers/video/main.py
    target: capture_video
    trigger: {queue: video}
    timeout: 14400
    memory: 2048
    concurrency: 1
    runs_on_standby: true

  transcribe:
    source: functions/capture/workers/transcribe/main.py
    target: transcribe_speech
    trigger: {queue: transcribe}
    timeout: 43200
    memory: 6144
    concurrency: 1
    shares: gpu
    runs_on_standby: true

  enrich-by-model:
    source: functions/enrich/by_model/main.py
    target: enrich_by_model
    trigger: {queue: enrich}
    timeout: 3600
    memory: 512
    concurrency: 2
    shares: gpu
    runs_on_standby: true

  import:
    source: functions/imports/workers/upload/main.py
    target: run_imports
    trigger: {queue: import}
    timeout: 14400
    memory: 2048
    concurrency: 1
    runs_on_standby: true

  karakeep:
    source: functions/imports/workers/karakeep/main.py
    target: sync_karakeep
    trigger: {queue: karakeep}
    timeout: 3600
    memory: 1536
    concurrency: 4

  source-doc:
    source: functions/mirror/workers/source_doc/main.py
    target: sync_source_docs
    trigger: {queue: source_doc}
    timeout: 14400
    memory: 2048
    concurrency: 1

  memory:
    source: functions/mirror/workers/memory/main.py
    target: sync_memory
    trigger: {queue: memory}
    timeout: 900
    memory: 1024
    concurrency: 1

  poll-feeds:
    source: functions/feeds/poll/main.py
    target: poll_feeds
    trigger: {queue: feed}
    timeout: 900
    memory: 1024
    concurrency: 2

  poll-intake:
    source: functions/intake/poll/main.py
    target: poll_sources
    trigger: {queue: intake}
    timeout: 900
    memory: 1024
    concurrency: 2

  learn:
    source: functions/learning/learn/main.py
    target: learn_from_events
    trigger: {queue: learn}
    timeout: 300
    memory: 512
    concurrency: 1
    batch: 50

  companion:
    source: functions/companion/turn/main.py
    target: take_turns
    trigger: {queue: companion}
    timeout: 1800
    # Claude Code runs inside this limit.
    memory: 2048
    concurrency: 4
    runs_on_standby: true

  run-routines:
    source: functions/routines/run/main.py
    target: run_routines
    trigger: {queue: routine}
    timeout: 900
    memory: 512
    concurrency: 2

  weather:
    source: functions/dashboard/weather/main.py
    target: fetch_weather
    trigger: {queue: weather}
    timeout: 120
    memory: 512
    concurrency: 1
