from uuid import UUID

from functions.agents.models import Agent, Token
from shared.db import Db, conflict_on_duplicate, lock_clause
from shared.domain.models import Listing, Paging
from shared.store.rows import insert, upsert

_LIVE = """
    SELECT *, (SELECT max(last_used_at) FROM agent_tokens WHERE agent_id = agents.id AND NOT lent)
               AS last_seen_at,
           (SELECT count(*) FROM pending_changes WHERE agent_id = agents.id AND status = 'pending')
               AS pending_changes
    FROM agents WHERE deleted_at IS NULL"""
_TOKENS = """SELECT id, agent_id, name, expires_at, revoked_at, last_used_at, created_at, updated_at
             FROM agent_tokens WHERE agent_id = %(agent)s AND NOT lent"""


def get(db: Db, agent_id: UUID, *, lock: bool = False) -> Agent:
    return db.get(Agent, agent_id, f"{_LIVE} AND id = %(id)s{lock_clause(lock)}")


def listing(db: Db, paging: Paging, space: UUID | None) -> Listing[Agent]:
    sql = f"{_LIVE} AND (%(space)s::text IS NULL OR scopes -> 'spaces' = 'null' OR scopes -> 'spaces' ? %(space)s)"
    return db.listing(Agent, sql, "lower(name), id", paging, space=space and str(space))


def put(db: Db, agent: Agent) -> None:
    with conflict_on_duplicate("agents_slug", f"There is already an agent with the slug “{agent.slug}”."):
        upsert(db, "agents", agent)


def draft_counts(db: Db, agent_id: UUID) -> dict[str, int]:
    sql = "SELECT status, count(*) FROM pending_changes WHERE agent_id = %(id)s GROUP BY status"
    return {row["status"]: row["count"] for row in db.rows(sql, id=agent_id)}


def count_direct_changes(db: Db, agent_id: UUID) -> int:
    """Count the agent's changes that no draft came before. Asking for a command or a secret is not one."""
    sql = """SELECT count(*) FROM (
                 SELECT DISTINCT change_id FROM audit_log
                 WHERE actor_id = %(id)s AND approved_by IS NULL AND action <> 'propose' AND entity_type NOT IN
                       ('approval', 'execution', 'file_edit', 'provision', 'secret_request', 'snapshot')
             ) AS changes"""
    return int(db.value(sql, id=agent_id))


def list_tokens(db: Db, agent_id: UUID, paging: Paging) -> Listing[Token]:
    return db.listing(Token, _TOKENS, "created_at DESC", paging, agent=agent_id)


def lock_token(db: Db, agent_id: UUID, token_id: UUID) -> Token:
    return db.get(Token, token_id, f"{_TOKENS} AND id = %(id)s{lock_clause(True)}", agent=agent_id)


def add_token(db: Db, token: Token, hashed: str) -> None:
    insert(db, "agent_tokens", token, hash=hashed)


def revoke_token(db: Db, token: Token) -> None:
    sql = "UPDATE agent_tokens SET revoked_at = %(at)s, updated_at = %(at)s WHERE id = %(id)s"
    db.execute(sql, id=token.id, at=token.revoked_at)
