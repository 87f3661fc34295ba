import asyncio
from functools import partial

import pytest

from tests.support import samples
from tests.support.api import create, decide, items, link, ok, refused, titles
from tests.support.mcp import call, connected
from tests.support.runtime import eventually

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("end_to_end")]

ACCEPT = {"Accept": "application/json, text/event-stream"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture
def tool(void, new_token):
    return partial(call, void, new_token())


@pytest.mark.parametrize(
    ("transport", "mode", "underscore"),
    [
        ("http", "auto", False),
        ("http", "legacy", True),
        ("sse", "legacy", True),
        ("stdio", "auto", True),
        ("stdio", "legacy", False),
    ],
)
def test_the_official_client_searches_and_reads(void, space, new_token, transport, mode, underscore):
    page = create(
        void.owner, "pages", space=space, title="Quorum", body_md="## Votes\n\nCorosync needs three."
    )

    async def use():
        async with connected(void, new_token(), transport, underscore=underscore, mode=mode) as client:
            names = [each.name for each in (await client.list_tools()).tools]
            found = await client.call_tool("void.search", {"query": "corosync"})
            read = await client.call_tool("void_get_entity", {"type": "page", "id": page["id"]})
            return names, found.structured_content, read.structured_content

    names, found, read = asyncio.run(use())
    assert names[0] == ("void_search" if underscore else "void.search")
    assert [(hit["id"], hit["locator"]) for hit in found["items"]] == [(page["id"], {"heading": "Votes"})]
    assert ("void_get_entity" in found["next"]) == underscore
    assert (read["text"], read["revision"]) == (page["body_md"], 1)


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18"])
def test_older_protocol_versions_are_spoken_on_any_host_name(void, new_token, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    post = partial(void.client(new_token()).post, "/mcp", headers=ACCEPT | {"Host": "void.home.arpa"})
    assert (
        ok(post(json=PING | {"method": "initialize", "params": hello}))["result"]["protocolVersion"]
        == version
    )
    assert ok(post(json=PING | {"method": "tools/call", "params": {"name": "void.list_tasks"}}))["result"][
        "content"
    ]


def test_mcp_takes_only_an_agents_token(void, cli):
    refused(void.client().post("/mcp", json=PING, headers=ACCEPT), 401)
    assert "never the owner's" in refused(void.owner.post("/mcp", json=PING, headers=ACCEPT), 403)
    assert "Set VOID_TOKEN" in cli("mcp").stderr
    assert "never the owner's" in cli("mcp", VOID_TOKEN=void.token).stderr


def test_an_sse_session_belongs_to_the_agent_who_opened_it(void, new_token):
    opener, other = void.client(new_token()), void.client(new_token())
    with opener.stream("GET", "/mcp/sse") as stream:
        lines = stream.iter_lines()
        path = next(line for line in lines if line.startswith("data: ")).removeprefix("data: ")
        assert [client.post(path, json=PING).status_code for client in (other, opener)] == [404, 202]


def test_an_agent_is_shown_only_the_tools_it_may_use(void, new_token):
    token = new_token(capabilities=["read"])

    async def listed():
        async with connected(void, token) as client:
            return (await client.list_tools()).tools

    tools = asyncio.run(listed())
    assert tools and all(each.annotations.read_only_hint and each.annotations.title for each in tools)
    assert call(void, token, "void.draft_task", title="T").startswith("forbidden: ")


def test_a_long_text_comes_in_parts_and_a_pdf_by_page(void, space, tool):
    page = create(void.owner, "pages", space=space, title="Long", body_md="word " * 3000)
    first = tool("void.get_entity", type="page", id=page["id"])
    rest = tool("void.get_entity", type="page", id=page["id"], offset=first["next_offset"])
    assert (first["text"] + rest["text"], "next_offset" in rest) == (page["body_md"], False)

    pdf = samples.typed_pdf(["The first page says little.", "The breaker is behind the boiler."])
    ref = ok(void.owner.post("/api/capture", files={"file": ("a.pdf", pdf)}, data={"space": space}))
    [hit] = eventually(lambda: tool("void.search", query='"the boiler"')["items"])
    read = tool("void.get_entity", type="ref", id=ref["id"], page=hit["locator"]["page"])
    assert read["text"].startswith("[Page 2]\nThe breaker")


def test_every_writing_tool_drafts_and_the_agent_learns_the_outcome(void, space, tool):
    page = create(void.owner, "pages", space=space, title="ZFS", body_md="## Scrubs\n\nMonthly.")
    task = create(void.owner, "tasks", space=space, title="Scrub")
    edit = {"action": "edit_section", "page": "ZFS", "heading": "Scrubs", "body_md": "Weekly.", "title": None}
    drafts = [
        tool("void.draft_page", title="ARC", body_md="Cache.", space=space, reason="Missing.", project=None),
        tool("void.draft_project", name="NAS", space=space),
        tool("void.draft_task", title="Buy", space=space, due_date="2027-01-01"),
        tool("void.draft_ref", text="A quote.", space=space),
        tool("void.append_journal", text="Tidied.", space=space),
        tool("void.suggest_link", from_type="task", from_id=task["id"], to_type="page", to_id=page["id"]),
        tool("void.update_entity", type="task", id=task["id"], fields={"status": "done"}),
        tool("void.draft_change_set", steps=[edit], reason="Out of date."),
    ]
    assert {draft["status"] for draft in drafts} == {"pending"}
    assert titles(void.owner, "pages", space=space) == ["ZFS"]
    assert items(void.owner, "pending-changes", space=space)[-1]["reason"] == "Missing."

    for draft in drafts:
        ok(decide(void.owner, draft))
    assert [each["status"] for each in tool("void.list_drafts")["items"]] == ["approved"] * 8
    assert [each["title"] for each in tool("void.list_tasks", status="todo")["items"]] == ["Buy"]
    assert [each["name"] for each in tool("void.list_projects")["items"]] == ["NAS"]
    assert "Weekly." in tool("void.get_entity", type="page", id=page["id"])["text"]


def test_the_other_reading_tools(void, space, tool):
    page, task = (create(void.owner, kind, space=space, title=kind) for kind in ("pages", "tasks"))
    create(void.owner, "pages", space=space, title="Start", body_md="[[pages]]", tags=["home"])
    link(void.owner, ("task", task), ("page", page), "about")
    chat = create(void.owner, "conversations", space=space, title="Disks")
    create(void.owner, f"conversations/{chat['id']}/messages", body="Which?")

    related = [
        (each["relation"], each["title"])
        for each in tool("void.related", type="page", id=page["id"])["items"]
    ]
    assert related[:2] == [("about", "tasks"), ("backlink", "Start")]
    assert [each["body"] for each in tool("void.read_conversation", id=chat["id"])["items"]] == ["Which?"]
    overview = tool("void.list_spaces")
    assert ([each["slug"] for each in overview["spaces"]], overview["tags"]) == ([space], ["home"])
    assert [each["title"] for each in tool("void.wiki_report")["orphans"]] == ["Start"]


def test_a_resource_is_read_and_changed_like_anything_else(void, space, tool):
    service = create(void.owner, "resources", space=space, name="Gitea", description="Holds the code.")
    assert tool("void.get_entity", type="resource", id="gitea")["text"] == "Holds the code."
    draft = tool("void.update_entity", type="resource", id=service["id"], fields={"version": "1.24"})
    assert draft["summary"] == "Update resource “Gitea”"
    # The client checks each reply against the tool's schema, and here most fields are empty.
    for name in ("void.resource_status", "void.trends", "void.blast_radius"):
        assert isinstance(tool(name, resource="gitea"), dict)
    for name in ("void.fleet_health", "void.signals", "void.list_resources", "void.list_secrets"):
        assert isinstance(tool(name), dict)


def test_a_mistake_is_an_error_that_a_model_can_mend(tool):
    assert tool("void.search") == "invalid: Give a query to look for, or a filter."
    assert "name one of your spaces" in tool("void.draft_task", title="T")
    assert "Yours are: void.search" in tool("void.delete_everything")
