"""Plays `claude --print --output-format stream-json`, as Claude Code's reference and its Agent SDK describe it.

It is a real MCP client of the servers in `--mcp-config`. What "the model" says comes from a script, one for each run.
"""

import argparse
import json
import os
import shlex
import signal
import sys
import time
import urllib.request
from pathlib import Path

_BUILT_IN = ["Bash", "Edit", "Read", "WebFetch"]


class ClaudeStandIn:
    """A script is a list of replies. A reply is a text, a `call`, one of the below, or a list of them."""

    HANG = {"hang": True}

    def __init__(self, folder):
        self._folder, self.program = folder, folder / "claude-stand-in"
        self._scripts = 0
        self.program.write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", __file__, str(folder)])} "$@"\n'
        )
        self.program.chmod(0o700)

    def script(self, *replies, **init):
        """`init` overrules fields of the first event."""
        replies = [reply if isinstance(reply, list) else [reply] for reply in replies]
        (self._folder / f"script-{self._scripts}").write_text(json.dumps({"replies": replies, "init": init}))
        self._scripts += 1

    @staticmethod
    def error(kind, text, resets_at=None):
        return {"error": kind, "text": text, "resets_at": resets_at}

    @staticmethod
    def crash(text):
        return {"crash": text}

    @property
    def ended_in_order(self):
        return (self._folder / "ended-in-order").exists()

    @property
    def runs(self):
        return [json.loads(path.read_text()) for path in sorted(self._folder.glob("run-*"))]


class _Parser(argparse.ArgumentParser):
    def error(self, message):
        sys.exit(f"error: unknown option: {message}")


def _parse_options(arguments):
    parser = _Parser(allow_abbrev=False)
    for flag in ["print", "verbose", "include-partial-messages", "strict-mcp-config"]:
        parser.add_argument(f"--{flag}", action="store_true")
    for flag in ("disable-slash-commands", "no-session-persistence"):
        parser.add_argument(f"--{flag}", action="store_true")
    for option in [
        "output-format",
        "permission-mode",
        "setting-sources",
        "settings",
        "system-prompt-file",
        "model",
    ]:
        parser.add_argument(f"--{option}")
    for option in ("tools", "allowedTools", "disallowedTools", "mcp-config"):
        parser.add_argument(f"--{option}", nargs="+", default=[])
    options = parser.parse_args(arguments)
    if not (options.print and options.verbose and options.output_format == "stream-json"):
        sys.exit("Error: When using --print, --output-format=stream-json requires --verbose")
    return options


def _ask_server(server, method, **params):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    request = urllib.request.Request(server["url"], body, headers | server["headers"])
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)["result"]


def _emit(kind, **fields):
    print(json.dumps({"type": kind, "session_id": "s", "parent_tool_use_id": None, **fields}), flush=True)


def _connect(servers, options):
    """Return the server and the server's own name of each tool."""
    tools, hello = {}, {"name": "claude-code", "version": "2"}
    for name, server in servers.items():
        _ask_server(server, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=hello)
        tools |= {
            f"mcp__{name}__{it['name']}": (name, it["name"])
            for it in _ask_server(server, "tools/list")["tools"]
        }
    return {
        name: it for name, it in tools.items() if name not in ",".join(options.disallowedTools).split(",")
    }


def _call_tool(block, servers, tools, options):
    server, name = tools.get(block["name"], (None, None))
    if f"mcp__{server}" not in options.allowedTools:
        return {
            "content": f"<tool_use_error>No such tool available: {block['name']}</tool_use_error>",
            "is_error": True,
        }
    result = _ask_server(servers[server], "tools/call", name=name, arguments=block["input"])
    if result.get("isError"):
        return {"content": result["content"][0]["text"], "is_error": True}
    return {"content": json.dumps(result["structuredContent"])}


def _fail(part):
    if "crash" in part:
        sys.exit(part["crash"])
    if part["resets_at"]:
        _emit("rate_limit_event", rate_limit_info={"status": "rejected", "resetsAt": part["resets_at"]})
    content = [{"type": "text", "text": part["text"]}]
    _emit("assistant", message={"id": "x", "model": "<synthetic>", "content": content}, error=part["error"])
    _emit("result", subtype="success", is_error=True, result=part["text"])
    sys.exit(1)


def _say(parts, message_id, last_url):
    """Stream one reply, and return its blocks. Each block is an `assistant` event of its own."""
    _emit("stream_event", event={"type": "message_start", "message": {"id": message_id, "content": []}})
    blocks = []
    for index, part in enumerate(parts):
        if isinstance(part, str):
            block = {"type": "text", "text": part.replace("LAST_URL", last_url)}
            delta = {"type": "text_delta", "text": block["text"]}
        elif "name" in part:
            name, given = f"mcp__void__{part['name']}", part["arguments"]
            block = {"type": "tool_use", "id": f"toolu_{message_id}_{index}", "name": name, "input": given}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        elif "hang" in part:
            time.sleep(120)
        else:
            _fail(part)
        _emit("stream_event", event={"type": "content_block_delta", "index": index, "delta": delta})
        _emit("assistant", message={"id": message_id, "role": "assistant", "content": [block]})
        blocks.append(block)
    _emit("stream_event", event={"type": "message_stop"})
    return blocks


def _run(folder, arguments):
    def save_login_and_exit(*_):
        time.sleep(0.05)
        (folder / "ended-in-order").touch()
        sys.exit(143)

    signal.signal(signal.SIGTERM, save_login_and_exit)
    options, number = _parse_options(arguments), len(list(folder.glob("run-*")))
    config = Path(options.mcp_config[0])
    servers = json.loads(config.read_text())["mcpServers"]
    tools = _connect(servers, options)
    run = {
        "pid": os.getpid(),
        "arguments": arguments,
        "options": vars(options),
        "environment": dict(os.environ),
        "folder_mode": config.parent.stat().st_mode & 0o777,
        "servers": servers,
        "tools": list(tools),
        "system": Path(options.system_prompt_file).read_text(),
        "prompt": sys.stdin.read(),
    }
    (folder / f"run-{number}").write_text(json.dumps(run))
    script = json.loads((folder / f"script-{number}").read_text())
    init = {
        "model": options.model or "claude-default",
        "tools": [*([] if options.tools == [""] else _BUILT_IN), *tools],
        "mcp_servers": [{"name": name, "status": "connected"} for name in servers],
    }
    print("[SandboxDebug] not an event")
    _emit("system", subtype="init", **init | script["init"])
    _emit("rate_limit_event", rate_limit_info={"status": "allowed", "resetsAt": 1})
    last_url = ""
    for index, parts in enumerate(script["replies"]):
        blocks = _say(parts, f"msg_{number}_{index}", last_url)
        for block in (it for it in blocks if it["type"] == "tool_use"):
            result = {"type": "tool_result", "tool_use_id": block["id"]} | _call_tool(
                block, servers, tools, options
            )
            _emit("user", message={"role": "user", "content": [result]})
            last_url = result["content"].partition('"url": "')[2].partition('"')[0] or last_url
    _emit("result", subtype="success", is_error=False, result=blocks[-1].get("text", ""))


if __name__ == "__main__":
    _run(Path(sys.argv[1]), sys.argv[2:])
