"""Ends the commands that a restored backup shows as unfinished, since nobody knows what happened to them."""

from datetime import datetime

from functions.execution.models.policy import SetPolicy
from functions.execution.operations import deploys, executions, grants, policy, provision_steps
from functions.execution.operations.lifecycle import UNKNOWN_OUTCOME
from functions.execution.store import approvals, provisions
from functions.execution.store import executions as store
from functions.execution.store import grants as grant_store
from shared import audit
from shared.context import Context

_CAUSE = "Void was restored from a backup that was taken before this ended."


def pause_and_end_unfinished(ctx: Context, taken_at: datetime) -> tuple[int, int]:
    """Pause execution. Return how many executions were interrupted, and how many approvals expired."""
    policy.set_policy(ctx, SetPolicy(paused=True))
    # The owner may have ended a grant after the backup was taken.
    for grant in grant_store.list_active(ctx.db):
        grants.close_grant(ctx, grant)
    # A later commit may have been deployed since.
    deploys.cancel_waiting(ctx, None, _CAUSE)
    unfinished, undecided = store.list_unfinished(ctx.db), approvals.list_pending(ctx.db)
    for plan in provisions.list_unfinished(ctx.db):
        # Not `failed`, which could be resumed: later steps may have run too.
        provision_steps.save_provision(
            ctx, plan, plan.with_changes(status="cancelled", error=f"{_CAUSE} {UNKNOWN_OUTCOME}")
        )
    for execution in unfinished:
        executions.end_execution(ctx, execution, "interrupted", error=f"{_CAUSE} {UNKNOWN_OUTCOME}")
    for before in undecided:
        after = before.with_changes(
            expires_at=min(taken_at, before.expires_at), note=_CAUSE, updated_at=ctx.now
        )
        approvals.put(ctx.db, after)
        audit.record(ctx, before, after, "expire")
    return len(unfinished), len(undecided)
