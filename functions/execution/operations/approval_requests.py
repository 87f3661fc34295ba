"""Opens and closes approvals. The owner's decisions are in `approvals`."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from functions.execution.models.approvals import Approval
from functions.execution.models.requests import Request
from functions.execution.models.values import ApprovalStatus
from functions.execution.output import shorten_middle
from functions.execution.store import approvals as store
from functions.execution.store import policy
from functions.monitoring.operations import notify
from shared import audit
from shared.context import Context
from shared.errors import TooManyRequests

_MAX_PENDING = 200
_DIFF_IN_MESSAGE = 600


def check_pending_limit(ctx: Context) -> None:
    if ctx.actor.id and store.count_pending(ctx.db, ctx.actor.id) >= _MAX_PENDING:
        raise TooManyRequests(f"{_MAX_PENDING} of your requests already wait for the owner. Cancel some.")


def open_approval(ctx: Context, request: Request, approval_id: UUID, **fields: Any) -> None:
    """Put a stored request into the inbox, and notify the owner."""
    expires_at = ctx.now + timedelta(seconds=policy.get_with_shared_lock(ctx.db).approval_ttl_s)
    fields |= (
        ctx.new_entity_fields() | request.shared_fields() | {"id": approval_id, "expires_at": expires_at}
    )
    approval = Approval(**fields)
    store.put(ctx.db, approval)
    audit.record(ctx, None, approval, "ask")
    diff = approval.diff and shorten_middle(approval.diff, _DIFF_IN_MESSAGE).rstrip("\n")
    body = "\n\n".join(
        filter(None, [approval.purpose, diff, "\n".join(approval.commands), approval.reasons[0]])
    )
    opening = f"{approval.requested_by} asks" if approval.agent_id else "Approve your request"
    notify.queue_announcement(ctx, f"{opening}: {approval.title}", body, "warning", "/inbox")


def close_approval(
    ctx: Context, before: Approval, status: ApprovalStatus, note: str | None = None
) -> Approval:
    after = before.with_changes(status=status, note=note, decided_at=ctx.now, updated_at=ctx.now)
    store.put(ctx.db, after)
    audit.record(ctx, before, after, {"approved": "approve", "rejected": "reject"}.get(status, "withdraw"))
    return after


def withdraw_approval(ctx: Context, approval_id: UUID | None) -> None:
    if approval_id and (approval := store.get(ctx.db, ctx.actor, approval_id)).status == "pending":
        close_approval(ctx, approval, "withdrawn")
