"""OAuth for connectors, with the MCP SDK's own client and with the requests that claude.ai documents."""

import asyncio
import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.functions.web.conftest import stranger, web  # noqa: F401
from tests.support import access
from tests.support.api import delete, items, ok
from tests.support.chat import gateway_url

CALLBACK, VERIFIER = "https://claude.ai/api/mcp/auth_callback", "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class Connector:
    """It calls Void as Claude's servers do. The owner's browser is `web`, which follows no link to Claude."""

    def __init__(self, http, browser, agent):
        self.http, self._browser, self._agent = http, browser, agent
        asked = {"client_name": "Claude", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        self.client_id = ok(http.post("/connector/register", json=asked))["client_id"]

    def consent_path(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": CALLBACK,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "state": "a b&c",
            "scope": "claudeai",
            "resource": f"{gateway_url()}/connector/mcp",
        }
        return f"/authorize?{urlencode(query | changes)}"

    def get_code(self):
        back = self._browser.do(self.consent_path(), agent=self._agent.agent_id)["to"]
        assert back.startswith(f"{CALLBACK}?") and query_of(back)["state"] == "a b&c"
        return query_of(back)["code"]

    def exchange(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK} | changes
        return self._ask_for_tokens("authorization_code", form)

    def refresh(self, tokens):
        return self._ask_for_tokens("refresh_token", {"refresh_token": tokens["refresh_token"]})

    def connect(self):
        return ok(self.exchange(self.get_code()))

    def status_with(self, token, path="/connector/mcp"):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        return self.http.post(
            path, json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers
        ).status_code

    def _ask_for_tokens(self, grant_type, form):
        return self.http.post(
            "/connector/token", data={"grant_type": grant_type, "client_id": self.client_id} | form
        )


@pytest.fixture
def connector(web, agent, configure):  # noqa: F811
    configure(public_url=gateway_url())
    with httpx.Client(base_url=gateway_url(), trust_env=False, timeout=60) as http:
        yield Connector(http, web, agent)


def test_the_official_client_discovers_registers_and_acts_as_the_chosen_agent(connector, web, agent, owner):  # noqa: F811
    def act_as_browser(url):
        consent = httpx.get(url, trust_env=False).headers["Location"].removeprefix(gateway_url())
        assert "Connect “Desk client”?" in web.read(consent)
        httpx.get(web.do(consent, agent=agent.agent_id)["to"], trust_env=False)

    async def draft_task():
        async def open_url(url):
            browsing.append(asyncio.create_task(asyncio.to_thread(act_as_browser, url)))

        browsing, auth = [], BrowserAuth("Desk client", open_url=open_url)
        async with (
            asyncio.timeout(120),
            httpx2.AsyncClient(auth=auth, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"{gateway_url()}/connector/mcp", http_client=http)) as client,
        ):
            await asyncio.gather(*browsing)
            await client.call_tool("void_draft_task", {"title": "Replace the fan", "reason": "It rattles."})
            return [tool.name for tool in (await client.list_tools()).tools]

    assert "void_search" in asyncio.run(draft_task())
    assert [draft["agent_id"] for draft in items(owner, "pending-changes")] == [agent.agent_id]
    assert items(owner, "agents/scout/tokens")[0]["name"] == "Desk client (connector)"


def test_each_secret_opens_only_its_own_door(connector, agent, owner, client_for):
    code = connector.get_code()
    tokens = ok(connector.exchange(code))
    assert connector.status_with(tokens["access_token"]) == 200
    for other in (code, tokens["refresh_token"], agent.token, owner.headers["Authorization"].split()[1]):
        assert connector.status_with(other) == 401
    assert connector.status_with(tokens["access_token"], "/mcp") == 401
    assert client_for(tokens["access_token"]).get("/api/me").status_code == 401
    assert connector.refresh({"refresh_token": tokens["access_token"]}).json()["error"] == "invalid_grant"


def test_a_code_works_once_soon_and_only_for_the_client_that_asked(connector, db):
    code = connector.get_code()
    for wrong in ({"code_verifier": "w" * 43}, {"client_id": "other"}, {"redirect_uri": "http://localhost/"}):
        assert connector.exchange(code, **wrong).json()["error"] == "invalid_grant"
    assert connector.exchange(code, resource="https://other.invalid/mcp").json()["error"] == "invalid_target"
    tokens = ok(connector.exchange(code))
    assert connector.exchange(code).status_code == 400
    assert connector.status_with(tokens["access_token"]) == 401

    late = connector.get_code()
    db.execute("UPDATE agent_tokens SET expires_at = expires_at - interval '11 minutes'")
    assert connector.exchange(late).json()["error"] == "invalid_grant"


def test_tokens_are_renewed_and_a_late_replay_ends_the_connection(connector, db):
    first = connector.connect()
    db.execute("UPDATE oauth_grants SET access_expires_at = now()")
    assert connector.status_with(first["access_token"]) == 401
    lost, second = ok(connector.refresh(first)), ok(connector.refresh(first))
    assert [connector.status_with(it["access_token"]) for it in (lost, second)] == [401, 200]

    db.execute("UPDATE oauth_grants SET refreshed_at = now() - interval '2 minutes'")
    assert [connector.refresh(it).json()["error"] for it in (first, second)] == ["invalid_grant"] * 2
    assert connector.status_with(second["access_token"]) == 401


def test_revoking_the_token_or_removing_the_agent_disconnects(connector, owner):
    kept, revoked = connector.connect(), connector.connect()
    delete(owner, "agents/scout/tokens", items(owner, "agents/scout/tokens")[0])
    assert [connector.status_with(it["access_token"]) for it in (kept, revoked)] == [200, 401]
    assert connector.refresh(revoked).status_code == 400
    delete(owner, "agents", {"id": "scout"})
    assert (connector.status_with(kept["access_token"]), connector.refresh(kept).status_code) == (401, 400)


def test_only_the_owner_consents_and_only_to_a_valid_request(connector, web, stranger, agent):  # noqa: F811
    path = connector.consent_path()
    assert query_of(stranger.get(path).headers["Location"])["next"] == path
    assert web.post(path, data={"agent": agent.agent_id}).status_code == 403
    assert "claude.ai" in web.read(path) and "Dross" not in web.read(path)
    [refusal] = web.tree(path).xpath("//a[text()='Refuse']/@href")
    assert query_of(refusal)["error"] == "access_denied"
    for wrong in (
        {"redirect_uri": "https://other.invalid/"},
        {"code_challenge_method": "plain"},
        {"code_challenge": ""},
        {"client_id": "ünknown"},
        {"resource": "https://other.invalid/mcp"},
    ):
        assert web.get(connector.consent_path(**wrong)).status_code == 400
        assert web.send_form(connector.consent_path(**wrong), agent=agent.agent_id).status_code == 400
    for uri in ("https://other.invalid/", "http://localhost.other.invalid/", f"{CALLBACK}/more"):
        reply = connector.http.post("/connector/register", json={"redirect_uris": [uri]})
        assert reply.json()["error"] == "invalid_redirect_uri"


def test_it_bypasses_cloudflare_access_and_nothing_else_does(connector, configure, agent):
    with access.team() as team:
        code = connector.get_code()
        configure(**team.settings)
        connector.http.headers.update(access.tunnelled())
        assert "resource_metadata=" in connector.http.post("/connector/mcp").headers["WWW-Authenticate"]
        assert connector.status_with(ok(connector.exchange(code))["access_token"]) == 200
        assert connector.status_with(agent.token, "/mcp") == 403
        assert connector.http.get(connector.consent_path()).status_code == 403


def test_there_is_no_connector_without_a_public_https_address(connector, configure):
    token = connector.connect()["access_token"]
    configure(public_url="http://void.lan")
    assert "VOID_PUBLIC_URL" in connector.http.get("/.well-known/oauth-authorization-server").text
    assert connector.status_with(token) == 404
