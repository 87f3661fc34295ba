"""No screen shows the names, codes or formats that Void uses inside."""

import re
import socket

import pytest

from tests.support import filled
from tests.support.api import create
from tests.support.recorded import LOGIN

JARGON = {
    "a name from the code": re.compile(r"(?<![\w/.-])[a-z]+(?:_[a-z]+)+\b"),
    "a unit's suffix": re.compile(r"\b(?:Duration|Interval|Timeout) s\b"),
    "an error number": re.compile(r"\[Errno"),
    "JSON": re.compile(r"""[{\[]\s*["']\w+["']\s*[:,\]]"""),
    "a UUID": filled.UUID,
    "a Python value": re.compile(r"\b(?:True|False)\b"),
}
# What is there to be copied into a program, or is a program's own output.
VERBATIM = "ancestor::script or ancestor::*[contains(@class, 'copyable')] or ancestor::small//code"


def find_jargon(tree):
    texts = tree.xpath(f"//body//text()[not({VERBATIM})] | //main//input[not(@type != 'text')]/@value")
    return {
        f"{kind}: {text.strip()[:120]}" for text in texts for kind, it in JARGON.items() if it.search(text)
    }


@pytest.fixture
def refusing_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/"


def test_no_screen_of_a_well_filled_void_shows_jargon(web, owner, agent, site, drain, refusing_url):
    things = filled.fill_workspace(owner, site, refusing_url)
    things |= filled.fill_machines(owner, things["space"])
    filled.fill_drafts(owner, agent, things, site)
    found = {"the waiting jobs": find_jargon(web.tree("/jobs"))}
    drain()
    found |= {address: find_jargon(tree) for address, tree in filled.walk_screens(web, each_shape=8)}
    del found["/ontology"]  # It is an editor for YAML, with a guide to its keys.
    assert len(found) > 100 and "Connection refused" in web.read("/jobs")
    assert not any(found.values()), "\n".join(f"{at}: {it}" for at in found for it in found[at])


def test_gaps_name_their_resources(web, owner):
    create(owner, "resources", slug="pve-1", name="Attic server")
    assert "Attic server" in web.read("/resources/gaps") and "pve-1" not in web.read("/resources/gaps")


def test_an_error_that_an_earlier_release_stored_is_shown_without_its_code(web, owner, db, site):
    ref = create(owner, "capture", url=site.url("/a"))["id"]
    feed = create(owner, "feeds", url=site.url("/feed"))["id"]
    db.execute("UPDATE refs SET status = 'failed', error = '[Errno 111] Connection refused'")
    db.execute("UPDATE feeds SET error = '[Errno 111] Connection refused'")
    for path in (f"/refs/{ref}", "/spaces/inbox/refs", "/feeds", f"/feeds/{feed}"):
        assert "Connection refused" in web.read(path) and "Errno" not in web.read(path), path


def test_a_refused_form_names_no_id_and_no_pattern(web, owner):
    create(owner, "resources", slug="pve", type="host")
    gone = web.send_form("/tasks/00000000-0000-0000-0000-000000000000", title="Dust")
    guest = web.send_form("/provisions", target="pve", kind="lxc", name="wiki", template="debian")
    assert gone.text == "There is no such task."
    assert guest.text == "template: an LXC needs STORAGE:vztmpl/FILE, and a VM the id of a template"


def test_requests_are_not_counted_as_an_agents_direct_changes(web, owner, agent):
    create(owner, "resources", slug="pve", type="host", **LOGIN)
    create(agent, "executions", target="pve", command="touch it")
    create(agent, "secret-requests", name="restic", reason="For the backups.")
    shown = web.read(f"/agents/{agent.agent_id}")
    assert "0 Direct changes" in shown and "Scout requested secret restic" in shown


def test_the_owners_own_request_is_announced_as_theirs(owner, db, site):
    create(owner, "notifiers", name="Phone", url=f"json://127.0.0.1:{site.port}")
    create(owner, "resources", slug="pve", type="host", **LOGIN)
    create(owner, "executions", target="pve", command="touch it")
    assert db.column("SELECT title FROM notifications") == ["Approve your request: Run on pve: touch it"]


def test_a_windows_form_says_what_it_covers(web, owner):
    create(owner, "resources", slug="nas", name="Attic NAS")
    window = create(owner, "maintenance", resource="nas", name="Disk swap", duration_s=600)
    assert "It covers Attic NAS and what depends on it." in web.read(f"/maintenance/{window['id']}")


def test_a_search_hit_shows_a_checklist_without_its_markdown(web, owner):
    create(owner, "pages", title="Packing", body_md="- [x] Cables\n- [ ] Spare disks\n")
    assert "☑ Cables ☐ Spare disks" in web.read("/search?q=spare")


def test_a_drafts_title_is_its_first_field(web, agent):
    create(agent, "tasks", title="Buy a UPS", tags=["power"])
    assert web.tree("/inbox").xpath("//main//dt")[0].text_content().strip() == "Title"
