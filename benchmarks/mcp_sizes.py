"""How many characters Void sends to an agent: the list of tools, and usual replies during the demo's first outage."""

from typing import Any

import httpx

from tests.support.api import create, items
from tests.support.runtime import Runtime
from tests.support.screenshots import run_demo_until_outage

LONGEST_LIST = 32_000


def measure(runtime: Runtime) -> list[tuple[str, str]]:
    owner = runtime.owner
    token = create(owner, f"agents/{create(owner, 'agents', name='Measurer')['id']}/tokens")["token"]
    with run_demo_until_outage(runtime), runtime.client(token) as agent:
        (runbook,) = items(owner, "pages", title="Postgres runbook")
        calls = {
            "search": {"query": "postgres memory"},
            "get_entity": {"type": "page", "id": runbook["id"]},
            "related": {"type": "resource", "id": "postgres"},
            "list_tasks": {"project": "tidy-the-rack"},
            "attention": {},
            "resource_status": {"resource": "proxy"},
            "brief": {"resource": "proxy"},
            "changes": {},
            "draft_task": {"title": "Check the proxy"},
            "list_drafts": {},
        }
        listed = _send(agent, "tools/list")
        sizes = {name: len(_reply_text(agent, name, arguments)) for name, arguments in calls.items()}
    tools = listed.json()["result"]["tools"]
    return [
        (
            f"MCP `tools/list` with {len(tools)} tools",
            f"{len(listed.text):,} characters; the limit is {LONGEST_LIST:,}",
        ),
        (f"{len(sizes)} usual replies", f"{sum(sizes.values()):,} characters"),
        ("Each of them", ", ".join(f"{name} {size:,}" for name, size in sizes.items())),
    ]


def _reply_text(agent: httpx.Client, tool: str, arguments: dict[str, Any]) -> str:
    result = _send(agent, "tools/call", name=f"void.{tool}", arguments=arguments).json()["result"]
    assert not result.get("isError"), result
    return result["content"][0]["text"]


def _send(agent: httpx.Client, method: str, **params: Any) -> httpx.Response:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return agent.post(
        "/mcp", json=message, headers={"Accept": "application/json, text/event-stream"}
    ).raise_for_status()
