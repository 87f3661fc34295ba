import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, StringConstraints

from shared.domain.model_servers import normalise_server_url
from shared.domain.models import Input, Output

Provider = Literal["ollama", "openai", "openai_embed", "claude", "claude_code"]
Embedder = Literal["builtin", "ollama", "openai"]
Summariser = Literal["ollama", "openai"]


def _normalise_ollama_url(typed: str) -> str:
    url = (typed if "://" in typed else f"http://{typed}").rstrip("/")
    try:
        address = urlsplit(url)
        is_valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s?#]", url):
        raise ValueError("should be where Ollama listens, such as http://127.0.0.1:11434")
    is_link_local = False
    with suppress(ValueError):
        is_link_local = ip_address(address.hostname or "").is_link_local
    if is_link_local:
        raise ValueError("cannot be a link-local address")
    return url


def _validate_api_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]{16,}", key):
        raise ValueError("should be the whole key, without spaces, such as sk-ant-…")
    return key


def _validate_server_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]{8,}", key):
        raise ValueError("should be the whole key, of eight characters or more and without spaces")
    return key


_Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
OllamaUrl = Annotated[_Line, AfterValidator(_normalise_ollama_url)]
ApiKey = Annotated[_Line, AfterValidator(_validate_api_key)]
ServerUrl = Annotated[_Line, AfterValidator(normalise_server_url)]
ServerKey = Annotated[_Line, AfterValidator(_validate_server_key)]


class ShownSettings(Output):
    ollama_url: str | None
    """A login in it is masked."""
    ollama_model: str
    """It writes summaries, and answers for the companions that name no model."""
    embedder: Embedder
    ollama_embed_model: str
    has_anthropic_api_key: bool
    anthropic_model: str
    """It answers for the companions that use Claude and name no model."""
    summariser: Summariser
    openai_url: str | None
    has_openai_api_key: bool
    openai_model: str | None
    openai_embed_url: str | None
    has_openai_embed_api_key: bool
    openai_embed_model: str | None
    claude_program: str | None
    """Only `VOID_CLAUDE_PROGRAM` can name it."""
    outside_network: list[str]
    """Those of `openai` and `openai_embed` whose address may be outside your network."""
    set_in_environment: list[str]
    """The fields that a `VOID_` setting of the same name decides. They cannot be changed here."""


class UpdateSettings(Input):
    """What is left out stays as it is. Null brings back the default."""

    ollama_url: OllamaUrl | None = None
    ollama_model: _Line | None = None
    embedder: Embedder | None = None
    """A change of the embedding model has everything embedded again, in the background."""
    ollama_embed_model: _Line | None = None
    anthropic_api_key: ApiKey | None = None
    """It is never shown again."""
    anthropic_model: _Line | None = None
    summariser: Summariser | None = None
    """With `openai`, the text of every capture and conversation is sent to that server."""
    openai_url: ServerUrl | None = None
    """An OpenAI-compatible server for chat and summaries. Changing it removes the key."""
    openai_api_key: ServerKey | None = None
    openai_model: _Line | None = None
    openai_embed_url: ServerUrl | None = None
    """An OpenAI-compatible server for embeddings. Changing it removes the key."""
    openai_embed_api_key: ServerKey | None = None
    openai_embed_model: _Line | None = None


class ByProvider(Input):
    provider: Provider


class TryProvider(ByProvider):
    openai_embed_model: _Line | None = None
    """A model to try in place of the saved one."""


class ListAvailable(ByProvider):
    ollama_url: OllamaUrl | None = None
    """An address to ask in place of the saved one."""
    anthropic_api_key: ApiKey | None = None
    """A key to use in place of the saved one."""
    openai_url: ServerUrl | None = None
    """An address to ask in place of the saved one. It does not get the saved key."""
    openai_api_key: ServerKey | None = None
    openai_embed_url: ServerUrl | None = None
    openai_embed_api_key: ServerKey | None = None


class AvailableModel(Output):
    name: str
    chats: bool
    calls_tools: bool
    embeds: bool


class Trial(Output):
    model: str
    use: Literal["chat", "embeddings"]
    works: bool
    message: str
