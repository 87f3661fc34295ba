"""Walks the dependency graph, which may have cycles."""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID


class Step(NamedTuple):
    depth: int
    via: UUID


def reachable_from(
    start: UUID, arrows: Iterable[tuple[UUID, UUID]], depth: int | None = None
) -> dict[UUID, Step]:
    """Find all that the arrows lead to from `start`, nearest first. `start` itself is left out."""
    # Hashing a UUID runs Python code, and takes ten times as long as hashing its number.
    onward = defaultdict(list)
    for tail, head in arrows:
        onward[tail.int].append(head)
    found: dict[UUID, Step] = {}
    seen = {start.int}
    waiting = deque([(start, 0)])
    while waiting:
        here, distance = waiting.popleft()
        for there in onward[here.int] if distance != depth else ():
            if there.int not in seen:
                seen.add(there.int)
                found[there] = Step(distance + 1, here)
                waiting.append((there, distance + 1))
    return found


def path_to(steps: dict[UUID, Step], end: UUID) -> list[UUID]:
    """List the ids from the start of the walk to `end`."""
    found = [end]
    while found[0] in steps:
        found.insert(0, steps[found[0]].via)
    return found
