import asyncio
from typing import Any

import functions_framework.aio
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp

from functions.agents.oauth import discovery, grants
from shared import admission, streams
from shared.errors import Forbidden, Unauthorized


@functions_framework.aio.http
async def mcp_endpoint(request: Request) -> Any:
    """Return an ASGI app, which the framework calls as it would a response."""
    try:
        return await asyncio.to_thread(_authenticate_and_route, request)
    except Exception as error:
        return streams.error_reply(error)


def _authenticate_and_route(request: Request) -> ASGIApp:
    if request.url.path.rstrip("/") == discovery.MCP_PATH:
        challenge = discovery.challenge()
        try:
            # Anthropic's servers cannot pass Cloudflare Access, so the owner's consent stands in its place.
            agent = grants.authenticate(request.headers.get("Authorization"))
        except Unauthorized as error:
            return JSONResponse(error.body(), error.status, {"WWW-Authenticate": challenge})
    else:
        agent = admission.authenticate_request(request)
    if not agent.is_agent:
        raise Forbidden("MCP takes an agent's token, never the owner's. Make one with `void agent add NAME`.")
    # Imported on first use: the SDK costs most of a second and tens of megabytes.
    from functions.mcp.transports import transport_for_request

    return transport_for_request(request, agent)
