from uuid import UUID

from functions.execution.models.approvals import ListGrants, TemporaryGrant
from functions.execution.store import requests
from functions.execution.store.requests import FILTERS, TARGET, VISIBLE
from shared.db import Db
from shared.domain.models import Listing
from shared.domain.rights import Actor
from shared.store.rows import upsert

# Expiry is judged by the reader, so it needs no job and holds to the second.
_STATUS = """CASE WHEN x.ended_at IS NOT NULL THEN 'ended'
                  WHEN x.expires_at <= statement_timestamp() THEN 'expired' ELSE 'active' END"""
_ALL = f"""SELECT x.*, {TARGET}, a.name AS agent_name, {_STATUS} AS status
           FROM grants x JOIN resources r ON r.id = x.resource_id JOIN agents a ON a.id = x.agent_id"""


def get(db: Db, actor: Actor, grant_id: UUID) -> TemporaryGrant:
    """Read a grant. It has no lock of its own: whoever ends it locks the policy."""
    return db.get(TemporaryGrant, grant_id, f"{_ALL} WHERE x.id = %(id)s AND {VISIBLE}", me=actor.id)


def find_active(db: Db, agent_id: UUID, resource_id: UUID) -> TemporaryGrant | None:
    sql = f"{_ALL} WHERE x.agent_id = %(agent)s AND x.resource_id = %(resource)s AND {_STATUS} = 'active'"
    return db.first(TemporaryGrant, sql, agent=agent_id, resource=resource_id)


def list_active(db: Db) -> list[TemporaryGrant]:
    return db.all(TemporaryGrant, f"{_ALL} WHERE {_STATUS} = 'active'")


def listing(db: Db, actor: Actor, args: ListGrants) -> Listing[TemporaryGrant]:
    sql = f"{_ALL} WHERE {VISIBLE} AND {FILTERS} AND (%(status)s::text IS NULL OR {_STATUS} = %(status)s)"
    values = requests.filter_values(db, actor, args)
    order = f"{_STATUS} <> 'active', x.created_at DESC, x.id"
    return db.listing(TemporaryGrant, sql, order, args, status=args.status, **values)


def put(db: Db, grant: TemporaryGrant) -> None:
    upsert(db, "grants", grant)
