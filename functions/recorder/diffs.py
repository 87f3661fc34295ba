"""Diffs that show where a secret changed, without either value."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from functions.recorder.masking import Masker
from functions.recorder.models.facts import Fact
from shared.domain.diffing import diff_lines
from shared.domain.masking import MASK

_LONGEST = 20_000
_LONGEST_LINE = 2_000
# Recorded text never has a NUL, so this cannot be mistaken for a part of it.
_NUMBERED_SECRET = re.compile(r"\0\d+\0")


class TextDiff(NamedTuple):
    diff: str
    secret_changed: bool


def text_diff(path: str, before: str, after: str, masker: Masker) -> TextDiff:
    """Compare two unmasked texts. Only masked text is in the result."""
    numbers: dict[str, int] = {}
    old, new = (_with_numbered_secrets(text, masker, numbers) for text in (before, after))
    hunks = list(diff_lines(_lines(old), _lines(new)))
    lines = [f"--- {path}", f"+++ {path}", *hunks] if hunks else []
    diff = "\n".join(_NUMBERED_SECRET.sub(MASK, line)[:_LONGEST_LINE] for line in lines)
    if len(diff) > _LONGEST:
        diff = diff[:_LONGEST].rpartition("\n")[0] + "\n\\ The rest of this diff is left out"
    old_secrets, new_secrets = (_NUMBERED_SECRET.findall(text) for text in (old, new))
    only_secrets_differ = old != new and _NUMBERED_SECRET.sub("", old) == _NUMBERED_SECRET.sub("", new)
    was_replaced = bool({*old_secrets} - {*new_secrets} and {*new_secrets} - {*old_secrets})
    return TextDiff(diff, only_secrets_differ or was_replaced)


def field_diff(before: Fact | None, after: Fact | None, names: Iterable[str]) -> str:
    """Return a `-` and a `+` line for each of the named fields that differs."""
    lines = []
    for name in names:
        old, new = (getattr(side, name, None) for side in (before, after))
        if old != new:
            sides = (("-", old), ("+", new))
            lines += [
                f"{sign}{name}: {_format_value(value)}"
                for sign, value in sides
                if value not in (None, "", [])
            ]
    return "\n".join(lines)


def _with_numbered_secrets(text: str, masker: Masker, numbers: dict[str, int]) -> str:
    parts, position = [], 0
    for start, end in masker.find(text):
        parts += [text[position:start], f"\0{numbers.setdefault(text[start:end], len(numbers))}\0"]
        position = end
    return "".join(parts) + text[position:]


def _lines(text: str) -> list[str]:
    *lines, last = text.split("\n")
    return [*lines, f"{last}\n\\ No newline at end of file"] if last else lines


def _format_value(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
