"""SQL that executions, approvals and provisions share. `x` is the row, and `r` its target."""

from uuid import UUID

from functions.execution.models.requests import RequestFilter
from shared.db import Db
from shared.domain.rights import Actor
from shared.store import resolve

TARGET = "r.slug AS target, r.space_id"
VISIBLE = "in_scope(%(scope)s, 'resource', r.space_id) AND (%(me)s::uuid IS NULL OR x.agent_id = %(me)s)"
FILTERS = """(%(space)s::uuid IS NULL OR r.space_id = %(space)s)
             AND (%(target)s::uuid IS NULL OR %(target)s IN (r.id, r.merged_into))
             AND (%(agent)s::uuid IS NULL OR x.agent_id = %(agent)s)"""

APPROVAL_EXPIRED = "x.status = 'awaiting_approval' AND approval_status(a.status, a.expires_at) = 'expired'"
STATUS = f"CASE WHEN {APPROVAL_EXPIRED} THEN 'cancelled' ELSE x.status END"
ERROR = f"CASE WHEN {APPROVAL_EXPIRED} THEN 'Its approval expired before the owner decided.' ELSE x.error END"


def filter_values(db: Db, actor: Actor, args: RequestFilter) -> dict[str, UUID | None]:
    space = resolve.space_id(db, args.space)
    return {
        "me": actor.id,
        "space": space,
        "target": resolve.resource_id(db, args.target, space) if args.target else None,
        "agent": resolve.agent_id(db, args.agent) if args.agent and not actor.is_agent else None,
    }


def lock_row(db: Db, table: str, row_id: UUID) -> None:
    """Lock a row in a separate statement, so that the next one sees all that the last holder committed."""
    db.execute(f"SELECT FROM {table} WHERE id = %(id)s FOR NO KEY UPDATE", id=row_id)
