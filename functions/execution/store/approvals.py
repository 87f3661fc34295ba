from uuid import UUID

from functions.execution.models.approvals import Approval, ListApprovals
from functions.execution.store import requests
from functions.execution.store.requests import FILTERS, TARGET, VISIBLE
from shared.db import Db
from shared.domain.models import Listing
from shared.domain.rights import Actor
from shared.store.rows import upsert

_STATUS = "approval_status(x.status, x.expires_at)"
_ALL = f"SELECT x.*, {TARGET}, {_STATUS} AS status FROM approvals x JOIN resources r ON r.id = x.resource_id"


def get(db: Db, actor: Actor, approval_id: UUID) -> Approval:
    """Read an approval. Whoever changes it locks its execution or provision, or, for an edit, the approval itself."""
    return db.get(Approval, approval_id, f"{_ALL} WHERE x.id = %(id)s AND {VISIBLE}", me=actor.id)


def find(db: Db, approval_id: UUID | None) -> Approval | None:
    """Read an approval, whatever the scope."""
    return db.first(Approval, f"{_ALL} WHERE x.id = %(id)s", id=approval_id)


def listing(db: Db, actor: Actor, args: ListApprovals) -> Listing[Approval]:
    sql = f"{_ALL} WHERE {VISIBLE} AND {FILTERS} AND (%(status)s::text IS NULL OR {_STATUS} = %(status)s)"
    values = requests.filter_values(db, actor, args)
    return db.listing(Approval, sql, "x.created_at DESC, x.id", args, status=args.status, **values)


def list_pending(db: Db) -> list[Approval]:
    return db.all(Approval, f"{_ALL} WHERE {_STATUS} = 'pending'")


def count_pending(db: Db, agent_id: UUID) -> int:
    sql = (
        "SELECT count(*) FROM approvals WHERE agent_id = %(id)s AND status = 'pending' AND expires_at > now()"
    )
    return int(db.value(sql, id=agent_id))


def put(db: Db, approval: Approval) -> None:
    upsert(db, "approvals", approval)
