"""Takes a push to its command: past its CI, and after the deploy before it. Callers hold the hook's lock."""

from datetime import timedelta
from typing import Any

from functions.execution.operations import approval_requests, executions
from functions.execution.store import executions as execution_store
from functions.execution.store import pushes, requests, webhooks
from functions.execution.webhooks.models import PushJob, PushStatus, ReceivedPush, Webhook
from functions.execution.webhooks.rules import CiVerdict
from functions.monitoring.operations import notify
from shared import alarms
from shared.context import Context
from shared.domain.masking import mask_secrets
from shared.domain.models import strip_unstorable
from shared.errors import Conflict, Invalid, NotFound, TooManyRequests

QUEUE = "waiting_pushes"

_POLL_S = 10
# A look takes three requests, and GitHub allows 60 an hour without a token.
_ANONYMOUS_GITHUB_POLL_S = 200
_STAYS_PASSED = timedelta(seconds=_POLL_S)
"""A quick check can pass before a slower one has even been reported, so one good look is not enough."""


def start_deploy(ctx: Context, hook: Webhook, push: ReceivedPush) -> ReceivedPush:
    """Make this the hook's one push that may still deploy."""
    executions.agent_context(ctx, hook.agent_id, "hook")
    for earlier in pushes.list_unfinished(ctx.db, hook.id):
        _supersede(ctx, earlier, f"A later push, of {push.after[:12]}, took its place.")
    push = push.model_copy(update={"execution_id": None, "ci_passed_at": None, "ci_deadline": None})
    if not hook.wait_for_ci:
        return _submit_in_turn(ctx, hook, push)
    _schedule_look(ctx, push, 0)
    deadline = ctx.now + timedelta(seconds=hook.ci_timeout_s)
    return _save(
        ctx, push, "waiting_for_ci", "Void has not asked for CI's results yet.", ci_deadline=deadline
    )


def advance_push(ctx: Context, job: PushJob, verdict: CiVerdict | None) -> None:
    """Act on a look at a waiting push. `verdict` is what its CI said, if that was asked."""
    requests.lock_row(ctx.db, "webhooks", job.webhook_id)
    push = pushes.find(ctx.db, job.id)
    if not (push and push.is_waiting):
        alarms.cancel(ctx.db, QUEUE, job.id)
        return
    hook = webhooks.get(ctx.db, job.webhook_id)
    if push.status == "waiting_for_earlier":
        _submit_or_report(ctx, hook, push)
    elif verdict:
        _apply_verdict(ctx, hook, push, verdict)


def cancel_waiting(ctx: Context, hook: Webhook | None, reason: str) -> None:
    """Give up the waiting pushes of one hook, or of all."""
    for push in pushes.list_unfinished(ctx.db, hook.id if hook else None):
        if push.is_waiting:
            _save(ctx, push, "cancelled", reason)


def _apply_verdict(ctx: Context, hook: Webhook, push: ReceivedPush, verdict: CiVerdict) -> None:
    assert push.ci_deadline
    if verdict.state == "failed":
        _report_failure(ctx, hook, push, verdict.reason)
    elif ctx.now > push.ci_deadline:
        _report_failure(ctx, hook, push, f"The time limit for CI ran out. {verdict.reason}")
    elif verdict.state == "pending":
        is_anonymous = hook.forge == "github" and not hook.token
        _schedule_look(ctx, push, _ANONYMOUS_GITHUB_POLL_S if is_anonymous else _POLL_S)
        _save(ctx, push, "waiting_for_ci", verdict.reason, ci_passed_at=None)
    elif push.ci_passed_at and ctx.now - push.ci_passed_at >= _STAYS_PASSED:
        _submit_or_report(ctx, hook, push)
    else:
        _schedule_look(ctx, push, _POLL_S)
        reason = f"{verdict.reason} Void looks once more, in case another check begins."
        _save(ctx, push, "waiting_for_ci", reason, ci_passed_at=push.ci_passed_at or ctx.now)


def _supersede(ctx: Context, push: ReceivedPush, reason: str) -> None:
    if push.execution_id:
        execution = execution_store.lock(ctx.db, push.execution_id)
        if not execution or execution.finished or execution.status == "running":
            return
        approval_requests.withdraw_approval(ctx, execution.approval_id)
        executions.end_execution(ctx, execution, "cancelled", error=reason)
    _save(ctx, push, "superseded", reason)


def _submit_in_turn(ctx: Context, hook: Webhook, push: ReceivedPush) -> ReceivedPush:
    # Side by side, the older deploy could be the one that ends last.
    if any(other.execution_id for other in pushes.list_unfinished(ctx.db, hook.id)):
        _schedule_look(ctx, push, _POLL_S)
        return _save(ctx, push, "waiting_for_earlier", "An earlier deploy is still running.")
    after_ci = " Its CI has passed." if push.ci_passed_at else ""
    request = {
        "target": str(hook.resource_id),
        "command": hook.command.replace("{commit}", push.after),
        "purpose": f"Deploy {hook.repository} at {push.after[:12]}, pushed to {hook.branch}.{after_ci}",
        "timeout_s": hook.timeout_s,
    }
    execution = executions.run_command(
        executions.agent_context(ctx, hook.agent_id, "hook"), executions.run_command.parse(request)
    )
    return _save(
        ctx, push, "submitted", execution.error, execution_id=execution.id, execution_status=execution.status
    )


def _submit_or_report(ctx: Context, hook: Webhook, push: ReceivedPush) -> None:
    """Submit a push that has waited. The forge had its answer long ago, so a refusal goes to the owner."""
    try:
        push = _submit_in_turn(ctx, hook, push)
    except (Conflict, Invalid, NotFound, TooManyRequests) as refusal:
        _report_failure(ctx, hook, push, refusal.message)
        return
    if push.execution_status == "denied":
        _report_failure(ctx, hook, push, f"The gate denied the command. {push.reason}")


def _report_failure(ctx: Context, hook: Webhook, push: ReceivedPush, reason: str) -> None:
    push = _save(ctx, push, "failed", reason)
    body = f"{hook.repository} at {push.after[:12]}, pushed to {hook.branch}.\n\n{push.reason}"
    notify.queue_announcement(ctx, f"{hook.name} was not deployed", body, "warning", "/webhooks")


def _schedule_look(ctx: Context, push: ReceivedPush, in_s: int) -> None:
    job = PushJob(id=push.id, webhook_id=push.webhook_id)
    alarms.schedule(ctx.db, QUEUE, push.id, ctx.now + timedelta(seconds=in_s), job, again_s=60)


def _save(
    ctx: Context, push: ReceivedPush, status: PushStatus, reason: str | None, **fields: Any
) -> ReceivedPush:
    reason = reason and mask_secrets(strip_unstorable(reason))
    push = push.model_copy(update={"status": status, "reason": reason, "updated_at": ctx.now, **fields})
    pushes.put(ctx.db, push)
    if not push.is_waiting:
        alarms.cancel(ctx.db, QUEUE, push.id)
    return push
