"""Dynamic client registration (RFC 7591).

Anyone may register, so Void stores nothing: a client's id is its own description. It grants nothing, and is checked
again whenever it is read.
"""

import base64
import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field

from shared.domain.models import one_line
from shared.errors import Invalid

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")

_CLAUDE_CALLBACKS = ("https://claude.ai/api/mcp/auth_callback", "https://claude.com/api/mcp/auth_callback")
_LOOPBACK = re.compile(
    r"(http://(?:127\.0\.0\.1|localhost|\[::1\]))(?::\d{1,5})?(/[\w./~-]{0,150})?", re.ASCII
)
_NAME_LENGTH = 60


def _require_known_callback(uri: str) -> str:
    """A code goes only to Claude or to the owner's own computer, however a consent was obtained."""
    if uri not in _CLAUDE_CALLBACKS and not _LOOPBACK.fullmatch(uri):
        raise ValueError("should be Claude's callback, or an address on loopback")
    return uri


def _printable_name(name: str) -> str:
    return "".join(filter(str.isprintable, one_line(name)))[:_NAME_LENGTH] or "An MCP client"


class Client(BaseModel):
    client_name: Annotated[str, AfterValidator(_printable_name)] = "An MCP client"
    """What it calls itself."""
    redirect_uris: Annotated[
        list[Annotated[str, AfterValidator(_require_known_callback)]], Field(min_length=1, max_length=5)
    ]

    @classmethod
    def from_id(cls, client_id: str) -> Self:
        try:
            return cls.model_validate_json(base64.urlsafe_b64decode(f"{client_id}=="))
        except ValueError:
            raise Invalid(
                "client_id: this client has not registered with Void", code="invalid_client"
            ) from None

    @property
    def id(self) -> str:
        return base64.urlsafe_b64encode(self.model_dump_json().encode()).decode().rstrip("=")

    def has_redirect_uri(self, uri: str) -> bool:
        return _without_loopback_port(uri) in map(_without_loopback_port, self.redirect_uris)


def _without_loopback_port(uri: str) -> str:
    """A program on the owner's computer gets a new port each time (RFC 8252)."""
    return found.expand(r"\1\2") if (found := _LOOPBACK.fullmatch(uri)) else uri
