"""Serves the catalogue of tools through the MCP SDK."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server import Server, ServerRequestContext
from starlette.requests import Request

from functions.mcp import catalogue
from functions.mcp.definitions import tool_definition
from functions.mcp.origin import remember_origin
from functions.mcp.replies import without_nulls
from functions.mcp.tool import Reply
from shared import request_ids
from shared.domain.rights import Actor
from shared.errors import Unavailable
from shared.rest import as_void_error

AGENT, UNDERSCORE = "void.agent", "void.underscore"
"""Keys in the ASGI scope of the request that carries a message."""

# A tool may wait a minute for a command, and must not starve the event loop's few threads meanwhile.
_threads = ThreadPoolExecutor(64, "tool")
_LONGEST_CALL_S = 85

Context = ServerRequestContext[Any, Any]


def _asgi_scope(ctx: Context) -> Any:
    assert ctx.request is not None
    return ctx.request.scope


async def _list_tools(ctx: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    agent, underscore = _asgi_scope(ctx)[AGENT], _asgi_scope(ctx)[UNDERSCORE]
    return types.ListToolsResult(
        tools=[tool_definition(tool, underscore) for tool in catalogue.tools_for_agent(agent)]
    )


async def _call_tool(ctx: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    agent, underscore = _asgi_scope(ctx)[AGENT], _asgi_scope(ctx)[UNDERSCORE]
    spell = catalogue.underscore_tool_names if underscore else str
    remember_origin(Request(_asgi_scope(ctx)))
    with request_ids.use_id(_asgi_scope(ctx).get(request_ids.IN_SCOPE)):
        try:
            reply = await _call_with_timeout(agent, params.name, params.arguments or {})
        except Exception as error:
            failure = as_void_error(error)
            text = spell(f"{failure.code}: {failure.message}")
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
    reply.respell_tool_names(spell)
    data = without_nulls(reply.model_dump(mode="json"))
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=data)


async def _call_with_timeout(agent: Actor, name: str, arguments: dict[str, Any]) -> Reply:
    """Call a tool, and time out before the gateway's 504, since a model can read a failed tool call."""
    call = _threads.submit(copy_context().run, catalogue.call_tool, agent, name, arguments)
    try:
        return await asyncio.wait_for(asyncio.wrap_future(call), _LONGEST_CALL_S)
    except TimeoutError:
        raise Unavailable(
            f"There was no answer within {_LONGEST_CALL_S} s. The call may still take effect."
        ) from None


server: Server[Any] = Server(
    "void",
    title="Void",
    version=version("void-homelab"),
    instructions=catalogue.INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)
