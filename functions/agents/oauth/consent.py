"""The owner's answer to a client that asks to act as an agent."""

from datetime import timedelta
from typing import Annotated, Literal
from urllib.parse import urlencode

from pydantic import Field

from functions.agents import models, operations
from functions.agents.oauth import discovery, grants
from functions.agents.oauth.clients import Client
from shared.context import Context
from shared.domain.models import Input, Output
from shared.domain.validation import matching
from shared.errors import Invalid
from shared.operation import command

_CODE_LIFE = timedelta(minutes=10)
_Parameter = Annotated[str, Field(max_length=2000)]


class AuthorizationRequest(Input):
    """The parameters with which a client sends the owner to the consent page."""

    response_type: Literal["code"]
    client_id: _Parameter
    redirect_uri: _Parameter
    code_challenge: Annotated[
        str,
        matching(r"^[A-Za-z0-9_-]{43}$", "should be a SHA-256 hash in URL-safe Base64, 43 characters long"),
    ]
    code_challenge_method: Literal["S256"]
    state: _Parameter | None = None
    resource: _Parameter | None = None


class AuthorizeClient(AuthorizationRequest, models.ByAgent):
    pass


class Authorization(Output):
    SECRET = True

    redirect_to: str
    """The client's address, with a code that works once."""


def requesting_client(request: AuthorizationRequest) -> Client:
    """Return the client of a valid request. An invalid one is never answered at its own address."""
    client = Client.from_id(request.client_id)
    if not client.has_redirect_uri(request.redirect_uri):
        raise Invalid("redirect_uri: the client did not register this address")
    if not discovery.is_our_resource(request.resource):
        raise Invalid(f"resource: the connector's address is {discovery.issuer()}{discovery.MCP_PATH}")
    return client


def reply_url(request: AuthorizationRequest, **answer: str) -> str:
    state = {} if request.state is None else {"state": request.state}
    return f"{request.redirect_uri}?{urlencode(answer | state | {'iss': discovery.issuer()})}"


@command("tokens.authorize", owner_only=True)
def authorize_client(ctx: Context, args: AuthorizeClient) -> Authorization:
    """Let an OAuth client act as an agent over MCP. It is listed, and revoked, as one of the agent's tokens."""
    name = f"{requesting_client(args).client_name} (connector)"
    # The token's own secret is thrown away, so the client gets no access to the REST API.
    token = operations.create_token(
        ctx, models.CreateToken(id=args.id, name=name, expires_at=ctx.now + _CODE_LIFE)
    )
    code = grants.issue_code(ctx.db, token.id, args.client_id, args.redirect_uri, args.code_challenge)
    return Authorization(redirect_to=reply_url(args, code=code))
