"""Runs the owner's `claude` program once, in print mode, with nothing of its own but its login."""

import asyncio
import json
import os
import shutil
import tempfile
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import anyio

from shared.domain.models import one_line
from shared.errors import VoidError
from shared.settings import settings

Json = dict[str, Any]

TOOL_PREFIX = "mcp__void__"

# Not `--bare` or `--safe-mode`: the first ignores a subscription's login, and the second turns MCP off.
_FLAGS = (
    *("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    *("--tools", "", "--permission-mode", "dontAsk", "--allowedTools", "mcp__void", "--strict-mcp-config"),
    *("--setting-sources=", "--settings", '{"disableAllHooks": true}'),
    *("--disable-slash-commands", "--no-session-persistence"),
)
_SWITCHES = {
    # Otherwise `@/etc/shadow` in a captured page would attach that file, without any tool.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_CONNECTION_NONBLOCKING": "0",
}
# Not ANTHROPIC_API_KEY, which the program would bill in place of the subscription.
_INHERITED = (
    *("USER", "LOGNAME", "LANG", "TZ", "CLAUDE_CONFIG_DIR"),
    *("HTTPS_PROXY", "https_proxy", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"),
)
_OWN_TOOLS = {
    *("Bash", "PowerShell", "Monitor", "Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep"),
    *("WebFetch", "WebSearch", "Agent", "Task", "Skill"),
}
_LONGEST_LINE = 32 * 1024**2
_STOP_S = 3
_REASON_LENGTH = 400


class ClaudeCodeFailed(VoidError):
    """The message tells the owner what to do."""

    code = "model_failed"


@dataclass(frozen=True)
class McpAccess:
    url: str
    token: str
    withheld_tools: Sequence[str] = ()


def find_program() -> str:
    if not (named := settings().claude_program):
        raise ClaudeCodeFailed(
            "Claude Code is not set up. Set `VOID_CLAUDE_PROGRAM` to the path of `claude`, and restart Void."
        )
    if not (found := shutil.which(Path(named).expanduser())):
        raise ClaudeCodeFailed(
            f"There is no program `{named}` that Void's user can run. Install Claude Code for that user, and "
            "give its full path in `VOID_CLAUDE_PROGRAM`."
        )
    return str(Path(found).absolute())


async def stream_events(
    system: str, prompt: str, model: str | None = None, mcp: McpAccess | None = None
) -> AsyncGenerator[Json, None]:
    """Yield the program's events, up to its `result`. Closing the generator ends the program."""
    program = find_program()
    # Only Void's user can enter the folder. Anyone on the machine can read a command line.
    with tempfile.TemporaryDirectory(prefix="void-claude-") as name:
        folder = Path(name)
        process = await _start_program(
            [program, *_write_arguments(folder, system, model, mcp)], folder, prompt, mcp
        )
        try:
            resets_at = None
            async for event in _read_events(process):
                if (
                    event.get("type") == "rate_limit_event"
                    and event["rate_limit_info"]["status"] == "rejected"
                ):
                    resets_at = event["rate_limit_info"].get("resetsAt")
                _raise_for_event(event, resets_at, has_mcp=mcp is not None)
                yield event
                if event.get("type") == "result":
                    return
            raise _early_end(await process.wait(), (folder / "errors").read_text(errors="replace"))
        finally:
            await _stop_program(process)


def _write_arguments(folder: Path, system: str, model: str | None, mcp: McpAccess | None) -> list[str]:
    servers = {}
    if mcp:
        headers = {"Authorization": f"Bearer {mcp.token}"}
        # `alwaysLoad` has the program wait for the tools before it asks the model.
        servers["void"] = {"type": "http", "url": mcp.url, "headers": headers, "alwaysLoad": True}
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    (folder / "system").write_text(system, encoding="utf-8")
    withheld = ",".join(TOOL_PREFIX + tool for tool in mcp.withheld_tools) if mcp else ""
    return [
        *_FLAGS,
        *("--mcp-config", str(folder / "mcp.json"), "--system-prompt-file", str(folder / "system")),
        *(["--disallowedTools", withheld] if withheld else []),
        *([f"--model={model}"] if model else []),
    ]


async def _start_program(
    command: list[str], folder: Path, prompt: str, mcp: McpAccess | None
) -> asyncio.subprocess.Process:
    """Start it in the worker's process group, so that it ends with a worker that is killed."""
    (folder / "prompt").write_text(prompt, encoding="utf-8")
    (folder / "work").mkdir()
    try:
        with (folder / "prompt").open("rb") as stdin, (folder / "errors").open("wb") as stderr:
            return await asyncio.create_subprocess_exec(
                *command,
                stdin=stdin,
                stdout=asyncio.subprocess.PIPE,
                stderr=stderr,
                cwd=folder / "work",
                env=_environment(command[0], mcp),
                limit=_LONGEST_LINE,
            )
    except OSError as error:
        raise ClaudeCodeFailed(f"`{command[0]}` cannot be started: {error.strerror}.") from error


def _environment(program: str, mcp: McpAccess | None) -> dict[str, str]:
    # A `claude` from npm needs the `node` beside it.
    path = f"{Path(program).parent}:{os.environ.get('PATH', os.defpath)}"
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= _SWITCHES | {"HOME": str(Path.home()), "PATH": path}
    if mcp:
        environment["NO_PROXY"] = urlsplit(mcp.url).hostname or ""
    if token := settings().claude_oauth_token:
        environment["CLAUDE_CODE_OAUTH_TOKEN"] = token.strip()
    return environment


async def _read_events(process: asyncio.subprocess.Process) -> AsyncGenerator[Json, None]:
    assert process.stdout
    async for line in process.stdout:
        # Some builds print other lines between the events.
        if line.lstrip().startswith(b"{"):
            try:
                yield json.loads(line)
            except ValueError:
                raise ClaudeCodeFailed("Claude Code's answer broke off before its end. Ask again.") from None


async def _stop_program(process: asyncio.subprocess.Process) -> None:
    """Ask first, since the program may be saving a renewed login."""
    # The MCP client's task group would otherwise cancel each wait of a turn that is stopped.
    with anyio.CancelScope(shield=True):
        for stop in (process.terminate, process.kill):
            with suppress(ProcessLookupError):
                stop()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.communicate(), _STOP_S)
                return


def _raise_for_event(event: Json, resets_at: int | None, *, has_mcp: bool) -> None:
    kind = event.get("type")
    if (kind, event.get("subtype")) == ("system", "init"):
        _require_only_void_tools(event, has_mcp=has_mcp)
    # After `max_output_tokens` the program goes on by itself.
    elif kind == "assistant" and event.get("error") not in (None, "max_output_tokens"):
        said = " ".join(block.get("text", "") for block in event["message"]["content"])
        raise _failure(event["error"], said, resets_at)
    elif kind == "result" and (event.get("is_error") or event.get("subtype") != "success"):
        said = event.get("result") or " ".join(event.get("errors") or []) or str(event.get("subtype"))
        raise _failure("rate_limit" if event.get("api_error_status") == 429 else "", said, resets_at)


def _require_only_void_tools(init: Json, *, has_mcp: bool) -> None:
    """Check what the program says that it has, since a managed policy or a wrapper can overrule the flags."""
    foreign = [
        tool
        for tool in init.get("tools") or []
        if tool in _OWN_TOOLS or (tool.startswith("mcp__") and not tool.startswith(TOOL_PREFIX))
    ]
    if foreign:
        raise ClaudeCodeFailed(
            f"Claude Code has tools that Void did not give it ({', '.join(foreign[:5])}), so it was stopped. "
            "Update it, and check its managed settings."
        )
    status = next(
        (it.get("status") for it in init.get("mcp_servers") or [] if it.get("name") == "void"), None
    )
    if has_mcp and status not in ("connected", "pending"):
        raise ClaudeCodeFailed(f"Claude Code could not connect to Void's tools ({status or 'not loaded'}).")


def _failure(kind: str, said: str, resets_at: int | None) -> ClaudeCodeFailed:
    said = _shortened(said)
    if kind == "authentication_failed" or "/login" in said:
        return ClaudeCodeFailed(
            "Claude Code is not logged in. Run `claude auth login` as the user that runs Void, or set "
            "`VOID_CLAUDE_OAUTH_TOKEN` to what `claude setup-token` prints."
        )
    if resets_at:
        moment = datetime.fromtimestamp(resets_at).astimezone()
        return ClaudeCodeFailed(f"Claude's usage limit is reached. It resets on {moment:%A at %H:%M %Z}.")
    if kind == "rate_limit":
        return ClaudeCodeFailed(f"Claude's usage limit is reached: {said}")
    return ClaudeCodeFailed(f"Claude Code did not answer: {said}")


def _early_end(status: int, errors: str) -> ClaudeCodeFailed:
    if "unknown option" in errors:
        return ClaudeCodeFailed(
            f"This Claude Code is too old. Run `claude update`. It says: {_shortened(errors)}"
        )
    return _failure("", errors.strip()[-_REASON_LENGTH:] or f"it ended with status {status}.", None)


def _shortened(said: str) -> str:
    token = (settings().claude_oauth_token or "").strip()
    return one_line(said.replace(token, "[redacted]") if token else said)[:_REASON_LENGTH]
