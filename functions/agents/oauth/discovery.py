"""The connector's addresses, and the documents from which a client learns them (RFC 9728 and RFC 8414)."""

from typing import Any
from urllib.parse import urlsplit

from functions.agents.oauth.clients import LOOPBACK_HOSTS
from shared.errors import NotFound
from shared.settings import settings

# All but the consent page and the two documents are under one path, which alone has to be open to the internet.
MCP_PATH = "/connector/mcp"
REGISTER_PATH = "/connector/register"
TOKEN_PATH = "/connector/token"
CONSENT_PATH = "/authorize"
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource" + MCP_PATH
SERVER_METADATA_PATH = "/.well-known/oauth-authorization-server"


def issuer() -> str:
    """Return Void's public address. A request's own host name is the client's choice, and never used."""
    url = urlsplit(settings().public_url or "")
    if url.scheme != "https" and url.hostname not in LOOPBACK_HOSTS:
        raise NotFound("A connector needs VOID_PUBLIC_URL, with an address that begins with https://.")
    return f"{url.scheme}://{url.netloc.lower()}"


def is_our_resource(resource: str | None) -> bool:
    """Report whether a request asks for a token for the connector. An older client does not say."""
    return resource is None or resource.rstrip("/").lower() == issuer() + MCP_PATH


def challenge() -> str:
    return f'Bearer resource_metadata="{issuer()}{RESOURCE_METADATA_PATH}"'


def resource_metadata() -> dict[str, Any]:
    return {
        "resource": issuer() + MCP_PATH,
        "resource_name": "Void",
        "authorization_servers": [issuer()],
        "bearer_methods_supported": ["header"],
    }


def server_metadata() -> dict[str, Any]:
    return {
        "issuer": issuer(),
        "authorization_endpoint": issuer() + CONSENT_PATH,
        "token_endpoint": issuer() + TOKEN_PATH,
        "registration_endpoint": issuer() + REGISTER_PATH,
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": True,
    }
