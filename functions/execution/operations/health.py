"""Verifies that a change left its target healthy."""

from datetime import datetime
from uuid import UUID

from functions.execution.models.executions import Execution
from functions.execution.models.jobs import FollowUpJob
from functions.execution.models.values import Health
from functions.execution.operations import executions
from functions.execution.store import executions as store
from functions.execution.store import gate_facts
from functions.monitoring.operations import checks
from shared import queue
from shared.context import Context

_WORST_FIRST: tuple[Health, ...] = ("stopped", "down", "unknown", "running")
_WAITS_S = (1, 2, 4, 8, 15, 30)
"""The wait before each verification. A service gets a minute in all to come back."""
_PROBE_AGAIN_FROM = 2
"""Probing every time would count a slow start as several failures, and raise an alert."""


def worst_health(ctx: Context, resource_ids: list[UUID], since: datetime | None = None) -> Health | None:
    """Return the worst of the resources' last check results, or None if they have no check.

    Results from before `since` count as unknown.
    """
    found: list[Health] = [
        reading.health if not since or (reading.at and reading.at >= since) else "unknown"
        for reading in gate_facts.last_check_results(ctx.db, resource_ids)
    ]
    return min(found, key=_WORST_FIRST.index, default=None)


def start_verification(ctx: Context, execution: Execution) -> None:
    _run_watched_checks(ctx, execution)
    _schedule_verification(ctx, execution, 0)


def verify_health(ctx: Context, execution_id: UUID, number: int) -> None:
    before = store.lock(ctx.db, execution_id)
    if before is None or not before.verifying:
        return
    now = worst_health(ctx, before.watched, before.finished_at)
    if now in ("running", None) or number + 1 >= len(_WAITS_S):
        after = before.with_changes(
            verifying=False, health_after=now, recovered=_has_recovered(before.health_before, now)
        )
        executions.save_execution(ctx, before, after, "verified")
        return
    if number >= _PROBE_AGAIN_FROM:
        _run_watched_checks(ctx, before)
    _schedule_verification(ctx, before, number + 1)


def _has_recovered(before: Health | None, after: Health | None) -> bool | None:
    if after in ("down", "stopped"):
        return False
    return True if after == "running" and before in ("down", "stopped") else None


def _run_watched_checks(ctx: Context, execution: Execution) -> None:
    for resource_id in execution.watched:
        checks.make_checks_due(ctx, resource_id)


def _schedule_verification(ctx: Context, execution: Execution, number: int) -> None:
    job = FollowUpJob(kind="health", id=execution.id, look=number)
    queue.send(ctx.db, executions.FOLLOWUP, job, delay_s=_WAITS_S[number])
