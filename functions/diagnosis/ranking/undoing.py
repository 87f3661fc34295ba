"""Works out the edit that takes back some changed lines of a file, and keeps its other changes."""

import re
from collections.abc import Iterator, Sequence

from functions.diagnosis.ranking.differences import Difference, Hunk, find_hunks
from shared.domain.diffing import BoundedMatcher

_NESTING = re.compile(r"[{}]\s*$|^\s*[\[<]|[:\\]\s*$")
_CONTEXT_LINES = (0, 1, 3, 10)
_MAX_PIECES = 200
"""An edit of a file takes no more."""


def undo_lines(before: str, now: str, blamed: Sequence[Difference]) -> str:
    """Return the text of `now`, with the blamed lines as they were `before`."""
    old, new = before.splitlines(keepends=True), now.splitlines(keepends=True)
    old_lines, new_lines = {it.old_line for it in blamed} - {""}, {it.new_line for it in blamed} - {""}
    lines: list[str] = []
    copied = 0
    for hunk in find_hunks(old, new):
        lines += [*new[copied : hunk.new_start], *_undo_in_hunk(hunk, old_lines, new_lines)]
        copied = hunk.new_start + len(hunk.new)
    lines += new[copied:]
    return "".join([*(line if line.endswith("\n") else f"{line}\n" for line in lines[:-1]), *lines[-1:]])


def _undo_in_hunk(hunk: Hunk, old_lines: set[str], new_lines: set[str]) -> list[str]:
    def is_blamed(old_line: str, new_line: str) -> bool:
        return old_line.rstrip("\r\n") in old_lines or new_line.rstrip("\r\n") in new_lines

    old, new = hunk.old, hunk.new
    pairs = [(old_line, new_line) for old_line, new_line, _ in hunk.pairs]
    if not any(is_blamed(*pair) for pair in pairs):
        return new
    # The lines of a block make sense only together.
    if any(map(_NESTING.search, (*old, *new))):
        return old
    return list(_merge_lines(old, [pair for pair in pairs if pair[1] and not is_blamed(*pair)]))


def _merge_lines(old: list[str], kept: list[tuple[str, str]]) -> Iterator[str]:
    """Give the old lines in their order, with the changes and additions that are kept."""
    rest = list(old)
    for old_line, new_line in kept:
        if old_line and old_line in rest:
            index = rest.index(old_line)
            yield from rest[:index]
            del rest[: index + 1]
        yield new_line
    yield from rest


def pieces_between(text: str, wanted: str) -> list[dict[str, str]] | None:
    """Return replacements that turn one text into the other. Each `old` occurs once when its turn comes."""
    old, new = text.splitlines(keepends=True), wanted.splitlines(keepends=True)
    for context in _CONTEXT_LINES:
        pieces = [
            {"old": "".join(old[group[0][1] : group[-1][2]]), "new": "".join(new[group[0][3] : group[-1][4]])}
            for group in BoundedMatcher(old, new).get_grouped_opcodes(context)
        ]
        if 0 < len(pieces) <= _MAX_PIECES and _apply_pieces(text, pieces) == wanted:
            return pieces
    return None


def _apply_pieces(text: str, pieces: list[dict[str, str]]) -> str | None:
    for piece in pieces:
        if not piece["old"] or not 0 <= text.find(piece["old"]) == text.rfind(piece["old"]):
            return None
        text = text.replace(piece["old"], piece["new"])
    return text
