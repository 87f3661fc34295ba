"""How the cost of creating and saving a page grows with its length."""

import difflib
import random
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from benchmarks.timing import cpu_seconds, seconds
from shared.domain.changes import unified_diff
from tests.support.api import create, ok
from tests.support.runtime import Runtime

SIZES = (100_000, 1_000_000)
REPEATS = 5
_WORDS = [f"{stem}{number}" for stem in ("pool", "disk", "port", "unit") for number in range(1_000)]


class Cost(NamedTuple):
    """In seconds. The CPU is that of Void and its Postgres."""

    wall: float
    cpu: float


def measure(runtime: Runtime) -> list[tuple[str, str]]:
    # Embedding would take the same cores, for minutes.
    ok(runtime.owner.post("/api/jobs/backlogs/embed/pause", json={}))
    create(runtime.owner, "pages", title="Warm-up", body_md=_make_page(10_000, 0))
    small, large = (_median_costs(runtime, size) for size in SIZES)
    text = _make_page(SIZES[0], 0)
    sides = text, text.replace("pve1", "pve2")
    unbounded = seconds(lambda: list(difflib.unified_diff(*(side.splitlines() for side in sides))))
    return [
        ("Creating a page of 100 kB, and of 1 MB", _describe_growth(small[0], large[0], 12)),
        ("Saving them after find-and-replace", _describe_growth(small[1], large[1], 15)),
        ("Comparing those two revisions", _describe_growth(small[2], large[2], 15)),
        ("The diff alone at 100 kB", f"{seconds(unified_diff, *sides):.3f} s; difflib {unbounded:.3f} s"),
    ]


def _median_costs(runtime: Runtime, size: int) -> list[Cost]:
    pages = [
        _costs_of_page(runtime, _make_page(size, seed), f"{size} {seed}") for seed in range(1, REPEATS + 1)
    ]
    return [Cost(*map(median, zip(*step, strict=True))) for step in zip(*pages, strict=True)]


def _costs_of_page(runtime: Runtime, text: str, title: str) -> tuple[Cost, Cost, Cost]:
    def cost_of(action: Callable[[], object]) -> Cost:
        before = cpu_seconds(runtime.process.pid)
        return Cost(seconds(action), cpu_seconds(runtime.process.pid) - before)

    owner, pages = runtime.owner, []
    creating = cost_of(lambda: pages.append(create(owner, "pages", title=title, body_md=text)))
    path, replaced = f"/api/pages/{pages[0]['id']}", {"body_md": text.replace("pve1", "pve2")}
    saving = cost_of(lambda: ok(owner.patch(path, json=replaced)))
    return creating, saving, cost_of(lambda: ok(owner.get(f"{path}/diff")))


def _make_page(size: int, seed: int) -> str:
    """Sections of short lines, of which every other one names the host that is to be replaced."""
    choose, lines = random.Random(seed), []
    for number in range(size // 30):
        words = " ".join(choose.choices(_WORDS, k=5))
        lines.append(f"\n## {words}\n" if number % 40 == 0 else f"- {words}{' on pve1' * (number % 2)}")
    return "\n".join(lines)[:size]


def _describe_growth(small: Cost, large: Cost, target: int) -> str:
    times = f"{small.wall:.3f} s and {large.wall:.2f} s: {large.wall / small.wall:.1f} times"
    return f"{times} (CPU {small.cpu:.2f} s and {large.cpu:.2f} s); the target is at most {target}"
