"""Compares two sequences with an amount of work in proportion to their length.

difflib alone takes quadratic time or worse, such as minutes for a long page after find-and-replace. The limit here
counts steps and not seconds, so the same texts always give the same diff.
"""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq
from typing import Any


class BoundedMatcher(SequenceMatcher[str]):
    """Gives difflib's result where that is cheap, and otherwise one that is right but may not be the shortest."""

    def __init__(self, old: Sequence[str], new: Sequence[str], *, autojunk: bool = True) -> None:
        super().__init__(None, old, new, autojunk)
        self._old, self._new, self._autojunk = old, new, autojunk
        self._blocks: list[Match] | None = None

    def get_matching_blocks(self) -> list[Match]:
        if self._blocks is None:
            old, new = self._old, self._new
            try:
                self._blocks = _CountingMatcher(old, new, self._autojunk).get_matching_blocks()
            except _TooManySteps:
                self._blocks = [*_join_blocks(_blocks_by_anchors(old, new)), Match(len(old), len(new), 0)]
        return self._blocks


def diff_lines(
    old: Sequence[str], new: Sequence[str], *, context: int = 3, lineterm: str = ""
) -> Iterator[str]:
    """Yield the lines of a unified diff, without its file header. `lineterm` ends each `@@` line."""
    for group in BoundedMatcher(old, new).get_grouped_opcodes(context):
        first, last = group[0], group[-1]
        yield f"@@ -{_line_range(first[1], last[2])} +{_line_range(first[3], last[4])} @@{lineterm}"
        for tag, old_start, old_end, new_start, new_end in group:
            sign = " " if tag == "equal" else "-"
            yield from (sign + line for line in old[old_start:old_end])
            if tag != "equal":
                yield from (f"+{line}" for line in new[new_start:new_end])


def _line_range(start: int, end: int) -> str:
    length = end - start
    return str(start + 1) if length == 1 else f"{start + bool(length)},{length}"


class _TooManySteps(Exception):
    pass


class _CountingMatcher(SequenceMatcher[str]):
    """difflib's matcher, which gives up before a search that would take it past its allowance."""

    b2j: dict[str, list[int]]

    def __init__(self, old: Sequence[str], new: Sequence[str], autojunk: bool) -> None:
        super().__init__(None, old, new, autojunk)
        size = len(old) + len(new)
        self._steps_left = min(50 * size, 50_000 + 5 * size)
        # A search visits each old item in its range, and each place where the new side has that item.
        self._steps_before = list(accumulate((1 + len(self.b2j.get(item, ())) for item in old), initial=0))

    def find_longest_match(self, alo: int = 0, ahi: Any = None, blo: int = 0, bhi: Any = None) -> Match:
        self._steps_left -= self._steps_before[ahi] - self._steps_before[alo]
        if self._steps_left < 0:
            raise _TooManySteps
        return super().find_longest_match(alo, ahi, blo, bhi)


def _blocks_by_anchors(old: Sequence[str], new: Sequence[str]) -> Iterator[Match]:
    """Line up the items that both sides clearly share, and compare each gap between them by itself."""
    old_at = new_at = 0
    for old_end, new_end in [*_find_anchors(old, new), (len(old), len(new))]:
        if old_at < old_end and new_at < new_end:
            for block in _blocks_in_gap(old[old_at:old_end], new[new_at:new_end]):
                yield Match(old_at + block.a, new_at + block.b, block.size)
        yield Match(old_end, new_end, int(old_end < len(old)))
        old_at, new_at = old_end + 1, new_end + 1


def _find_anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Pair the places of the items that occur equally often on both sides, and keep the most pairs that do not cross.

    This is patience diff, extended to items that repeat.
    """
    old_counts, new_counts = Counter(old), Counter(new)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for place, item in enumerate(new):
        if old_counts[item] == new_counts[item]:
            places[item].append(place)
    pairs = [(place, places[item].popleft()) for place, item in enumerate(old) if item in places]

    last_of_length: list[int] = []
    previous: list[int | None] = []
    for index, (_, new_place) in enumerate(pairs):
        length = bisect_left(last_of_length, new_place, key=lambda it: pairs[it][1])
        previous.append(last_of_length[length - 1] if length else None)
        last_of_length[length : length + 1] = [index]
    anchors, at = [], last_of_length[-1] if pairs else None
    while at is not None:
        anchors.append(pairs[at])
        at = previous[at]
    return anchors[::-1]


def _blocks_in_gap(old: Sequence[str], new: Sequence[str]) -> Iterator[Match]:
    """Match a gap's common start and end. Its middle counts as replaced if it is too costly to compare."""
    start = _common_length(old, new)
    end = _common_length(old[start:][::-1], new[start:][::-1])
    yield Match(0, 0, start)
    middles = old[start : len(old) - end], new[start : len(new) - end]
    if not set(middles[0]).isdisjoint(middles[1]):
        with suppress(_TooManySteps):
            for block in _CountingMatcher(*middles, autojunk=False).get_matching_blocks():
                yield Match(start + block.a, start + block.b, block.size)
    yield Match(len(old) - end, len(new) - end, end)


def _common_length(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _join_blocks(blocks: Iterator[Match]) -> list[Match]:
    joined: list[Match] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if last and (last.a + last.size, last.b + last.size) == (block.a, block.b):
            joined[-1] = Match(last.a, last.b, last.size + block.size)
        elif block.size:
            joined.append(block)
    return joined
