import difflib
import random

import pytest

from shared.domain.changes import unified_diff
from shared.domain.diffing import BoundedMatcher, diff_lines
from shared.domain.text_merge import text_before_patch


def changed_lines(old, new):
    return [line for line in diff_lines(old, new) if line[0] in "+-"]


class CountedLine(str):
    """Counts how often it is looked up, which difflib does for each line in each search."""

    lookups = 0

    def __hash__(self):
        CountedLine.lookups += 1
        return super().__hash__()


def replaced_page(lines):
    old = [f"Step {number} is on {'pve1' if number % 3 else 'nas'}." for number in range(lines)]
    return old, [line.replace("pve1", "pve2") for line in old]


@pytest.mark.parametrize("context", [0, 3])
def test_a_usual_edit_gets_the_diff_that_stored_patches_have(context):
    choose = random.Random(1)
    for _ in range(200):
        old = choose.choices(["", "}", *map(str, range(300))], k=choose.randrange(300))
        new = list(old)
        for _ in range(choose.randrange(5)):
            start = choose.randint(0, len(new))
            new[start : start + choose.randrange(3)] = choose.choices(["", "}", "x"], k=choose.randrange(3))
        expected = list(difflib.unified_diff(old, new, n=context, lineterm=""))[2:]
        assert list(diff_lines(old, new, context=context)) == expected


def test_find_and_replace_shows_only_the_lines_that_changed():
    old, new = replaced_page(30_000)
    changed = changed_lines(old, new)
    assert (len(changed), any("nas" in line for line in changed)) == (40_000, False)


def test_ten_times_the_lines_take_at_most_fifteen_times_the_steps():
    def steps(lines):
        CountedLine.lookups = 0
        changed_lines(*([*map(CountedLine, side)] for side in replaced_page(lines)))
        return CountedLine.lookups

    assert steps(20_000) < 15 * steps(2_000)


def test_edits_far_apart_among_repeated_lines_stay_small():
    old = [f"line {number % 150}" for number in range(30_000)]
    new = [*old[:5], "first", *old[5:-5], "second", *old[-4:]]
    assert changed_lines(old, new) == ["+first", f"-{old[-5]}", "+second"]


@pytest.mark.parametrize("kinds", [2, 20, 150, 5_000])
def test_a_diff_that_is_too_costly_for_difflib_is_still_right(kinds):
    choose = random.Random(kinds)
    for _ in range(10):
        old = [str(choose.randrange(kinds)) for _ in range(3_000)]
        new = [line if choose.random() < 0.7 else str(choose.randrange(kinds)) for line in old]
        new = new[choose.randrange(50) :] + new[: choose.randrange(50)]
        before, after = ("".join(f"{line}\n" for line in side) for side in (old, new))
        assert text_before_patch(unified_diff(before, after), after) == before
        for start, new_start, size in BoundedMatcher(old, new, autojunk=False).get_matching_blocks():
            assert old[start : start + size] == new[new_start : new_start + size]
