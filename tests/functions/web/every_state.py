"""Puts a Void into the states in which its rarer forms and buttons appear."""

from functions.monitoring.operations.investigations import start_investigation
from shared.domain.rights import SYSTEM
from shared.operation import open_context
from tests.functions.web.test_brief_causes import diagnose
from tests.rights.cases import activity, conversations, execution, imports, learning, mirror, routines
from tests.rights.table import World
from tests.support import filled, inprocess, samples
from tests.support.api import change, create, decide, delete, items, link, ok
from tests.support.edits import Editor, workers_running
from tests.support.pictures import serve_picture
from tests.support.recorded import LOGIN, record_file
from tests.support.updates import apt_updates, record_facts

EDIT_QUEUES = ("file_read", "file_edit")


def fill_everything(owner, agent, db, servers):
    """Return the things that scripts post about. Only the host `box` can be logged in to."""
    create(owner, "spaces", name="Lab")
    site, world = servers.site, World(owner, agent, db)
    things = filled.fill_workspace(owner, site, site.url("/gone"))
    things |= filled.fill_machines(owner, things["space"])
    filled.fill_drafts(owner, agent, things, site)
    things |= _fill_reading(world, site) | _fill_edits(world, servers.sshd)
    things["screens"] = [*_fill_writing(world), *_fill_requests(world), f"/agents/{agent.agent_id}"]
    _fill_sources(world, site)
    _fill_chat(world, servers)
    _fill_incident(world)
    _fill_upkeep(world, things, servers)
    # So that the probe worker runs only the checks that a form asks it to try.
    db.execute("UPDATE check_states SET due_at = now() + interval '1 day' WHERE due_at IS NOT NULL")
    return things


def list_screens(web, owner, things):
    """Return the screens of the things in those states. Any screen of its kind does for the other forms."""
    box, file = things["box"]["id"], things["file"]
    with workers_running(*EDIT_QUEUES):
        editor = web.do(f"/resources/{box}/file/edit", path=str(file))["to"]
    older = web.tree(f"/resources/{box}/file?path={file}").xpath("//a[contains(@href, 'version=')]/@href")
    listed = ("conversations", "feeds", "file-edits", "provisions", "refs", "signals")
    return [
        *("/today?snoozed=true", "/search?q=scrub", "/tags?tag=zfs", "/tags", "/spaces/storage"),
        *(editor, *older, *things["screens"]),
        *(f"/{kind}/{it['id']}" for kind in listed for it in items(owner, kind)),
        *(f"/signals/{it['id']}/brief" for it in items(owner, "signals")),
        *(f"/import/runs/{it['id']}" for it in items(owner, "imports/runs")),
        *(f"/executions/{it['id']}" for it in items(owner, "outcomes")),
        *(f"/pages/{it['page_id']}/share" for it in items(owner, "share-links")),
        *(f"/resources/{it}" for it in (box, things["service"]["id"])),
        *(f"/resources/{box}/{tab}" for tab in ("files", "recording")),
        f"/checks/{things['check']['id']}",
        *(f"/checks/{it['id']}" for it in items(owner, "checks", resource=box) if it["kind"] == "http"),
        f"/hosts/{box}",
    ]


def _fill_reading(world, site):
    owner = world.owner
    serve_picture(site, "/rack.png")
    illustrated = samples.article_html("A rack", markup='<img src="/rack.png" width="640" height="240">')
    create(owner, "capture", url=site.serve("/rack", illustrated))
    inprocess.drain("url", "capture_failed", "feed")
    note = create(owner, "capture", text="Scrub every month. Replace a disk at once.")
    marks = [create(owner, f"refs/{note['id']}/highlights", quote=it) for it in ("Scrub", "Replace")]
    delete(owner, f"refs/{note['id']}/highlights", marks[1])
    create(owner, "saved-searches", name="Scrubs", q="scrub")
    inprocess.drain("embed", "summarise")
    world.db.execute("UPDATE snapshots SET pictures_state = 'not_fetched'")
    return {"note": note, "highlight": marks[0], "removed_highlight": marks[1]}


def _fill_writing(world):
    """Return the screens of what it makes."""
    owner = world.owner
    for number in range(3):
        delete(owner, "pages", create(owner, "pages", title=f"Old notes {number}"))
    page = create(owner, "pages", title="Rack layout", body_md="The switch is at the top.", tags=["rack"])
    change(owner, "pages", page, body_md="The switch is below the patch panel.")
    link(owner, ("page", page), ("task", create(owner, "tasks", title="Move the switch")))
    drafts = [create(world.agent, "tasks", title=title) for title in ("Dust the rack", "Label the ports")]
    for draft in drafts:
        ok(decide(owner, draft))
    (dusting,) = (it for it in items(owner, "tasks") if it["title"] == "Dust the rack")
    return [
        *(f"/pages/{page['id']}{tab}" for tab in ("", "/history?to_revision=1")),
        f"/audit?entity_id={dusting['id']}",
        f"/inbox/drafts/{drafts[1]['pending_change_id']}",
        f"/inbox/drafts/{world.draft}",
    ]


def _fill_sources(world, site):
    owner, links = world.owner, {"file": ("links.txt", site.url("/zfs").encode())}
    for form in ({"no_fetch": "true"}, {"dry_run": "true"}):
        ok(owner.post("/api/imports/runs", data={"kind": "bookmarks", **form}, files=links))
    inprocess.drain("import")
    ok(owner.post("/api/imports/runs", data={"kind": "bookmarks"}, files=links))
    create(owner, "karakeep", **imports.account(world) | {"url": site.url("/karakeep")})
    create(owner, "mailboxes", host="127.0.0.1", port=site.port, username="scans", password="env:UNSET")
    create(owner, "watched-folders", path="/nowhere/scans")
    create(owner, "browser-keys")
    mirror.mirrored(world)
    mirror.overtaken(world)
    paused = create(owner, "feeds", url=site.url("/paused.xml"))
    change(owner, "feeds", paused, paused=True)


def _fill_chat(world, servers):
    connected = {"ollama_url": servers.model.url, "anthropic_api_key": servers.model.key}
    connected |= dict.fromkeys(("openai_url", "openai_embed_url"), servers.openai.url)
    ok(world.owner.patch("/api/models", json=connected))
    for _ in range(2):
        conversations.plan(world)
        world.db.execute("UPDATE chat_turns SET status = 'done'")
    conversations.turn(World(world.owner, world.agent, world.db))


def _fill_edits(world, sshd):
    box = create(world.owner, "resources", slug="box", type="host", host=sshd.host, ssh=sshd.ssh)
    editor, files = Editor(world.owner, "box"), [sshd.work / f"{name}.conf" for name in ("a", "b", "c")]
    for file in files:
        file.write_text("port 80\n")
    with workers_running(*EDIT_QUEUES):
        edits = [editor.ask(file, "80", "81") for file in files[:2]]
    editor.finish(edits[0])
    for text in ("port 79\n", "port 80\n"):
        record_file(box["id"], str(files[2]), text)
    offered = world.post("/api/hosts/scan", host=sshd.host, port=sshd.port)
    return {"box": box, "file": files[2], "fingerprint": offered["fingerprint"]}


def _fill_requests(world):
    """Return the screens of what it makes. No host here has a key that exists."""
    owner, agent = world.owner, world.agent
    for make in (
        execution.grant,
        execution.provision,
        execution.failed_provision,
        execution.snapshot,
        execution.failed_push,
    ):
        make(world)
    node = create(owner, "resources", slug="pve", name="Proxmox node", type="host", **LOGIN)
    create(owner, "resources", slug="pve2", type="host", **LOGIN)
    guest = create(owner, "resources", slug="guest", type="lxc", attributes={"vmid": 101}, runs_on="pve")
    spares = [create(owner, "resources", slug=f"wiki-{number}") for number in range(4)]
    record_facts(node["id"], apt_updates())
    asked = [create(agent, "executions", target="pve", command=f"touch {number}") for number in range(4)]
    for name in ("restic", "smtp"):
        create(agent, "secret-requests", name=name, reason="For the backups.")
    return [
        execution.batch(world).removeprefix("/api"),
        *(f"/executions/{it['id']}" for it in asked),
        *(f"/resources/{it['id']}" for it in (*spares[1:], guest)),
        f"/resources/{node['id']}/updates",
    ]


def _fill_incident(world):
    learning.outcome(world)
    learning.skill(world)
    for signal in items(world.owner, "signals"):
        with open_context(SYSTEM, "test") as ctx:
            start_investigation(ctx, signal["id"])
        diagnose(signal, "high")
    printer = create(world.owner, "resources", slug="printer", runs_on="pve")
    world.post(f"/api/signals/{learning.signal(world, printer['id'])}/mute")
    world.post("/api/health/guest/pin")


def _fill_upkeep(world, things, servers):
    owner = world.owner
    for _ in range(4):
        activity.dead_letter(world)
    world.post("/api/jobs/backlogs/karakeep/pause")
    create(owner, "notifiers", name="Phone", url=servers.sink.url)
    create(owner, "status-pages/house/notes", title="The photos are slow")
    create(owner, "routines", **routines.SEARCH)
    create(owner, "checks", resource="box", kind="http", params={"url": servers.site.url("/zfs")})
    retired = create(owner, "resources", name="Old router")
    ok(owner.post(f"/api/resources/{retired['id']}/retire"))
    for title in ("Renew the domain", "Test a restore"):
        create(owner, "tasks", project=things["project"]["id"], title=title, due_date="2020-01-01")
    ok(owner.post(f"/api/attention/{items(owner, 'attention')[-1]['id']}/snooze"))
