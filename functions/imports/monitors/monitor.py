"""Another program's monitor, put in Void's terms."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from functions.imports.monitors.variables import SECRET_NAME
from functions.monitoring.probes.kinds.http import SECRET_HEADER
from shared.domain.masking import mask_secrets

Fields = dict[str, Any]

NO_NOTIFIERS = "it holds credentials, so it is not copied: add it as a notifier, with an Apprise URL"
_SECRET_FIELD = re.compile(rf"""(?:{SECRET_NAME.pattern})\w{{0,30}}["']?\s{{0,8}}[:=>]""", re.IGNORECASE)


class NoEquivalent(Exception):
    """The whole monitor is left out, for this reason."""


@dataclass
class Monitor:
    key: str
    """The same on every import."""
    name: str
    resource: Fields = field(default_factory=dict)
    """Empty for a window that covers the whole space."""
    checks: dict[str, Fields] = field(default_factory=dict)
    """By kind."""
    windows: list[Fields] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    lacks_credential: bool = False
    """Its checks would fail, so they arrive paused."""

    def omit_credential(self, what: str, remedy: str) -> None:
        self.lacks_credential = True
        self.left_out.append(f"{what} is not copied, so the check is paused: {remedy}, then resume it")

    def strip_url_secrets(self, url: str) -> str:
        """Remove a URL's login, and the query parameters that look like keys."""
        parts = urlsplit(url.strip())
        if re.search(r":(?!\d*$)[^\]]*$", parts.netloc.rpartition("@")[2]):
            raise NoEquivalent("url: its port is not a number, or its password is not escaped")
        if "@" in parts.netloc:
            self.omit_credential("the login in its URL", "give it a username and a password pointer")
        pairs = parts.query.split("&")
        kept = [pair for pair in pairs if not any(SECRET_NAME.search(name) for name, _ in parse_qsl(pair))]
        if kept != pairs:
            self.omit_credential("a key in its URL's query", "send it through a header pointer")
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="&".join(kept)).geturl()

    @staticmethod
    def is_secret_header(name: str) -> bool:
        return bool(SECRET_HEADER.search(name) or SECRET_NAME.search(name))

    def drop_secret_headers(self, headers: dict[str, Any]) -> dict[str, str]:
        kept = {}
        for name, value in headers.items():
            if self.is_secret_header(name) or mask_secrets(str(value)) != str(value):
                self.omit_credential(f"the header {name}", "give it a header pointer")
            else:
                kept[name] = str(value).lower() if isinstance(value, bool) else str(value)
        return kept

    def drop_secret_body(self, body: str | None) -> str | None:
        if body and (_SECRET_FIELD.search(body) or mask_secrets(body) != body):
            self.omit_credential("a request body that seems to hold a secret", "give it a body pointer")
            return None
        return body or None


def non_empty_fields(**fields: Any) -> Fields:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
