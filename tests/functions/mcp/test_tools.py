"""What the tools answer. tests/end_to_end covers the transports, with the official client."""

import pytest

from functions.mcp import catalogue
from shared.auth import authenticate
from tests.support.api import create, link


@pytest.fixture
def tool(agent):
    actor = authenticate(f"Bearer {agent.token}")
    return lambda name, /, **arguments: catalogue.call_tool(actor, f"void.{name}", arguments)


def test_null_stands_for_an_argument_left_out(owner, tool):
    task = create(owner, "tasks", title="Fans")
    assert tool("list_tasks", limit=None, offset=None, status=None).total == 1
    assert tool("get_entity", type="task", id=task["id"], offset=None, limit=None).title == "Fans"
    drafted = tool("update_entity", type="task", id=task["id"], fields={"status": "done"}, delete=None)
    assert drafted.status == "pending"


def test_a_resource_is_read_with_its_own_type(owner, tool):
    create(owner, "resources", name="pve1", type="host")
    read = tool("get_entity", type="resource", id="pve1")
    assert (read.type, read.resource_type) == ("resource", "host")


def test_the_id_of_a_merged_thing_leads_to_what_is_related(owner, tool):
    old, kept = (create(owner, "resources", name=name, type="host") for name in ("old", "kept"))
    create(owner, f"resources/{old['id']}/merge", into=kept["id"])
    link(owner, ("resource", kept), ("page", create(owner, "pages", title="Runbook")), "runbook")
    first = tool("related", type="resource", id=old["id"]).items[0]
    assert (first["title"], first["direction"]) == ("Runbook", "outgoing")


def test_a_resources_slug_serves_as_its_id(owner, tool):
    create(owner, "resources", name="pve1", type="host")
    assert tool("related", type="resource", id="pve1").items == []
    assert tool("update_entity", type="resource", id="pve1", fields={"version": "9"}).status == "pending"


def test_a_suggestion_that_changes_nothing_is_not_called_done(owner, tool):
    task = create(owner, "tasks", title="Fans")
    reply = tool("update_entity", type="task", id=task["id"], fields={"status": "todo"})
    assert "nothing has changed" in reply.next


def test_what_is_not_searchable_yet_still_has_its_links(owner, tool, site):
    task = create(owner, "tasks", title="Read it")
    ref = create(owner, "capture", url=site.url("/later"))
    doc = create(owner, "source-docs", name="Manual", location=site.url("/docs/"))
    for kind, thing in (("ref", ref), ("source_doc", doc)):
        link(owner, (kind, thing), ("task", task))
        assert tool("related", type=kind, id=thing["id"]).items[0]["title"] == "Read it"


def test_a_search_takes_typed_filters_and_dates_and_needs_no_words(owner, tool):
    ref = create(owner, "capture", text="Scrub monthly.", tags=["zfs"])
    (hit,) = tool("search", query="tag:zfs is:unread").items
    assert (hit["id"], tool("search", after=hit["date"]).total) == (ref["id"], 1)
    assert tool("search", query="scrub", mode="text", before=hit["date"]).items == []


def test_highlights_are_found_and_come_with_the_first_part_of_their_reference(owner, tool):
    ref = create(owner, "capture", text="Corosync needs three votes. Two will not do.")
    for quote, note in (("three votes", "tiebreaker " * 500), ("will not do", "really " * 800)):
        create(owner, f"refs/{ref['id']}/highlights", quote=quote, note=note)
    (hit,) = tool("search", query="tiebreaker", mode="text").items
    assert (hit["id"], hit["is_highlight"]) == (ref["id"], True)

    first = tool("get_entity", type="ref", id=ref["id"])
    assert [(it["quote"], it["url"]) for it in first.highlights] == [("three votes", hit["url"])]
    assert "highlights_offset=1" in first.more_highlights
    rest = tool("get_entity", type="ref", id=ref["id"], highlights_offset=1)
    assert ([it["quote"] for it in rest.highlights], rest.text) == (["will not do"], "")
    assert not hasattr(tool("get_entity", type="ref", id=ref["id"], offset=10), "highlights")


def test_a_reply_does_not_repeat_what_was_asked_for(owner, tool):
    project = create(owner, "projects", name="Rack")
    create(owner, "tasks", title="Fans", project="rack")
    assert tool("list_tasks").items[0]["project_id"] == project["id"]
    assert "project_id" not in tool("list_tasks", project="rack").items[0]


def test_drafts_come_with_advice_only_where_it_applies(owner, tool):
    draft = tool("draft_task", title="Fans")
    assert tool("list_drafts").next is None
    owner.post(f"/api/pending-changes/{draft.pending_change_id}/reject", json={}).raise_for_status()
    for arguments in ({}, {"id": draft.pending_change_id}):
        assert tool("list_drafts", **arguments).next == "Do not repeat a rejected or undone draft."
