from uuid import UUID

from functions.execution.store import requests
from functions.execution.webhooks.models import (
    ReceivedPush,
    Webhook,
    short_branch_name,
    short_repository_name,
)
from shared.db import Db
from shared.store.rows import upsert

# A command that the gate denied, or whose approval expired, may be asked for again. One that was rejected may not.
ALL = f"""SELECT p.*, {requests.STATUS} AS execution_status,
                 p.status IN ('failed', 'cancelled') OR coalesce(
                     x.status = 'denied' AND x.approval_id IS NULL OR {requests.APPROVAL_EXPIRED}, false) AS can_retry
          FROM pushes p LEFT JOIN executions x ON x.id = p.execution_id
          LEFT JOIN approvals a ON a.id = x.approval_id"""


def find(db: Db, push_id: UUID) -> ReceivedPush | None:
    return db.first(ReceivedPush, f"{ALL} WHERE p.id = %(id)s", id=push_id)


def list_for_branch(db: Db, hook: Webhook) -> list[ReceivedPush]:
    """List the pushes to the branch that the hook now follows, newest first."""
    return db.all(
        ReceivedPush,
        f"""{ALL} WHERE p.webhook_id = %(id)s AND p.repository = lower(%(repository)s) AND p.ref = %(ref)s
            ORDER BY p.created_at DESC""",
        id=hook.id,
        repository=short_repository_name(hook.repository),
        ref=f"refs/heads/{short_branch_name(hook.branch)}",
    )


def list_unfinished(db: Db, hook_id: UUID | None = None) -> list[ReceivedPush]:
    """List the pushes that wait, or whose command has not ended, of one hook or of all."""
    return db.all(
        ReceivedPush,
        f"""{ALL} WHERE (%(id)s::uuid IS NULL OR p.webhook_id = %(id)s)
            AND (p.status IN ('waiting_for_ci', 'waiting_for_earlier')
                 OR {requests.STATUS} IN ('awaiting_approval', 'queued', 'running'))""",
        id=hook_id,
    )


def put(db: Db, push: ReceivedPush) -> None:
    upsert(db, "pushes", push, without=("execution_status", "can_retry"))
