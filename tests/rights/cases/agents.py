from unittest.mock import patch

from functions.agents.oauth.clients import Client
from shared.settings import settings
from tests.rights.table import LISTS, OWNER_ONLY, Case


def path(c, w):
    """An agent tries it on itself."""
    return f"/api/agents/{getattr(c, 'agent_id', None) or w.post('/api/agents', name=w.name())['id']}"


def revoke(c, w):
    tokens = f"{path(c, w)}/tokens"
    return c.delete(f"{tokens}/{w.post(tokens)['id']}")


def authorize(c, w):
    client = Client(redirect_uris=["http://localhost/callback"])
    request = {"response_type": "code", "client_id": client.id, "redirect_uri": client.redirect_uris[0]}
    request |= {"code_challenge": "c" * 43, "code_challenge_method": "S256"}
    with patch.object(settings(), "public_url", "https://void.test"):
        return c.post(f"{path(c, w)}/authorizations", json=request)


CASES = [
    Case("agents.whoami", LISTS, lambda c, w: c.get("/api/me")),
    Case("agents.list", OWNER_ONLY, lambda c, w: c.get("/api/agents")),
    Case("agents.get", OWNER_ONLY, lambda c, w: c.get(path(c, w))),
    Case("agents.activity", OWNER_ONLY, lambda c, w: c.get(f"{path(c, w)}/activity")),
    Case("agents.create", OWNER_ONLY, lambda c, w: c.post("/api/agents", json={"name": w.name()})),
    Case("agents.update", OWNER_ONLY, lambda c, w: c.patch(path(c, w), json={"capabilities": ["execute"]})),
    Case("agents.delete", OWNER_ONLY, lambda c, w: c.delete(path(c, w))),
    Case("tokens.list", OWNER_ONLY, lambda c, w: c.get(f"{path(c, w)}/tokens")),
    Case("tokens.create", OWNER_ONLY, lambda c, w: c.post(f"{path(c, w)}/tokens")),
    Case("tokens.authorize", OWNER_ONLY, authorize),
    Case("tokens.revoke", OWNER_ONLY, revoke),
]
