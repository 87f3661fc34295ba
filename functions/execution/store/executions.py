from datetime import datetime
from uuid import UUID

from functions.execution.models.executions import Execution, ListExecutions
from functions.execution.models.values import UNFINISHED
from functions.execution.store import requests
from functions.execution.store.requests import APPROVAL_EXPIRED, ERROR, FILTERS, STATUS, TARGET, VISIBLE
from shared.db import Db
from shared.domain.models import Listing
from shared.domain.rights import Actor
from shared.store.rows import upsert

# Of two columns with one name, the later one is read.
_ALL = f"""SELECT x.*, {TARGET}, {STATUS} AS status, {ERROR} AS error,
                  CASE WHEN {APPROVAL_EXPIRED} THEN a.expires_at ELSE x.finished_at END AS finished_at
           FROM executions x JOIN resources r ON r.id = x.resource_id
           LEFT JOIN approvals a ON a.id = x.approval_id"""


def get(db: Db, actor: Actor, execution_id: UUID) -> Execution:
    return db.get(Execution, execution_id, f"{_ALL} WHERE x.id = %(id)s AND {VISIBLE}", me=actor.id)


def lock(db: Db, execution_id: UUID) -> Execution | None:
    """Lock and return an execution, whatever the scope. Return None if it was purged with its resource."""
    requests.lock_row(db, "executions", execution_id)
    return db.first(Execution, f"{_ALL} WHERE x.id = %(id)s", id=execution_id)


def lock_held(db: Db) -> list[Execution]:
    return db.all(Execution, f"{_ALL} WHERE x.held ORDER BY x.queued_at FOR NO KEY UPDATE OF x")


def lock_queued_under_grant(db: Db, grant_id: UUID) -> list[Execution]:
    sql = f"{_ALL} WHERE x.grant_id = %(id)s AND x.status = 'queued' FOR NO KEY UPDATE OF x"
    return db.all(Execution, sql, id=grant_id)


def list_unfinished(db: Db) -> list[Execution]:
    return db.all(Execution, f"{_ALL} WHERE {STATUS} = ANY(%(statuses)s)", statuses=list(UNFINISHED))


def listing(db: Db, actor: Actor, args: ListExecutions) -> Listing[Execution]:
    sql = f"""{_ALL} WHERE {VISIBLE} AND {FILTERS}
              AND (%(status)s::text IS NULL OR {STATUS} = %(status)s)
              AND (%(risk)s::text IS NULL OR x.risk = %(risk)s)
              AND (%(provision_id)s::uuid IS NULL OR x.provision_id = %(provision_id)s)
              AND (%(grant_id)s::uuid IS NULL OR x.grant_id = %(grant_id)s)"""
    values = args.model_dump(include={"status", "risk", "provision_id", "grant_id"})
    values |= requests.filter_values(db, actor, args)
    return db.listing(Execution, sql, "x.created_at DESC, x.id", args, **values)


def list_batch(db: Db, actor: Actor, batch_id: UUID) -> list[Execution]:
    sql = f"{_ALL} WHERE x.batch_id = %(id)s AND {VISIBLE} ORDER BY r.slug"
    return db.all(Execution, sql, id=batch_id, me=actor.id)


def list_attempts(
    db: Db, actor: Actor, resource_ids: list[UUID], span: tuple[datetime, datetime | None]
) -> list[Execution]:
    sql = f"""{_ALL} WHERE {VISIBLE} AND (x.resource_id = ANY(%(ids)s) OR x.watched && %(ids)s)
              AND x.risk <> 'read_only' AND x.created_at <= coalesce(%(until)s::timestamptz, 'infinity')
              AND (x.created_at >= %(since)s OR x.started_at >= %(since)s
                   OR %(until)s::timestamptz IS NULL AND {STATUS} IN ('awaiting_approval', 'queued', 'running'))
              ORDER BY x.created_at DESC LIMIT 20"""
    return db.all(Execution, sql, me=actor.id, ids=resource_ids, since=span[0], until=span[1])


def put(db: Db, execution: Execution) -> None:
    upsert(db, "executions", execution)


def is_cancel_requested(db: Db, execution_id: UUID) -> bool:
    return db.value("SELECT cancel_requested FROM executions WHERE id = %(id)s", id=execution_id) is not False


def restart_counts(db: Db, digest: str, since: datetime) -> list[int]:
    """Count how often each restart command has run, or is about to, on the machine with this target digest."""
    return db.column(
        """SELECT count(*) FROM executions
           WHERE target_digest = %(digest)s AND risk = 'reversible_low' AND provision_id IS NULL
             AND created_at > %(since)s AND (status = 'queued' OR started_at IS NOT NULL)
           GROUP BY command""",
        digest=digest,
        since=since,
    )
