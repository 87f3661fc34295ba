"""Parses a unified diff into lines to show, and marks the changed words of a rewritten line."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from shared.domain.changes import unified_diff
from shared.domain.diffing import BoundedMatcher

_KINDS = {"+": "added", "-": "removed", "@": "gap", "\\": "remark"}
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_NO_FILE = "/dev/null"
# Comparing words costs much more than comparing lines.
_COMPARED_LENGTH, _COMPARED_LINES = 2_000, 200
_PROSE_LENGTH = 30
"""Shorter values are easy to compare as they are."""


@dataclass
class DiffLine:
    kind: str
    parts: list[tuple[str, bool]]
    """Pieces of the text, each with whether it changed."""


def parse_diff_lines(patch: str) -> list[DiffLine]:
    """A file's header becomes one line of the kind `file`."""
    found = list(_parse_lines(patch))
    runs = [list(run) for _, run in groupby(found, lambda line: line.kind)]
    pairs = [
        pair
        for old, new in pairwise(runs)
        if (old[0].kind, new[0].kind) == ("removed", "added")
        for pair in zip(old, new, strict=False)
    ]
    for old_line, new_line in pairs[:_COMPARED_LINES]:
        _mark_changed_words(old_line, new_line)
    return found


def compare_texts(before: object, after: object) -> list[DiffLine] | None:
    """Return the changed lines of a field, with their changed words marked, or None unless both sides are prose."""
    if (
        not (isinstance(before, str) and isinstance(after, str))
        or min(len(before), len(after)) < _PROSE_LENGTH
    ):
        return None
    is_prose = any(" " in side or "\n" in side for side in (before, after))
    return parse_diff_lines(unified_diff(before, after)) if is_prose else None


def _parse_lines(patch: str) -> Iterator[DiffLine]:
    """Count each hunk's lines, because a removed `-- a` and an added `++ b` look like a file's header."""
    lines = deque(line for line in patch.split("\n") if line)
    left_in_hunk, is_first_hunk = 0, True
    while lines:
        line = lines.popleft()
        kind = _KINDS.get(line[0], "same")
        if left_in_hunk <= 0 and line.startswith("--- ") and lines and lines[0].startswith("+++ "):
            yield DiffLine("file", [(_describe_file(line[4:], lines.popleft()[4:]), False)])
            is_first_hunk = True
            continue
        if hunk := _HUNK.match(line):
            left_in_hunk = sum(int(count or 1) for count in hunk.groups())
        left_in_hunk -= {"same": 2, "added": 1, "removed": 1}.get(kind, 0)
        if kind != "gap" or not is_first_hunk:
            yield DiffLine(kind, [(line[1:], False)])
        is_first_hunk = False


def _describe_file(old_name: str, new_name: str) -> str:
    if new_name == _NO_FILE:
        return f"{old_name} (deleted)"
    return f"{new_name} (new)" if old_name == _NO_FILE else new_name


def is_diff(text: str) -> bool:
    """Tell a diff from other text, such as log lines."""
    signs = {line[0] for line in text.split("\n") if line}
    return signs <= {*_KINDS, " "} and not signs.isdisjoint("+-")


def _mark_changed_words(old: DiffLine, new: DiffLine) -> None:
    if max(len(line.parts[0][0]) for line in (old, new)) > _COMPARED_LENGTH:
        return
    before, after = (re.findall(r"\w+|\W", line.parts[0][0]) for line in (old, new))
    matcher = BoundedMatcher(before, after)
    if matcher.ratio() >= 0.5:
        steps = matcher.get_opcodes()
        old.parts = [("".join(before[a:b]), step != "equal") for step, a, b, _, _ in steps if a < b]
        new.parts = [("".join(after[a:b]), step != "equal") for step, _, _, a, b in steps if a < b]
