from datetime import timedelta
from uuid import UUID

from pydantic import BaseModel

from shared.db import Db


class Grant(BaseModel):
    token_id: UUID
    client_hash: bytes
    redirect_uri: str
    code_challenge: str
    code_hash: bytes
    refresh_hash: bytes | None
    """Null until the code has been used."""
    previous_refresh_hash: bytes | None
    was_just_refreshed: bool


def add_grant(
    db: Db, token_id: UUID, client_hash: bytes, redirect_uri: str, challenge: str, code_hash: bytes
) -> None:
    sql = """INSERT INTO oauth_grants (token_id, client_hash, redirect_uri, code_challenge, code_hash)
             VALUES (%(id)s, %(client)s, %(uri)s, %(challenge)s, %(code)s)"""
    db.execute(sql, id=token_id, client=client_hash, uri=redirect_uri, challenge=challenge, code=code_hash)


def lock_grant(db: Db, token_id: UUID) -> Grant | None:
    sql = """SELECT *, coalesce(refreshed_at > now() - interval '1 minute', false) AS was_just_refreshed
             FROM oauth_grants WHERE token_id = %(id)s FOR UPDATE"""
    return db.first(Grant, sql, id=token_id)


def set_tokens(
    db: Db, token_id: UUID, access: bytes, life: timedelta, refresh: bytes, previous: bytes | None
) -> None:
    """Store new hashes. A repeat with the previous token does not lengthen that token's minute."""
    sql = """UPDATE oauth_grants
             SET access_hash = %(access)s, access_expires_at = now() + %(life)s, refresh_hash = %(refresh)s,
                 previous_refresh_hash = %(previous)s,
                 refreshed_at = CASE WHEN previous_refresh_hash = %(previous)s THEN refreshed_at ELSE now() END
             WHERE token_id = %(id)s"""
    db.execute(sql, id=token_id, access=access, life=life, refresh=refresh, previous=previous)


def has_access_token(db: Db, token_id: UUID, access: bytes) -> bool:
    sql = """SELECT true FROM oauth_grants
             WHERE token_id = %(id)s AND access_hash = %(access)s AND access_expires_at > now()"""
    return bool(db.value(sql, id=token_id, access=access))


def extend_grant(db: Db, token_id: UUID, life: timedelta) -> None:
    db.execute(
        "UPDATE agent_tokens SET expires_at = now() + %(life)s WHERE id = %(id)s", id=token_id, life=life
    )


def revoke_grant(db: Db, token_id: UUID) -> None:
    db.execute(
        "UPDATE agent_tokens SET revoked_at = now(), updated_at = now() WHERE id = %(id)s", id=token_id
    )
