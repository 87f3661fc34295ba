"""Streamable HTTP at /mcp, and the older HTTP+SSE at /mcp/sse."""

import asyncio
from contextlib import suppress

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from functions.agents.oauth.discovery import MCP_PATH as CONNECTOR_PATH
from functions.mcp.server import AGENT, UNDERSCORE, server
from shared.domain.rights import Actor
from shared.errors import NotFound
from shared.rest import JSON_BYTES

# DNS rebinding borrows a browser's ambient access. Here every request needs a token, and so any host name
# may be used: the LAN's or a tunnel's.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)

# Stateless, so that a client outlives a restart and any runtime can answer it.
_manager = StreamableHTTPSessionManager(
    server, json_response=True, stateless=True, security_settings=_ANY_HOST, max_request_body_size=JSON_BYTES
)
_running = asyncio.Event()
_tasks: list[asyncio.Task[None]] = []
# A session's later messages do not repeat its query string, so the spelling of names goes into their path.
_LEGACY_PATHS = {False: "/mcp/messages", True: "/mcp/messages/underscore"}
_legacy = {path: SseServerTransport(path, _ANY_HOST, JSON_BYTES) for path in _LEGACY_PATHS.values()}


def transport_for_request(request: Request, agent: Actor) -> ASGIApp:
    path = request.url.path.rstrip("/")
    # claude.ai refuses a dot in the name of a tool.
    underscore = request.query_params.get("names") == "underscore" or path in (
        _LEGACY_PATHS[True],
        CONNECTOR_PATH,
    )
    # With `user` set, the SDK lets only the agent who opened a session post to it.
    user = AuthenticatedUser(AccessToken(token="", client_id=str(agent.id), scopes=[]))
    request.scope.update({AGENT: agent, UNDERSCORE: underscore, "user": user})
    if path in ("/mcp", CONNECTOR_PATH):
        return _serve_streamable_http
    if path == "/mcp/sse" and request.method == "GET":
        return _serve_sse_session
    if path in _legacy:
        return _legacy[path].handle_post_message
    raise NotFound("MCP is served at /mcp, and for older clients at /mcp/sse.")


async def _serve_streamable_http(scope: Scope, receive: Receive, send: Send) -> None:
    # A mounted function has no lifespan, so the manager lives in a task that the first request starts.
    if not _tasks:
        _tasks.append(asyncio.create_task(_run_session_manager()))
    await _running.wait()
    await _manager.handle_request(scope, receive, send)


async def _run_session_manager() -> None:
    with suppress(asyncio.CancelledError):
        async with _manager.run():
            _running.set()
            await asyncio.Future()


async def _serve_sse_session(scope: Scope, receive: Receive, send: Send) -> None:
    async with _legacy[_LEGACY_PATHS[scope[UNDERSCORE]]].connect_sse(scope, receive, send) as (read, write):
        await server.run(read, write, server.create_initialization_options())
