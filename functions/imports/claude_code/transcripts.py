"""Writes a session as Markdown: the turns in full, the tools in short, and no secret."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from functions.imports.claude_code.models import Transcript
from functions.imports.claude_code.sessions import Message, Session, ToolCall
from functions.imports.claude_code.stated_secrets import find_stated_secrets
from functions.recorder.masking import Masker
from shared.domain.masking import is_secret
from shared.domain.models import BODY_LENGTH, fit_title, normalise_text, one_line

CUT = "\n\n*The middle of this conversation is left out, because it is too long.*\n\n"

_TITLE_LENGTH = 80
_SHOWN_LINES, _SHOWN_LENGTH = 6, 500
_SEARCHED_LENGTH = 4000
"""How much of a tool's argument or output is searched for secrets that may be repeated elsewhere."""
# The first of these arguments says what a call is about.
_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "skill")
# Their output is a file, or says only that they worked.
_QUIET_TOOLS = (
    "Read",
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "Glob",
    "Grep",
    "TodoWrite",
    "ExitPlanMode",
)
_SUBAGENTS = ("Task", "Agent")
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)


def write_transcript(session: Session) -> Transcript:
    masker = _masker_for(session)
    head, parts = masker.mask(_heading(session)), list(_parts(session, masker))
    text = "\n\n".join([head, *(part for part, _ in parts)])
    if len(text) > BODY_LENGTH:
        text = "\n\n".join([head, *(part for part, is_tool in parts if not is_tool)])
    if len(text) > BODY_LENGTH:
        half = (BODY_LENGTH - len(CUT)) // 2
        text = text[:half] + CUT + text[-half:]
    ended = f"{max(session.times):%Y-%m-%dT%H:%M:%S.%f}" if session.times else ""
    return Transcript(
        session_id=session.id[:500],
        version=f"{ended} {len(session.steps):09}",
        title=_title(session, masker),
        folder=masker.mask(session.folder)[:4096],
        started_at=min(session.times, default=None),
        text=text.strip(),
    )


def _masker_for(session: Session) -> Masker:
    """A password that a sentence, a file or a command gives away is masked in the whole conversation."""
    messages = (step.text for step in session.steps if isinstance(step, Message))
    masker = Masker(list({secret for text in messages for secret in find_stated_secrets(text)}))
    for step in session.steps:
        if isinstance(step, Message):
            masker.learn([step.text])
        else:
            arguments = list(_strings(step.arguments))
            texts = [
                _LINE_NUMBER.sub("", _start_of(step.output)),
                *(_start_of(text) for _, text in arguments),
            ]
            masker.learn(texts)
            masker.remember(text for name, text in arguments if is_secret(name, text[:_SEARCHED_LENGTH]))
    return masker


def _strings(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, normalise_text(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, name)


def _start_of(text: str, length: int = _SEARCHED_LENGTH) -> str:
    """Cut between words, since half of a secret would no longer be recognised."""
    if len(text) <= length:
        return text
    return text[: max(text.rfind(" ", 0, length), text.rfind("\n", 0, length), 0)] + " …"


def _heading(session: Session) -> str:
    place = f" in `{one_line(session.folder)}`" if session.folder else ""
    branch = f", on the branch `{one_line(session.branch)}`" if session.branch else ""
    date = f", begun {min(session.times):%Y-%m-%d %H:%M} UTC" if session.times else ""
    return f"A conversation with Claude Code{place}{branch}{date}. Its id is `{one_line(session.id)}`."


def _title(session: Session, masker: Masker) -> str:
    said = sorted((it for it in session.steps if isinstance(it, Message)), key=lambda it: it.is_command)
    if session.title:
        return fit_title(masker.mask(session.title)) or "Conversation"
    first = next((it.text for it in said if it.speaker == "You"), "")
    return fit_title(_start_of(one_line(masker.mask(first)), _TITLE_LENGTH)) or "Conversation"


def _parts(session: Session, masker: Masker) -> Iterator[tuple[str, bool]]:
    """Yield each paragraph of the transcript, and whether it is about tools."""
    for speaker, turn in groupby(session.steps, lambda step: step.speaker):
        yield f"## {speaker}", False
        for is_brief, steps in groupby(turn, _is_shown_briefly):
            if is_brief:
                calls = (_call_in_short(step, masker) for step in steps if isinstance(step, ToolCall))
                yield _fenced("\n".join(calls)), True
            else:
                yield from ((_with_closed_fence(masker.mask(_prose_of(step))), False) for step in steps)


def _is_shown_briefly(step: Message | ToolCall) -> bool:
    return isinstance(step, ToolCall) and not _prose_of(step)


def _prose_of(step: Message | ToolCall) -> str:
    """A plan and a subagent's report come through tools, but are written to be read."""
    if isinstance(step, Message):
        return step.text
    if step.name in _SUBAGENTS and step.output and not step.failed:
        return f"**A subagent reports:**\n\n{step.output}"
    return dict(_strings(step.arguments)).get("plan", "") if step.name == "ExitPlanMode" else ""


def _call_in_short(call: ToolCall, masker: Masker) -> str:
    arguments = dict(_strings(call.arguments))
    subject = _shortened(next((arguments[name] for name in _SUBJECTS if name in arguments), ""), masker)
    lines = [f"$ {subject}" if call.name == "Bash" else f"{call.name} {subject}".strip()]
    if call.output and (call.failed or call.name not in _QUIET_TOOLS):
        output = ("Failed: " if call.failed else "") + _shortened(call.output, masker)
        lines += [f"  {line}".rstrip() for line in output.split("\n")]
    return "\n".join(lines)


def _shortened(text: str, masker: Masker) -> str:
    """Mask before cutting, since a key is recognised by its whole form."""
    lines = masker.mask(_start_of(text)).split("\n")
    shown = _start_of("\n".join(lines[:_SHOWN_LINES]), _SHOWN_LENGTH)
    return shown + ("\n…" if len(lines) > _SHOWN_LINES and not shown.endswith("…") else "")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _with_closed_fence(text: str) -> str:
    """A block of code that is left open would swallow the turns after it."""
    opened = ""
    for fence, rest in re.findall(r"^ {0,3}(`{3,}|~{3,})(.*)$", text, re.MULTILINE):
        if not opened and "`" not in rest:
            opened = fence
        elif opened and fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{text}\n{opened}" if opened else text
