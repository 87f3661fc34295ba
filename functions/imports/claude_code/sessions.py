"""Reads a session file of Claude Code: one JSON object on each line, in a format that changes between releases."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from shared.domain.models import normalise_text

Speaker = Literal["You", "Claude"]

# The field of each type of line that gives a title, best first.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
# Claude Code adds these to what the user has typed.
_ADDED = re.compile(
    r"<(system-reminder|local-command-caveat|local-command-std(?:out|err)|command-message|task-notification"
    r"|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_TAGGED = re.compile(
    r"<(command-name|command-args|bash-input|bash-stdout|bash-stderr)>(.*?)(?:</\1>|\Z)", re.DOTALL
)
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


@dataclass
class Message:
    speaker: Speaker
    text: str
    is_command: bool = False
    """Such as `/clear`, which says nothing of what the conversation is about."""


@dataclass
class ToolCall:
    speaker: Speaker
    name: str
    arguments: dict[str, Any]
    output: str = ""
    failed: bool = False


@dataclass
class Session:
    id: str = ""
    title: str = ""
    folder: str = ""
    branch: str = ""
    times: list[datetime] = field(default_factory=list)
    steps: list[Message | ToolCall] = field(default_factory=list)
    unreadable_lines: list[int] = field(default_factory=list)
    is_from_claude_code: bool = False


def read_session(path: Path) -> Session:
    """Read every line that can be read. Lines of an unknown type are passed over, and so are subagents' lines."""
    reader = _SessionReader()
    with path.open("rb") as file:
        is_utf_16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with path.open(encoding="utf-16" if is_utf_16 else "utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            # A crash can leave a run of NULs before the next line.
            if line := line.strip("\0\ufeff\x1a, \t\n"):
                try:
                    reader.read_entry(json.loads(line, strict=False))
                except (ValueError, TypeError, AttributeError, RecursionError):
                    reader.session.unreadable_lines.append(number)
    return reader.finish()


class _SessionReader:
    def __init__(self) -> None:
        self.session = Session()
        self._seen: set[str] = set()
        self._calls: dict[str, ToolCall] = {}
        self._titles: list[dict[str, Any]] = []

    def read_entry(self, entry: dict[str, Any]) -> None:
        session, kind = self.session, entry.get("type")
        session.is_from_claude_code |= "sessionId" in entry or "leafUuid" in entry or "messageId" in entry
        if kind in _TITLES:
            self._titles.append(entry)
        if entry.get("isSidechain") or "sessionId" not in entry or entry.get("uuid") in self._seen:
            return
        if uuid := entry.get("uuid"):
            self._seen.add(uuid)
        if (content := _content_of(entry)) is None:
            return
        # A resumed conversation may begin with copies of an earlier one's lines.
        session.id = _clean(entry["sessionId"])
        session.folder = session.folder or _clean(entry.get("cwd"))
        session.branch = _clean(entry.get("gitBranch")) or session.branch
        with suppress(ValueError, OverflowError):
            at = datetime.fromisoformat(str(entry.get("timestamp")))
            session.times.append(at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC))
        for block in _blocks(content):
            self._read_block("Claude" if kind == "assistant" else "You", block)

    def _read_block(self, speaker: Speaker, block: dict[str, Any]) -> None:
        kind = block.get("type")
        if kind == "tool_use":
            arguments = block["input"] if isinstance(block.get("input"), dict) else {}
            self._calls[str(block.get("id"))] = call = ToolCall(speaker, _clean(block.get("name")), arguments)
            self.session.steps.append(call)
        elif kind == "tool_result" and (answered := self._calls.get(str(block.get("tool_use_id")))):
            output = "\n".join(map(_text_of, _blocks(block.get("content") or "")))
            answered.output, answered.failed = _ADDED.sub("", output).strip("\n"), bool(block.get("is_error"))
        elif speaker == "You":
            self._read_typed_text(_ADDED.sub("", _text_of(block)).strip())
        elif text := _text_of(block).strip():
            self.session.steps.append(Message(speaker, text))

    def _read_typed_text(self, text: str) -> None:
        steps = self.session.steps
        tagged = dict(_TAGGED.findall(text)) if _TAGGED.match(text) else {}
        if "command-name" in tagged:
            command = f"{tagged['command-name']} {tagged.get('command-args', '')}".strip()
            steps.append(Message("You", command, is_command=True))
        elif "bash-input" in tagged:
            steps.append(ToolCall("You", "Bash", {"command": tagged["bash-input"]}))
        elif tagged and steps and isinstance(steps[-1], ToolCall):
            steps[-1].output = "\n".join(filter(None, tagged.values()))
        elif text:
            steps.append(Message("You", text))

    def finish(self) -> Session:
        # A file may begin with the summaries of other conversations.
        own = [it for it in self._titles if it["type"] != "summary" or str(it.get("leafUuid")) in self._seen]
        titles = (
            _clean(it.get(name)) for kind, name in _TITLES.items() for it in own[::-1] if it["type"] == kind
        )
        self.session.title = next(filter(str.strip, titles), "")
        return self.session


def _content_of(entry: dict[str, Any]) -> Any:
    """Return what the user or Claude said in this line, or None if it is only Claude Code's own bookkeeping."""
    if entry.get("isMeta") or entry.get("isCompactSummary"):
        return None
    if entry.get("type") in ("user", "assistant"):
        return entry.get("message", {}).get("content")
    # What the user types while Claude is at work.
    queued = entry.get("attachment") or {}
    is_typed = queued.get("type") == "queued_command" and queued.get("commandMode", "prompt") == "prompt"
    return queued.get("prompt") if is_typed and not queued.get("isMeta") else None


def _blocks(content: Any) -> Iterator[dict[str, Any]]:
    for block in content if isinstance(content, list) else [content]:
        yield {"type": "text", "text": block} if isinstance(block, str) else block


def _text_of(block: dict[str, Any]) -> str:
    kind = block.get("type")
    return f"[{kind}]" if kind in ("image", "document") else _clean(block.get("text"))


def _clean(value: Any) -> str:
    return _COLOUR.sub("", normalise_text(value)) if isinstance(value, str) else ""
