import re

import pytest
import yaml

from functions.backups.store import records, tables
from shared.errors import VoidError
from tests.support import samples
from tests.support.api import create, ok

# Derived, fleeting or secret: bookkeeping, measurements, the search index, keys and a chat's inner steps.
LEFT_OUT = """agent_tokens alarms blind_spots browser_keys causes chat_steps chat_turns check_states chores
    dead_letters discoveries doc_versions excused_checks failed_sign_ins feed_entries file_edit_plans findings
    grants health_pins hourly_samples idempotency_keys image_lookups import_runs incident_notes intake_items
    investigations jobs lanes log_replies log_templates masking_progress memory_files model_settings
    notifications oauth_grants proposed_fixes pushes queue_totals queues ranking_inputs recorded_changes
    recorded_facts recorded_machines recorded_versions recorder_key registry_consent revoked_deliveries samples
    schedules schema_migrations secret_requests skill_runs snoozes standby trials undo_states unreferenced_blobs
    update_runs watches web_keys wikilinks"""
SEEDED = "checks dependencies maintenance_windows ontology policy resource_modes taggings"


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_export_can_be_used_without_void_and_still_seeds(owner, photo, upload, drain, void_cli, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (docs / "Read me.md").write_text("# Manual\n\n![Plan](plan.png)\n")
    (docs / "plan.png").write_bytes(plan := samples.png("plan"))
    create(owner, "source-docs", location=str(docs), name="NAS")
    notes = [upload("../notes.yaml", text).content for text in (b"not: [a seed", b"Another of that name.")]
    drain("source_doc", "capture-file")
    task = create(owner, "tasks", title="Label the cables", body="All of them.", tags=["rack"])
    create(owner, "links", from_type="task", from_id=task["id"], to_type="page", to_id=photo.page["id"])
    talk = create(owner, "conversations", title="CON")
    create(owner, f"conversations/{talk['id']}/messages", body="Is the pool full?")
    create(owner, "notifiers", name="phone", url="json://me:hunter2@127.0.0.1:1/topic")

    void_cli("export", out := tmp_path / "out")

    files = tree(out)
    for page, image in (
        ("pages/inbox/rack.md", photo.content),
        ("archive/source-docs/inbox/nas/read-me-md.md", plan),
    ):
        address = re.search(r"!\[\w+\]\((.*?)\)", files[page].decode())[1]
        assert ((out / page).parent / address).read_bytes() == image
    assert all(content in files.values() for content in notes)
    assert files["archive/refs/inbox/notes-yaml-2.md"].endswith(b"---\nAnother of that name.\n")
    assert files["archive/tasks/inbox/label-the-cables.md"].endswith(b"---\nAll of them.")
    assert b"Is the pool full?" in files["archive/conversations/inbox/con_.md"]
    assert yaml.safe_load(files["archive/links.yaml"]) == [
        {"from": "task:inbox/label-the-cables", "relation": "related", "to": "page:inbox/rack"}
    ]
    assert b"hunter2" not in b"".join(files.values())
    assert void_cli("seed", out).startswith("0 created, 0 updated")
    void_cli("export", out)
    assert tree(out) == files
    void_cli("export", out, "--seed-only")
    assert not (out / "archive").exists()


def test_history_is_written_on_request_and_a_lost_file_is_reported(
    owner, photo, void_cli, blob_file, tmp_path, monkeypatch
):
    monkeypatch.setitem(records._KINDS, "audit-log", records._KINDS["audit-log"]._replace(page_size=2))
    ok(owner.patch(f"/api/pages/{photo.page['id']}", json={"body_md": "Second.", "base_revision": 1}))
    ok(owner.delete(f"/api/pages/{photo.page['id']}"))
    void_cli("export", out := tmp_path / "out")
    assert [name for name in tree(out) if "rack.md" in name or "history" in name] == []
    for spoil in (lambda path: path.write_bytes(b"rot"), lambda path: path.unlink()):
        spoil(blob_file(photo))
        with pytest.raises(VoidError, match=r"1 files are missing or damaged .*rack-photo\.png"):
            void_cli("export", tmp_path / "new")

    void_cli("export", out, "--history")

    files = tree(out)
    assert photo.content in files.values()
    assert files["archive/history/trash/pages/inbox/rack.md"].endswith(b"Second.")
    assert b"Tabs\tand" in files["archive/history/revisions/inbox/rack/1.md"]
    assert (
        len(yaml.safe_load(files["archive/history/audit-log.yaml"])) == ok(owner.get("/api/audit"))["total"]
    )
    assert owner.get("/api/export/records/refs?after=nonsense").status_code == 400


def test_no_table_is_forgotten(db):
    read = set(re.findall(r"(?:FROM|JOIN) (\w+)", " ".join(kind.sql for kind in records._KINDS.values())))
    every = {it.name for it in tables.list_tables(db) if not re.match("q_|search_|imported_", it.name)}
    assert every - read - {*SEEDED.split(), *LEFT_OUT.split()} == set()
