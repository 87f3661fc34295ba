"""Which models a server has, and what they can do. OpenAI's list has only names, so each server adds its own facts."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from shared.adapters.openai.client import Json, request_json
from shared.domain.model_servers import ModelServer
from shared.errors import Unavailable, VoidError
from shared.settings import settings

# The default of LM Studio and of Ollama, which both drop a part of a longer prompt and say nothing.
_UNKNOWN_CONTEXT = 4096
_EMBEDDING_NAME = re.compile(r"embed|minilm|(?<![a-z])(bge|e5|gte)(?![a-z])", re.I)


@dataclass(frozen=True)
class ServedModel:
    name: str
    owner: str
    """llama.cpp and vLLM name themselves here."""
    context: int
    """In tokens, for the prompt and the answer together."""
    calls_tools: bool
    """True unless the server says otherwise."""
    embeds: bool
    """A guess from the name, unless the server says."""


def list_models(server: ModelServer) -> list[ServedModel]:
    models = [_from_entry(entry) for entry in fetch_entries(server)]
    if any(model.owner == "organization_owner" for model in models):
        return _with_lm_studio_facts(server, models)
    if len(models) == 1:
        return [_with_llama_cpp_facts(server, models[0])]
    return models


def list_embedding_models(server: ModelServer) -> list[ServedModel]:
    """Return the models that may embed, the likely ones first. OpenRouter lists them apart."""
    with suppress(VoidError):
        return [replace(_from_entry(it), embeds=True) for it in fetch_entries(server, "/embeddings/models")]
    return sorted(list_models(server), key=lambda model: not model.embeds)


def fetch_model(server: ModelServer, name: str | None) -> ServedModel:
    """Describe the model of this name. With no name, a server's only model is meant."""
    models = list_models(server)
    if name is None and len(models) != 1:
        raise Unavailable(f"No model of {server.url} is chosen. Choose one under Settings, Models.")
    # OpenRouter takes suffixes that it does not list, such as `:nitro`.
    spellings = (name, f"{name}:latest", (name or "").rpartition(":")[0])
    found = [it for spelling in spellings for it in models if it.name == spelling] if name else models
    if not found:
        raise Unavailable(f"{server.url} has no model {name}. Choose another under Settings, Models.")
    model = found[0] if len(models) == 1 else _with_llama_cpp_facts(server, found[0])
    return replace(model, name=name or model.name, context=settings().openai_context or model.context)


def fetch_entries(server: ModelServer, path: str = "/models") -> list[Json]:
    entries = request_json(server, path).get("data", False)
    # Ollama gives null for no models.
    if entries is not None and not isinstance(entries, list):
        raise Unavailable(f"What answers at {server.url} is not an OpenAI-compatible server.")
    return [it for it in entries or [] if isinstance(it, dict) and isinstance(it.get("id"), str)]


def _from_entry(entry: Json) -> ServedModel:
    # In the words of vLLM, of OpenRouter and of llama.cpp.
    sizes = (entry.get("max_model_len"), entry.get("context_length"), (entry.get("meta") or {}).get("n_ctx"))
    return ServedModel(
        name=entry["id"],
        owner=str(entry.get("owned_by")),
        context=next((size for size in sizes if isinstance(size, int) and size > 0), _UNKNOWN_CONTEXT),
        calls_tools="tools" in (entry.get("supported_parameters") or ["tools"]),
        embeds=bool(_EMBEDDING_NAME.search(entry["id"])),
    )


def _with_llama_cpp_facts(server: ModelServer, model: ServedModel) -> ServedModel:
    """llama.cpp takes tools for any model, and leaves them out of the prompt if its template has no place for them."""
    if model.owner != "llamacpp":
        return model
    facts = _ask_own_api(server, f"/props?{urlencode({'model': model.name})}")
    context = (facts.get("default_generation_settings") or {}).get("n_ctx") or model.context
    calls_tools = (facts.get("chat_template_caps") or {}).get("supports_tool_calls", True)
    return replace(model, context=context, calls_tools=calls_tools)


def _with_lm_studio_facts(server: ModelServer, models: list[ServedModel]) -> list[ServedModel]:
    described = _ask_own_api(server, "/api/v1/models").get("models") or []
    embedding = {it["key"] for it in described if it["type"] == "embedding"}
    contexts = {
        loaded["id"]: loaded["config"]["context_length"]
        for it in described
        for loaded in it["loaded_instances"]
    }
    return [
        replace(it, context=contexts.get(it.name, it.context), embeds=it.embeds or it.name in embedding)
        for it in models
    ]


def _ask_own_api(server: ModelServer, path: str) -> Json:
    """Ask the API beside `/v1`. An older server or a proxy may not offer it."""
    with suppress(VoidError):
        return request_json(replace(server, url=server.url.removesuffix("/v1")), path)
    return {}
