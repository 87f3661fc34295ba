"""Splits an edit of a file into its changed lines, and tells settings from comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from functions.diagnosis.ranking.text import ports_in, quote, without_comment, words_in
from shared.domain.diffing import BoundedMatcher
from shared.domain.masking import MASK

_KEY = re.compile(r"\W*(?:export |Environment=\W?)?([A-Za-z][\w.-]*)")
_MAX_PAIRED = 40
_MAX_COMPARISONS = 5_000
_MAX_LINES = 5_000


@dataclass(frozen=True)
class Difference:
    """One line that was changed, added or removed."""

    old_line: str
    new_line: str
    number: int
    """Its place in the new file, from 1."""
    is_secret: bool = False
    """A masked value changed, so both lines read the same."""
    indent_matters: bool = False

    @cached_property
    def old(self) -> str:
        return without_comment(self.old_line)

    @cached_property
    def new(self) -> str:
        return without_comment(self.new_line)

    @property
    def has_effect(self) -> bool:
        if self.is_secret or self.old != self.new:
            return True
        return self.indent_matters and bool(self.new) and _indent(self.old_line) != _indent(self.new_line)

    @property
    def key(self) -> str:
        """The name of the setting."""
        return _key(self.new or self.old)

    @cached_property
    def added_words(self) -> set[str]:
        return words_in(self.new) - words_in(self.old)

    @cached_property
    def removed_words(self) -> set[str]:
        return words_in(self.old) - words_in(self.new)

    @cached_property
    def old_ports(self) -> set[int]:
        return ports_in(self.old) - ports_in(self.new)

    @cached_property
    def new_ports(self) -> set[int]:
        return ports_in(self.new) - ports_in(self.old)

    @property
    def is_raised(self) -> bool:
        """Tell whether a limit was only raised, which seldom breaks anything."""
        old, new = (re.fullmatch(r"(\D*)(\d+)(\D*)", side) for side in (self.old, self.new))
        if not (old and new) or self.new_ports:
            return False
        return (old[1], old[3]) == (new[1], new[3]) and 0 < int(old[2]) < int(new[2])

    def undoes(self, earlier: "Difference") -> bool:
        return (self.old, self.new) == (earlier.new, earlier.old)

    def describe(self) -> str:
        """Say what happened to the line, such as "port 8836 became 8863"."""
        if self.is_secret:
            return f"the secret in {quote(self.key or self.new)} was changed"
        if len(self.old_ports) == len(self.new_ports) == 1 and len(self.added_words) == 1:
            return f"port {min(self.old_ports)} became {min(self.new_ports)}"
        if self.old == self.new:
            return f"line {self.number} became {quote(self.new_line, 70)}"
        if not self.new:
            return f"{quote(self.old, 70)} was {'commented out' if self.new_line.strip() else 'removed'}"
        if not self.old:
            return f"{quote(self.new, 70)} was added"
        old, new = _differing_parts(self.old, self.new)
        return f"{quote(old, 70)} became {quote(new, 70)}"

    def as_diff(self) -> str:
        sides = (("-", self.old_line), ("+", self.new_line))
        if self.old_line and self.new_line and max(len(self.old_line), len(self.new_line)) > 200:
            old, new = _differing_parts(self.old_line, self.new_line)
            sides = (("-", old), ("+", new))
        return "\n".join(f"{sign}{line.strip()}" for sign, line in sides if line.strip())


@lru_cache(maxsize=256)
def find_differences(path: str, before: str, after: str, secret_diff: str = "") -> list[Difference]:
    """List the changed lines. `secret_diff` is the recorder's diff, which alone shows a changed secret."""
    old, new = before.splitlines()[:_MAX_LINES], after.splitlines()[:_MAX_LINES]
    indent_matters = path.endswith((".yml", ".yaml", ".py"))
    found = [
        Difference(old_line, new_line, hunk.new_start + offset + 1, indent_matters=indent_matters)
        for hunk in find_hunks(old, new)
        for old_line, new_line, offset in hunk.pairs
    ]
    moved = {it.old for it in found if not it.new} & {it.new for it in found if not it.old} - {""}
    found = [it for it in found if (it.old and it.new) or (it.old or it.new) not in moved]
    return [*found, *_changed_secrets(secret_diff, old, new)]


def is_still_in(difference: Difference, text: str, effective: set[str]) -> bool:
    """Tell whether a file that now has this text, with these effective lines, still shows the difference."""
    if not difference.has_effect:
        return difference.new_line in text
    return not difference.new or difference.new in effective


def _changed_secrets(diff: str, old: list[str], new: list[str]) -> Iterator[Difference]:
    removed = {line[1:] for line in diff.splitlines() if line.startswith("-")}
    old_lines = set(old)
    for number, line in enumerate(new, 1):
        if (
            MASK in line
            and line in old_lines
            and any(it.startswith(line) for it in removed)
            and without_comment(line)
        ):
            yield Difference(line, line, number, is_secret=True)


class Hunk(NamedTuple):
    """A run of changed lines."""

    old: list[str]
    new: list[str]
    new_start: int
    pairs: list[tuple[str, str, int]]
    """Each old line with the new one that replaces it, and that one's place in `new`. Either may be empty."""


def find_hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    """Yield what changed. In a file that was largely rewritten, later lines count only as removed and added."""
    comparisons_left = _MAX_COMPARISONS
    for tag, old_start, old_end, new_start, new_end in BoundedMatcher(old, new).get_opcodes():
        if tag == "equal":
            continue
        removed, added = old[old_start:old_end], new[new_start:new_end]
        comparisons = len(added) * (len(removed) + min(len(added), _MAX_PAIRED))
        if may_compare := 0 < len(removed) <= _MAX_PAIRED and comparisons <= comparisons_left:
            comparisons_left -= comparisons
        yield Hunk(removed, added, new_start, list(_pair_lines(removed, added, may_compare)))


def _pair_lines(old: list[str], new: list[str], may_compare: bool) -> Iterator[tuple[str, str, int]]:
    """Match each new line with the old line that it replaces, if there is one."""
    if len(old) == len(new) == 1:
        yield old[0], new[0], 0
        return
    left = list(old)
    for offset, line in enumerate(new):
        best = max(left if may_compare else [], key=lambda it: _likeness(it, line), default=None)
        rivals = new[offset + 1 : offset + _MAX_PAIRED]
        is_match = best is not None and (
            _likeness(best, line) >= max(0.6, *(_likeness(best, it) for it in rivals), 0)
        )
        if best is not None and is_match:
            left.remove(best)
        yield (best if best is not None and is_match else ""), line, offset
    yield from ((line, "", 0) for line in left)


def _likeness(old: str, new: str) -> float:
    same_key = bool(_key(old)) and _key(old) == _key(new)
    return BoundedMatcher(old.strip()[:200], new.strip()[:200]).ratio() + 0.5 * same_key


def _key(line: str) -> str:
    return found[1] if (found := _KEY.match(line)) else ""


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _differing_parts(old: str, new: str) -> tuple[str, str]:
    """Drop the start that two long lines share, so that what differs can be seen."""
    same = next(
        (i for i, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]),
        min(len(old), len(new)),
    )
    if same < 50:
        return old, new
    return f"…{old[same - 25 :]}", f"…{new[same - 25 :]}"
