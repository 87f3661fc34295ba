"""Runs an approved provision step by step. Each command is an execution, so it runs at most once."""

from uuid import UUID

from functions.conversations.chat import outcomes
from functions.execution.models.executions import Execution
from functions.execution.models.jobs import FollowUpJob
from functions.execution.operations import executions, provision_inventory
from functions.execution.plans import rules
from functions.execution.plans.models import Provision, Step
from functions.execution.policy import classify
from functions.execution.store import executions as execution_store
from functions.execution.store import output
from functions.execution.store import provisions as store
from functions.monitoring.operations import notify
from shared import audit, queue
from shared.context import Context
from shared.errors import VoidError

_CHECK_TIMEOUT_S = 60


def start_provision(ctx: Context, plan: Provision) -> Provision:
    return save_provision(ctx, plan, _run_next_step(ctx, plan.with_changes(status="running")))


def retry_failed_step(ctx: Context, before: Provision) -> Provision:
    plan, step = before.with_changes(status="running", error=None, cancel_requested=False), before.step
    if step and step.check:
        return save_provision(
            ctx, before, _run_step_check(ctx, plan.with_step_changes(resumed=True, looks=0, runs=0), step)
        )
    return save_provision(ctx, before, _run_next_step(ctx, plan.with_step_changes(runs=0)))


def advance_provision(ctx: Context, provision_id: UUID) -> None:
    """Take a provision's next step, if one is due. An extra call does no harm."""
    before = store.lock(ctx.db, provision_id)
    if before is None or before.status != "running" or (step := before.step) is None:
        return
    if step.status == "waiting":
        save_provision(ctx, before, _run_step_check(ctx, before, step))
    elif step.execution_id and (ended := execution_store.lock(ctx.db, step.execution_id)) and ended.finished:
        rule = rules.move_after_check if step.status == "checking" else rules.move_after_command
        move = rule(before, step, ended, output.read_text(ctx.db, ended)[0])
        save_provision(ctx, before, _apply_move(ctx, before, step, move))


def save_provision(
    ctx: Context, before: Provision | None, after: Provision, action: str | None = None
) -> Provision:
    after = after.with_changes(updated_at=ctx.now)
    store.put(ctx.db, after)
    audit.record(
        ctx, before, after, action or ("step" if before and before.status == after.status else after.status)
    )
    if after.finished and after.agent_id:
        outcomes.resume_waiting_chats(ctx, after.id)
    return after


def _apply_move(ctx: Context, plan: Provision, step: Step, move: rules.NextMove) -> Provision:
    plan = plan.with_changes(vmid=move.vmid or plan.vmid, notes=[*plan.notes, *filter(None, [move.note])])
    match move.to:
        case "done" | "skip":
            plan = provision_inventory.finish_guest_move(ctx, plan, step, worked=move.to == "done")
            return _run_next_step(ctx, plan.with_step_changes(status="done", error=None))
        case "run":
            return _run_next_step(ctx, plan)
        case "new_id":
            first, *rest = plan.with_step_changes(status="pending").steps
            return _run_next_step(
                ctx,
                plan.with_changes(steps=[first.model_copy(update={"status": "pending"}), *rest], vmid=None),
            )
        case "check":
            return _run_step_check(ctx, plan.with_step_changes(error=move.error), step)
        case "wait":
            job = FollowUpJob(kind="provision", id=plan.id)
            queue.send(ctx.db, executions.FOLLOWUP, job, delay_s=rules.seconds_until_check(step))
            return plan.with_step_changes(status="waiting")
    plan = provision_inventory.finish_guest_move(ctx, plan, step, worked=False).with_step_changes(
        status="failed", error=move.error
    )
    return _fail_provision(ctx, plan, f"{step.title}: {move.error}")


def _run_next_step(ctx: Context, plan: Provision) -> Provision:
    """Run the first step that is not done."""
    if (step := plan.step) is None:
        return _complete_provision(ctx, plan)
    if plan.cancel_requested:
        return plan.with_step_changes(status="pending").with_changes(status="cancelled")
    provision_inventory.start_guest_maintenance(ctx, plan, step)
    started = _enqueue_step_command(ctx, plan, step.title, step.command, step.timeout_s)
    return plan.with_step_changes(
        status="running", execution_id=started, runs=step.runs + 1, looks=0, resumed=False, error=None
    )


def _run_step_check(ctx: Context, plan: Provision, step: Step) -> Provision:
    assert step.check and plan.step
    started = _enqueue_step_command(ctx, plan, f"{step.title} (what happened)", step.check, _CHECK_TIMEOUT_S)
    return plan.with_step_changes(status="checking", execution_id=started, looks=plan.step.looks + 1)


def _enqueue_step_command(ctx: Context, plan: Provision, purpose: str, command: str, timeout_s: int) -> UUID:
    if plan.vmid and plan.steps[0].kind == "next_id":
        command = f"VMID={plan.vmid}; {command}"
    execution = Execution(
        **ctx.new_entity_fields() | plan.shared_fields() | {"purpose": f"{plan.title}: {purpose}"},
        command=command,
        risk=classify(command).risk,
        reasons=["It is a step of a provision that the owner has approved."],
        timeout_s=timeout_s,
        status="queued",
        approval_id=plan.approval_id,
        provision_id=plan.id,
    )
    return executions.enqueue_execution(ctx, None, execution).id


def _complete_provision(ctx: Context, plan: Provision) -> Provision:
    try:
        with ctx.db.savepoint():
            plan = provision_inventory.register_new_guest(ctx, plan)
    except VoidError as error:
        return _fail_provision(
            ctx, plan, f"It is running, but could not be added to the inventory: {error.message}"
        )
    notify.queue_announcement(ctx, f"Done: {plan.title}", "\n".join(plan.notes), "info")
    return plan.with_changes(status="succeeded")


def _fail_provision(ctx: Context, plan: Provision, error: str) -> Provision:
    if plan.cancel_requested:
        return plan.with_changes(status="cancelled", error=error)
    notify.queue_announcement(ctx, f"Failed: {plan.title}", f"{error}\nIt can be resumed.", "warning")
    return plan.with_changes(status="failed", error=error)
