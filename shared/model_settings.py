"""Which models Void uses: what the owner has chosen in the browser, unless a `VOID_` setting says otherwise."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, fields
from threading import Lock
from typing import Any, Literal

import psycopg
from psycopg.rows import dict_row

from shared.db import Db, database_url
from shared.domain.masking import ADDRESS_MASK
from shared.domain.model_servers import ModelServer
from shared.errors import Unavailable
from shared.settings import settings
from shared.store import model_settings as store

LOST_KEY = ADDRESS_MASK
"""What a restore without the recovery key leaves of an API key."""

SERVERS = ("openai", "openai_embed")
"""The two OpenAI-compatible servers. The names of their fields begin with these."""

_CACHE_S = 2


@dataclass(frozen=True)
class ModelSettings:
    """Each field has the name of its setting."""

    ollama_url: str | None
    ollama_model: str
    embedder: Literal["builtin", "ollama", "openai"]
    ollama_embed_model: str
    anthropic_api_key: str | None = field(repr=False)
    anthropic_model: str
    summariser: Literal["ollama", "openai"]
    openai_url: str | None
    openai_api_key: str | None = field(repr=False)
    openai_model: str | None
    openai_embed_url: str | None
    openai_embed_api_key: str | None = field(repr=False)
    openai_embed_model: str | None

    @property
    def openai_server(self) -> ModelServer | None:
        return ModelServer(self.openai_url, self.openai_api_key) if self.openai_url else None

    @property
    def openai_embed_server(self) -> ModelServer | None:
        return (
            ModelServer(self.openai_embed_url, self.openai_embed_api_key) if self.openai_embed_url else None
        )

    @property
    def summary_model(self) -> str | None:
        """The model that writes summaries, or None while there is none."""
        if self.summariser == "openai":
            return self.openai_url and self.openai_model
        return self.ollama_url and self.ollama_model

    @property
    def api_keys(self) -> list[str]:
        return [*filter(None, (self.anthropic_api_key, self.openai_api_key, self.openai_embed_api_key))]

    @property
    def outside_recipients(self) -> dict[str, str]:
        """Who gets a companion's reading, for each provider that is outside the owner's network."""
        server, anthropic = self.openai_server, dict.fromkeys(("claude", "claude_code"), "Anthropic")
        return anthropic | ({"openai": server.host} if server and server.is_outside else {})


NAMES = tuple(each.name for each in fields(ModelSettings))


class _StoredValues:
    def __init__(self) -> None:
        self._lock = Lock()
        self.values: dict[str, str] = {}
        self.expires_at = 0.0

    def read(self) -> dict[str, str]:
        """Return the stored values, or the last known ones while there is no database."""
        with self._lock:
            if time.monotonic() >= self.expires_at:
                # Not from the pool: the caller may hold its last connection.
                with (
                    suppress(Unavailable, psycopg.Error),
                    psycopg.connect(database_url(), row_factory=dict_row, connect_timeout=5) as connection,
                ):
                    self.values = store.read(Db(connection))
                self.expires_at = time.monotonic() + _CACHE_S
            return self.values


_stored = _StoredValues()


def model_settings() -> ModelSettings:
    """Return the settings in force. A change reaches every process within two seconds, so read them once per job."""
    return merge_with_environment(_stored.read())


def merge_with_environment(stored: dict[str, str]) -> ModelSettings:
    values: dict[str, Any] = {name: getattr(settings(), name) for name in NAMES}
    fixed = names_set_in_environment()
    values |= {
        name: stored[name] for name in NAMES if name not in fixed and stored.get(name, LOST_KEY) != LOST_KEY
    }
    for server in SERVERS:
        # A setting can change the address too, and a stored key must not follow it.
        if f"{server}_api_key" not in fixed and stored.get(f"{server}_key_url") != values[f"{server}_url"]:
            values[f"{server}_api_key"] = None
    # The address may have come from a setting that is gone. Nothing could be indexed without an embedder.
    needed = ("openai_embed_url", "openai_embed_model") if values["embedder"] == "openai" else ("ollama_url",)
    if "embedder" not in fixed and not all(values[name] for name in needed):
        values["embedder"] = "builtin"
    return ModelSettings(**values)


def names_set_in_environment() -> list[str]:
    return [name for name in NAMES if name in settings().model_fields_set]


def expire_cache() -> None:
    _stored.expires_at = 0.0


def clear_cache() -> None:
    _stored.values, _stored.expires_at = {}, 0.0
