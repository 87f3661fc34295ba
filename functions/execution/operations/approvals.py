"""The owner's decisions. Each is one transaction with what it releases and with its audit entries."""

from uuid import UUID

from functions.execution.models.approvals import Approval, Approve, DecideApproval, ListApprovals
from functions.execution.models.executions import Execution
from functions.execution.models.jobs import EditJob
from functions.execution.models.requests import ByIdWithWait
from functions.execution.operations import (
    approval_requests,
    edit_jobs,
    evaluation,
    executions,
    grants,
    provision_steps,
)
from functions.execution.plans.models import Provision
from functions.execution.store import approvals as store
from functions.execution.store import executions as execution_store
from functions.execution.store import policy, requests
from functions.execution.store import provisions as provision_store
from shared.context import Context
from shared.domain.models import Listing
from shared.errors import Conflict
from shared.operation import command, query


@query("approvals.list")
def list_approvals(ctx: Context, args: ListApprovals) -> Listing[Approval]:
    """List approvals, newest first. An agent sees its own. Only pending ones show their blast radius here."""
    found = store.listing(ctx.db, ctx.actor, args)
    items = [_with_blast_radius(ctx, each) if each.status == "pending" else each for each in found.items]
    return Listing(items=[_as_seen(ctx, each) for each in items], total=found.total)


@query("approvals.get")
def get_approval(ctx: Context, args: ByIdWithWait) -> Approval:
    """Read an approval, with its commands, reasons and blast radius."""
    return _with_blast_radius(ctx, _as_seen(ctx, store.get(ctx.db, ctx.actor, args.id)))


@command("approvals.approve", owner_only=True)
def approve_request(ctx: Context, args: Approve) -> Approval:
    """Let it run, once. A conflict if it is decided or expired, or if its target now leads elsewhere."""
    if args.grant:
        policy.lock(ctx.db)
    approval, subject = _lock_pending_approval(ctx, args.id)
    try:
        evaluation.revalidate_request(ctx, approval)
    except Conflict as stale:
        raise Conflict(f"{stale.message} Reject it, and have it asked for again.", code=stale.code) from None
    approval = approval_requests.close_approval(ctx, approval, "approved", args.note)
    if args.grant:
        grants.create_grant(ctx, approval, args.grant)
    if isinstance(subject, Execution):
        executions.enqueue_execution(ctx, subject, subject)
    elif isinstance(subject, EditJob):
        edit_jobs.queue_edit(ctx, subject)
    else:
        provision_steps.start_provision(ctx, subject)
    return _with_blast_radius(ctx, approval)


@command("approvals.reject", owner_only=True)
def reject_request(ctx: Context, args: DecideApproval) -> Approval:
    """Refuse it. Whoever asked is told the note."""
    approval, subject = _lock_pending_approval(ctx, args.id)
    error = f"The owner rejected it. {args.note or ''}".strip()
    if isinstance(subject, Execution):
        executions.end_execution(ctx, subject, "denied", error=error)
    elif isinstance(subject, EditJob):
        edit_jobs.queue_edit(ctx, subject)
    else:
        provision_steps.save_provision(ctx, subject, subject.with_changes(status="denied", error=error))
    return _with_blast_radius(ctx, approval_requests.close_approval(ctx, approval, "rejected", args.note))


def _lock_pending_approval(
    ctx: Context, approval_id: UUID
) -> tuple[Approval, Execution | Provision | EditJob]:
    approval = store.get(ctx.db, ctx.actor, approval_id)
    subject: Execution | Provision | EditJob | None = None
    if approval.execution_id:
        subject = execution_store.lock(ctx.db, approval.execution_id)
    elif approval.provision_id:
        subject = provision_store.lock(ctx.db, approval.provision_id)
    elif approval.edit_id:
        requests.lock_row(ctx.db, "approvals", approval_id)
        subject = EditJob(kind="edit", id=approval.edit_id)
    if (approval := store.get(ctx.db, ctx.actor, approval_id)).status == "expired":
        raise Conflict("This approval has expired. Have it asked for again.", code="expired")
    if approval.status != "pending" or subject is None:
        raise Conflict(f"This approval is already {approval.status}.", code="already_decided")
    return approval, subject


def _as_seen(ctx: Context, approval: Approval) -> Approval:
    """Leave out the diff for an agent, which may not be allowed to read the file."""
    return approval.with_changes(diff=None) if ctx.actor.is_agent else approval


def _with_blast_radius(ctx: Context, approval: Approval) -> Approval:
    return approval.with_changes(
        blast_radius=evaluation.visible_blast_radius(ctx, approval.resource_id, approval.touches)
    )
