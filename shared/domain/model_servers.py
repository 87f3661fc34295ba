"""The address of an OpenAI-compatible server, and whether what is sent there leaves the owner's network."""

import re
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from shared.domain.fetch_rule import is_lan_name

_EXAMPLE = "should be the server's base address, such as http://127.0.0.1:8080/v1"


@dataclass(frozen=True)
class ModelServer:
    url: str
    key: str | None = field(default=None, repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_outside(self) -> bool:
        """A name that could lead anywhere counts as outside the owner's network."""
        if address := _as_ip_address(self.host):
            return address.is_global
        return not is_lan_name(self.host)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def redact(self, text: str) -> str:
        """Take the key out of a server's message. Some quote the key that they refuse."""
        return text.replace(self.key, "[redacted]") if self.key else text


def normalise_server_url(typed: str) -> str:
    """Return the address that `/chat/completions` is appended to. Raise ValueError if this cannot be one."""
    typed = typed.strip()
    try:
        if "://" not in typed:
            typed = f"{'https' if ModelServer(f'//{typed}').is_outside else 'http'}://{typed}"
        parts = urlsplit(typed)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s?#]", typed):
        raise ValueError(_EXAMPLE)
    if "@" in parts.netloc:
        raise ValueError("cannot hold a login; give the server's API key on its own")
    if (address := _as_ip_address(parts.hostname or "")) and address.is_link_local:
        raise ValueError("cannot be a link-local address")
    path = re.sub(r"/(chat/completions|embeddings|models)$", "", parts.path.rstrip("/"))
    return f"{parts.scheme}://{parts.netloc.lower()}{path or '/v1'}"


def _as_ip_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
