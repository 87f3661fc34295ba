"""Void's MCP endpoint, reached as any other client reaches it."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp_types import TextContent

from functions.companion.ports import Tool, ToolCall, ToolResult
from shared.errors import Unavailable
from shared.folders import ADDRESS_FILE
from shared.settings import settings

# `void.run` waits a minute for its command.
_TIMEOUT = httpx2.Timeout(120, connect=10)


class McpTools:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def list_tools(self) -> list[Tool]:
        tools = []
        for it in (await self._client.list_tools()).tools:
            only_reads = bool(it.annotations and it.annotations.read_only_hint)
            tools.append(Tool(it.name, it.description or "", it.input_schema, only_reads))
        return tools

    async def call_tool(self, call: ToolCall) -> ToolResult:
        result = await self._client.call_tool(call.tool, call.arguments)
        if result.is_error:
            return ToolResult(error=" ".join(it.text for it in result.content if isinstance(it, TextContent)))
        return ToolResult(result.structured_content or {})


@asynccontextmanager
async def connect_to_mcp(token: str) -> AsyncIterator[McpTools]:
    url, headers = _void_url(), {"Authorization": f"Bearer {token}"}
    http = httpx2.AsyncClient(
        headers=headers, timeout=_TIMEOUT, trust_env=False, verify=url.startswith("https")
    )
    transport = streamable_http_client(endpoint_url(), http_client=http)
    with _connection_errors_as_unavailable(url):
        async with http, Client(transport) as client:
            yield McpTools(client)


def endpoint_url() -> str:
    return f"{_void_url()}/mcp?names=underscore"


def _void_url() -> str:
    """Return the URL of the Void that runs on this data folder, or VOID_URL for a worker that runs alone."""
    with suppress(OSError):
        return (settings().data / ADDRESS_FILE).read_text().strip()
    url = settings().url or f"127.0.0.1:{settings().port}"
    return (url if "://" in url else f"http://{url}").rstrip("/")


@contextmanager
def _connection_errors_as_unavailable(url: str) -> Iterator[None]:
    """Raise `Unavailable` while the gateway starts or stops, so that the job waits and the turn continues later."""
    try:
        yield
    except Exception as error:
        # The SDK's task groups wrap whatever passes through them.
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, httpx2.TransportError | MCPError):
            raise Unavailable(f"Void's MCP endpoint at {url} does not answer: {error}") from error
        raise error from None
