"""The OAuth endpoints that a client's own servers call. They read no session, and give nothing without a consent."""

import json
from collections.abc import Callable
from typing import Any

import functions_framework
from flask import Request, Response
from pydantic import ValidationError
from werkzeug.routing import Map, Rule

from functions.agents.oauth import discovery, grants
from functions.agents.oauth.clients import Client
from shared.errors import Invalid
from shared.rest import as_void_error

_BODY_BYTES = 16 * 1024
_GRANTS = {"authorization_code": grants.exchange_code, "refresh_token": grants.refresh_tokens}


def _register_client(request: Request) -> dict[str, Any]:
    """Register a public client, whatever it asks to be. PKCE takes the place of a secret."""
    try:
        client = Client.model_validate_json(request.get_data())
    except ValidationError as error:
        [first, *_] = error.errors()
        code = "invalid_redirect_uri" if "redirect_uris" in first["loc"] else "invalid_client_metadata"
        raise Invalid(f"{next(iter(first['loc']), 'body')}: {first['msg']}", code=code) from None
    return client.model_dump() | {
        "client_id": client.id,
        "token_endpoint_auth_method": "none",
        "grant_types": list(_GRANTS),
        "response_types": ["code"],
    }


def _issue_tokens(request: Request) -> dict[str, Any]:
    if (grant := _GRANTS.get(request.form.get("grant_type", ""))) is None:
        raise Invalid(f"grant_type: should be {' or '.join(_GRANTS)}", code="unsupported_grant_type")
    if not discovery.is_our_resource(request.form.get("resource")):
        raise Invalid("resource: should be the connector's address", code="invalid_target")
    return grant(request.form)


_ROUTES: list[tuple[str, str, Callable[[Request], dict[str, Any]], int]] = [
    ("GET", discovery.RESOURCE_METADATA_PATH, lambda _: discovery.resource_metadata(), 200),
    ("GET", discovery.SERVER_METADATA_PATH, lambda _: discovery.server_metadata(), 200),
    ("POST", discovery.REGISTER_PATH, _register_client, 201),
    ("POST", discovery.TOKEN_PATH, _issue_tokens, 200),
]
_map = Map([Rule(path, methods=[method], endpoint=n) for n, (method, path, _, _) in enumerate(_ROUTES)]).bind(
    ""
)


@functions_framework.http
def oauth_endpoints(request: Request) -> Response:
    request.max_content_length = _BODY_BYTES
    try:
        # Without a public address there is no connector.
        discovery.issuer()
        _, _, handler, status = _ROUTES[_map.match(request.path, request.method)[0]]
        body = handler(request)
    except Exception as error:
        failure = as_void_error(error)
        body, status = {"error": failure.code, "error_description": failure.message}, failure.status
    return Response(json.dumps(body), status, {"Cache-Control": "no-store"}, mimetype="application/json")
