"""A connector's code, access token and refresh token. Each hangs on an agent's token, and ends with it."""

import base64
import hashlib
import re
import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from functions.agents.oauth import store
from functions.agents.oauth.store import Grant
from shared import rates
from shared.db import Db, transaction
from shared.domain.rights import Actor
from shared.errors import Invalid, Unauthorized
from shared.store import tokens

_ACCESS_LIFE = timedelta(hours=1)
_IDLE_LIFE = timedelta(days=90)
# The shape of an agent's token, so that it is masked wherever one is.
_SECRET = re.compile(r"void_([0-9a-f]{32})_[A-Za-z0-9_-]{43}")


def issue_code(db: Db, token_id: UUID, client_id: str, redirect_uri: str, code_challenge: str) -> str:
    code = _new_secret(token_id)
    store.add_grant(db, token_id, _hash(client_id), redirect_uri, code_challenge, _hash(code))
    return code


def exchange_code(form: Mapping[str, str]) -> dict[str, Any]:
    code, verifier = form.get("code", ""), form.get("code_verifier", "")
    with transaction() as db:
        grant = _lock_grant(db, code, form)
        if (
            grant.code_hash != _hash(code)
            or form.get("redirect_uri", grant.redirect_uri) != grant.redirect_uri
        ):
            raise _invalid_grant()
        if base64.urlsafe_b64encode(_hash(verifier)).decode().rstrip("=") != grant.code_challenge:
            raise _invalid_grant()
        if grant.refresh_hash is None:
            return _issue_tokens(db, grant, replacing=None)
        # A second use means that someone else has had the code, and nobody can say who came first.
        store.revoke_grant(db, grant.token_id)
    raise _invalid_grant()


def refresh_tokens(form: Mapping[str, str]) -> dict[str, Any]:
    """Replace both tokens. The refresh token just replaced works for another minute, in case a reply was lost."""
    sent = _hash(form.get("refresh_token", ""))
    with transaction() as db:
        grant = _lock_grant(db, form.get("refresh_token", ""), form)
        if sent not in (grant.refresh_hash, grant.previous_refresh_hash):
            raise _invalid_grant()
        if sent == grant.refresh_hash or grant.was_just_refreshed:
            return _issue_tokens(db, grant, replacing=sent)
        store.revoke_grant(db, grant.token_id)
    raise _invalid_grant()


def authenticate(authorization: str | None) -> Actor:
    """Return the agent of an access token, and count its request. No other token opens the connector."""
    scheme, _, token = (authorization or "").strip().partition(" ")
    if scheme.lower() != "bearer" or not (parts := _SECRET.fullmatch(token)):
        raise Unauthorized(
            "This address takes only an OAuth access token. An agent's own token works at /mcp."
        )
    token_id = UUID(parts[1])
    with transaction() as db:
        row = store.has_access_token(db, token_id, _hash(token)) and tokens.find_valid_token(db, token_id)
        if not row:
            raise Unauthorized("The token is unknown, expired or revoked.")
        if row["is_last_use_stale"]:
            tokens.mark_used(db, token_id)
    rates.count_request(agent := tokens.to_actor(row))
    return agent


def _lock_grant(db: Db, secret: str, form: Mapping[str, str]) -> Grant:
    parts = _SECRET.fullmatch(secret)
    grant = store.lock_grant(db, UUID(parts[1])) if parts else None
    if grant is None or grant.client_hash != _hash(form.get("client_id", "")):
        raise _invalid_grant()
    if not tokens.find_valid_token(db, grant.token_id):
        raise _invalid_grant()
    return grant


def _issue_tokens(db: Db, grant: Grant, replacing: bytes | None) -> dict[str, Any]:
    access, refresh = _new_secret(grant.token_id), _new_secret(grant.token_id)
    store.set_tokens(db, grant.token_id, _hash(access), _ACCESS_LIFE, _hash(refresh), replacing)
    store.extend_grant(db, grant.token_id, _IDLE_LIFE)
    seconds = int(_ACCESS_LIFE.total_seconds())
    return {"token_type": "Bearer", "access_token": access, "expires_in": seconds, "refresh_token": refresh}


def _new_secret(token_id: UUID) -> str:
    return f"void_{token_id.hex}_{secrets.token_urlsafe(32)}"


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _invalid_grant() -> Invalid:
    return Invalid("The code or token is unknown, expired or revoked. Connect again.", code="invalid_grant")
