"""Operations that request a command and read its progress. The worker's side is in `lifecycle`."""

from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from functions.conversations.chat import outcomes
from functions.execution.models.executions import (
    Execution,
    ExecutionDetail,
    GetExecution,
    ListExecutions,
    OutputPart,
    ReadOutput,
    Run,
)
from functions.execution.models.jobs import ExecutionJob, FinishedExecutionJob, FollowUpJob
from functions.execution.models.policy import CommandVerdict, Preflight, PreflightResult
from functions.execution.models.values import Status
from functions.execution.operations import approval_requests, edit_jobs, evaluation
from functions.execution.operations.evaluation import Evaluation
from functions.execution.policy import Classification, classify
from functions.execution.policy.file_reads import classify_file_read
from functions.execution.snapshots import planning as snapshots
from functions.execution.store import executions as store
from functions.execution.store import output, policy
from shared import audit, queue
from shared.context import Context
from shared.domain.masking import ADDRESS_MASK, MASK, is_masked_address, mask_secrets
from shared.domain.models import ById, Listing, one_line
from shared.domain.targets import SshTarget
from shared.errors import Conflict, Invalid
from shared.operation import command, query
from shared.store import tokens

FOLLOWUP = "execution_followup"

_TIMEOUT_S = 300
_ENDLESS_TIMEOUT_S = 30


@query("executions.preflight")
def preflight(ctx: Context, args: Preflight) -> PreflightResult:
    """Say whether a command would run, ask or be denied, and what it could take down. Nothing is stored."""
    resource, target = evaluation.resolve_target(ctx, args.target)
    judged = _evaluate_request(ctx, args, resource.id, target, classify(args.command))
    radius = evaluation.visible_blast_radius(ctx, resource.id, judged.touches)
    return PreflightResult(**vars(judged), runs_as=target.describe(), blast_radius=radius)


@query("executions.verdict", owner_only=True)
def get_verdict(ctx: Context, args: Preflight) -> CommandVerdict:
    """Run a preflight without the blast radius, which takes most of its time."""
    resource, target = evaluation.resolve_target(ctx, args.target)
    return CommandVerdict(**vars(_evaluate_request(ctx, args, resource.id, target, classify(args.command))))


@command("executions.run", gated=True, runs_reads=True)
def run_command(ctx: Context, args: Run) -> ExecutionDetail:
    """Submit a command to the gate, which queues it, asks the owner, or denies it."""
    return submit_command(ctx, args)


def submit_command(
    ctx: Context,
    args: Run,
    batch_id: UUID | None = None,
    file_path: str | None = None,
    *,
    is_update: bool = False,
) -> ExecutionDetail:
    resource, target = evaluation.resolve_target(ctx, args.target)
    found = classify_file_read(file_path) if file_path else classify(args.command)
    if found.risk != "read_only":
        refuse_masked_command(args.command)
        ctx.db.lock(f"restarts {target.digest()}")
    judged = _evaluate_request(ctx, args, resource.id, target, found)
    execution = Execution(
        **evaluation.new_request_fields(ctx, resource, target, args.purpose),
        command=args.command,
        declared_risk=args.declared_risk,
        risk=judged.risk,
        reasons=judged.reasons,
        timeout_s=args.timeout_s or (_ENDLESS_TIMEOUT_S if found.unbounded else _TIMEOUT_S),
        status="queued",
        grant_id=judged.grant_id,
        batch_id=batch_id,
        file_path=file_path,
        is_update=is_update,
    )
    if snapshot_id := snapshots.plan_snapshot(ctx, execution, args.snapshot or False):
        judged = snapshots.with_snapshot_verdict(
            ctx, policy.get_with_shared_lock(ctx.db), judged, snapshot_id
        )
        execution = execution.with_changes(snapshot_id=snapshot_id, reasons=judged.reasons)
    if judged.verdict == "run":
        return _execution_with_output(ctx, enqueue_execution(ctx, None, execution))
    if judged.verdict == "deny":
        return _execution_with_output(
            ctx, save_execution(ctx, None, _as_finished(ctx, execution, "denied", error=judged.reasons[0]))
        )
    approval_requests.check_pending_limit(ctx)
    return _execution_with_output(ctx, request_approval(ctx, None, execution, judged))


@query("executions.list")
def list_executions(ctx: Context, args: ListExecutions) -> Listing[Execution]:
    """List executions, newest first, without their output. An agent sees its own."""
    return store.listing(ctx.db, ctx.actor, args)


@query("executions.get")
def get_execution(ctx: Context, args: GetExecution) -> ExecutionDetail:
    """Read an execution with its output."""
    return _execution_with_output(ctx, store.get(ctx.db, ctx.actor, args.id), args.offset)


@query("executions.output")
def read_output(ctx: Context, args: ReadOutput) -> OutputPart:
    """Read what a command has printed since `offset`, for a live view."""
    found = get_execution(ctx, args)
    return OutputPart(
        output=found.output, next_offset=found.output_length, status=found.status, finished=found.finished
    )


@command("executions.cancel", gated=True, runs_reads=True)
def cancel_execution(ctx: Context, args: ById) -> ExecutionDetail:
    """Withdraw a command that has not begun, or have a running one stopped."""
    before = store.lock(ctx.db, store.get(ctx.db, ctx.actor, args.id).id)
    assert before is not None
    if before.finished:
        raise Conflict(f"This execution has already ended: it is `{before.status}`.", code="finished")
    if before.status == "running" and before.is_update:
        raise Conflict(
            "An update cannot be stopped, since that could leave it half installed.", code="running"
        )
    if before.status == "running":
        return _execution_with_output(
            ctx, save_execution(ctx, before, before.with_changes(cancel_requested=True), "cancel")
        )
    approval_requests.withdraw_approval(ctx, before.approval_id)
    return _execution_with_output(
        ctx, end_execution(ctx, before, "cancelled", error=f"Cancelled by {ctx.actor.name} before it ran.")
    )


def list_recent_attempts(
    ctx: Context, resource_ids: list[UUID], since: datetime, until: datetime | None
) -> list[Execution]:
    """List the latest changes requested on these resources. Without `until`, older unfinished ones count too."""
    return store.list_attempts(ctx.db, ctx.actor, resource_ids, (since, until))


def enqueue_execution(ctx: Context, before: Execution | None, execution: Execution) -> Execution:
    queued = execution.with_changes(status="queued", held=False, queued_at=execution.queued_at or ctx.now)
    queue.send(
        ctx.db,
        edit_jobs.READS if queued.file_path else "execute",
        ExecutionJob(id=queued.id),
        on_dead=FOLLOWUP,
    )
    return save_execution(ctx, before, queued)


def request_approval(
    ctx: Context, before: Execution | None, execution: Execution, judged: Evaluation
) -> Execution:
    approval_id = uuid4()
    waiting = execution.with_changes(
        status="awaiting_approval",
        approval_id=approval_id,
        reasons=judged.reasons,
        queued_at=None,
        grant_id=None,
    )
    waiting = save_execution(ctx, before, waiting)
    approval_requests.open_approval(
        ctx,
        waiting,
        approval_id,
        execution_id=waiting.id,
        title=f"Run on {waiting.target}: {one_line(mask_secrets(waiting.command))[:120]}",
        commands=[*snapshots.snapshot_commands(ctx, waiting.snapshot_id), waiting.command],
        risk=judged.risk,
        reasons=judged.reasons,
        touches=judged.touches,
    )
    return waiting


def end_execution(ctx: Context, before: Execution, status: Status, **fields: Any) -> Execution:
    if before.provision_id:
        queue.send(ctx.db, FOLLOWUP, FollowUpJob(kind="provision", id=before.provision_id))
    return save_execution(ctx, before, _as_finished(ctx, before, status, **fields))


def agent_context(ctx: Context, agent_id: UUID, what: str) -> Context:
    """Return a context with an agent's rights, in which a hook or a skill asks for its command."""
    agent = tokens.agent_as_actor(ctx.db, agent_id)
    if agent is None or not run_command.is_allowed_for(agent):
        raise Conflict(
            f"The {what}'s agent is removed, or has none of `suggest`, `inspect` and `execute`.",
            code="no_agent",
        )
    return ctx.acting_as(agent, ctx.operation)


def save_execution(
    ctx: Context, before: Execution | None, after: Execution, action: str | None = None
) -> Execution:
    """Store and audit an execution. The audit entry's action is its new status, unless one is given."""
    after = after.with_changes(updated_at=ctx.now)
    store.put(ctx.db, after)
    audit.record(ctx, before, after, action or after.status)
    if after.finished and not after.verifying:
        _enqueue_follow_ups(ctx, after)
    return after


def refuse_masked_command(command_line: str) -> None:
    """Refuse a change that was made from masked output, since it would replace a secret with the mask."""
    if MASK in command_line or is_masked_address(command_line):
        raise Invalid(
            f"command: it holds a mask ({MASK} or {ADDRESS_MASK}) and would write that in place of the real "
            "secret. Change only the lines that have no secret."
        )


def _evaluate_request(
    ctx: Context, args: Preflight, resource_id: UUID, target: SshTarget, found: Classification
) -> Evaluation:
    rules, looping = policy.get_with_shared_lock(ctx.db), evaluation.is_in_restart_loop(ctx, target)
    return evaluation.evaluate_command(
        ctx, rules, resource_id, found, args.declared_risk, restart_loop=looping
    )


def _enqueue_follow_ups(ctx: Context, execution: Execution) -> None:
    if execution.agent_id:
        outcomes.resume_waiting_chats(ctx, execution.id)
    if execution.risk != "read_only" and not execution.provision_id:
        queue.send(ctx.db, "learn", FinishedExecutionJob(execution_id=execution.id))
    if execution.is_update and execution.started_at:
        queue.send(ctx.db, "update_outcome", FinishedExecutionJob(execution_id=execution.id))


def _as_finished(ctx: Context, execution: Execution, status: Status, **fields: Any) -> Execution:
    return execution.with_changes(status=status, held=False, finished_at=ctx.now, **fields)


def _execution_with_output(ctx: Context, execution: Execution, offset: int = 0) -> ExecutionDetail:
    text, length = output.read_text(ctx.db, execution, offset)
    return ExecutionDetail(**dict(execution.with_changes(output_length=length)), output=text)
