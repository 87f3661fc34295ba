"""Decides which pushes count, in which order they were made, and whether a commit's CI has passed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from functions.execution.webhooks.models import (
    Push,
    ReceivedPush,
    Webhook,
    short_branch_name,
    short_repository_name,
)

CheckState = Literal["passed", "skipped", "pending", "failed"]

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class CiCheck:
    name: str
    state: CheckState


@dataclass(frozen=True)
class CiVerdict:
    state: Literal["passed", "pending", "failed"]
    reason: str


def reason_to_ignore(hook: Webhook, push: Push) -> str | None:
    if not hook.enabled:
        return "The hook is turned off."
    if push.repository.full_name.lower() != short_repository_name(hook.repository).lower():
        return f"Only the repository {hook.repository} is deployed."
    if push.ref != f"refs/heads/{short_branch_name(hook.branch)}":
        return f"Only the branch {hook.branch} is deployed."
    if not push.after.strip("0"):
        return "The branch was deleted."
    return None


def find_repeated(push: Push, history: Sequence[ReceivedPush]) -> ReceivedPush | None:
    """Return the push that this delivery repeats. `history` has the branch's pushes, newest first.

    A forced push back to an earlier commit repeats nothing. The delivery's id is no help here: it is not signed, and
    Gitea gives a redelivery a new one.
    """
    for known in history:
        is_same = (known.before, known.pushed_at) == (push.before, push.pushed_at)
        if known.after == push.after and (is_same or known is history[0] or not _follows(push, history[0])):
            return known
    return None


def is_outdated(push: Push, history: Sequence[ReceivedPush]) -> bool:
    """Report whether the branch has moved on since this push, whose delivery was late or had been missed."""
    if not history:
        return False
    is_older = bool(push.pushed_at and history[0].pushed_at and push.pushed_at < history[0].pushed_at)
    was_left = any(push.after == known.before for known in history)
    if _follows(push, history[0]):
        # The time alone could be that of a clock that was set back.
        return is_older and was_left
    return is_older or was_left or any(push.before == known.after for known in history)


def judge_ci(checks: Sequence[CiCheck], required: Sequence[str]) -> CiVerdict:
    """Judge the required checks, or all of them if none is named."""
    counted = [check for check in checks if not required or check.name in required]
    if failed := [check.name for check in counted if check.state == "failed"]:
        return CiVerdict("failed", f"CI failed: {_join(failed)}.")
    if pending := [check.name for check in counted if check.state == "pending"]:
        return CiVerdict("pending", f"CI has not finished: {_join(pending)}.")
    reported = [check.name for check in checks]
    if missing := [name for name in required if name not in reported]:
        others = f" It has reported {_join(reported)}." if reported else ""
        return CiVerdict("pending", f"CI has not reported {_join(missing)}.{others}")
    passed = [check.name for check in counted if check.state == "passed"]
    # A job is also skipped when one that it needs has failed.
    if skipped := [name for name in required if name not in passed]:
        return CiVerdict("failed", f"CI skipped {_join(skipped)}.")
    if not passed:
        return CiVerdict(
            "pending", "CI skipped every check." if checks else "No CI has reported on the commit."
        )
    return CiVerdict("passed", f"CI passed: {_join(passed)}.")


def _follows(push: Push, latest: ReceivedPush) -> bool:
    if push.pushed_at and latest.pushed_at and push.pushed_at > latest.pushed_at:
        return True
    return push.before == latest.after


def _join(names: Sequence[str]) -> str:
    unique = sorted(set(names))
    more = f" and {len(unique) - _NAMES_SHOWN} more" if len(unique) > _NAMES_SHOWN else ""
    return ", ".join(f"“{name[:200]}”" for name in unique[:_NAMES_SHOWN]) + more
