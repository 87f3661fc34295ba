"""Records the start of a command, just before the worker sends it, and how it ended."""

from datetime import timedelta
from uuid import UUID

from functions.execution.models.executions import Execution
from functions.execution.models.policy import Policy
from functions.execution.models.values import Status
from functions.execution.operations import evaluation, executions, health
from functions.execution.policy import classify
from functions.execution.policy.file_reads import classify_file_read
from functions.execution.snapshots.planning import with_snapshot_verdict
from functions.execution.store import executions as store
from functions.execution.store import policy as policy_store
from shared.context import Context
from shared.domain.targets import SshTarget
from shared.errors import Conflict

UNKNOWN_OUTCOME = "It may have run in full, in part or not at all, and Void does not run it again."


def start_execution(ctx: Context, execution_id: UUID) -> tuple[Execution, SshTarget] | None:
    """Mark an execution `running`, if it still may run. Only the caller that gets it back may send the command."""
    policy = policy_store.get_with_shared_lock(ctx.db)
    before = store.lock(ctx.db, execution_id)
    if before is None or before.finished or before.held or before.status == "awaiting_approval":
        return None
    if before.status == "running":
        finish_execution(
            ctx, execution_id, "interrupted", error=f"Void was stopped while it ran. {UNKNOWN_OUTCOME}"
        )
    elif policy.paused:
        executions.save_execution(ctx, before, before.with_changes(held=True), "held")
    elif before.queued_at and has_waited_too_long(ctx.now - before.queued_at, policy):
        executions.end_execution(
            ctx, before, "cancelled", error="It waited too long to be started. Ask for it again."
        )
    else:
        return _start_if_still_allowed(ctx, policy, before)
    return None


def finish_execution(
    ctx: Context,
    execution_id: UUID,
    status: Status,
    *,
    exit_code: int | None = None,
    error: str | None = None,
) -> None:
    before = store.lock(ctx.db, execution_id)
    if before and before.status == "running":
        verifying = before.health_before is not None and (exit_code is not None or status != "failed")
        after = executions.end_execution(
            ctx, before, status, exit_code=exit_code, error=error, verifying=verifying
        )
        if verifying:
            health.start_verification(ctx, after)


def abandon_execution(ctx: Context, execution_id: UUID, cause: str) -> None:
    """End an execution whose job has died."""
    before = store.lock(ctx.db, execution_id)
    if before and before.status == "queued" and not before.held:
        executions.end_execution(ctx, before, "failed", error=f"It could not be started: {cause}")
    else:
        finish_execution(
            ctx, execution_id, "interrupted", error=f"Void lost track of it: {cause} {UNKNOWN_OUTCOME}"
        )


def has_waited_too_long(waited: timedelta, policy: Policy) -> bool:
    return waited > max(timedelta(seconds=policy.approval_ttl_s), timedelta(hours=3))


def _start_if_still_allowed(
    ctx: Context, policy: Policy, before: Execution
) -> tuple[Execution, SshTarget] | None:
    try:
        requester, target = evaluation.revalidate_request(ctx, before)
    except Conflict as stale:
        executions.end_execution(ctx, before, "denied", error=stale.message)
        return None
    classify_text = evaluation.classify_step if before.provision_id else classify
    found = classify_file_read(before.file_path) if before.file_path else classify_text(before.command)
    judged = evaluation.evaluate_command(requester, policy, before.resource_id, found, before.declared_risk)
    judged = with_snapshot_verdict(requester, policy, judged, before.snapshot_id)
    if judged.verdict == "deny":
        executions.end_execution(ctx, before, "denied", error=judged.reasons[0], reasons=judged.reasons)
        return None
    if judged.verdict == "ask" and not before.approval_id:
        executions.request_approval(ctx, before, before, judged)
        return None
    # A provision and an update run their own checks.
    watched = [] if before.risk == "read_only" or before.provision_id or before.is_update else judged.watched
    running = before.with_changes(
        status="running", started_at=ctx.now, watched=watched, health_before=health.worst_health(ctx, watched)
    )
    if not before.approval_id:
        running = running.with_changes(grant_id=judged.grant_id)
    return executions.save_execution(ctx, before, running), target
