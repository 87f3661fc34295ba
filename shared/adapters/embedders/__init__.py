"""Chooses the embedder that turns text into vectors."""

from functools import cache

from shared.adapters.embedders.builtin import BuiltinEmbedder
from shared.adapters.embedders.by_ollama import OllamaEmbedder
from shared.adapters.embedders.by_openai import OpenAiEmbedder
from shared.errors import Invalid, Unavailable
from shared.model_settings import model_settings
from shared.ports import Embedder
from shared.settings import settings

_builtin = cache(BuiltinEmbedder)
_ollama = cache(OllamaEmbedder)
_openai = cache(OpenAiEmbedder)


def configured_embedder() -> Embedder:
    """Return the embedder that the settings name. Nothing is loaded or contacted until it is used."""
    chosen = model_settings()
    if chosen.embedder == "builtin":
        return _builtin(settings().cache / "models")
    if chosen.embedder == "openai":
        if not (chosen.openai_embed_server and chosen.openai_embed_model):
            raise Invalid(
                "VOID_EMBEDDER is 'openai', so set VOID_OPENAI_EMBED_URL and VOID_OPENAI_EMBED_MODEL."
            )
        return _openai(chosen.openai_embed_server, chosen.openai_embed_model)
    if chosen.ollama_url is None:
        raise Invalid("VOID_EMBEDDER is 'ollama', so VOID_OLLAMA_URL must say where Ollama listens.")
    return _ollama(chosen.ollama_embed_model)


def embedder_for_model(model: str) -> Embedder:
    """Return the embedder for this model, even if the settings now name another."""
    if model == BuiltinEmbedder.model:
        return _builtin(settings().cache / "models")
    chosen = model_settings()
    # A server outside the owner's network gets no query once it is no longer chosen.
    server = chosen.openai_embed_server
    if model.startswith("openai:") and server and (chosen.embedder == "openai" or not server.is_outside):
        return _openai(server, model.removeprefix("openai:"))
    if not (model.startswith("ollama:") and chosen.ollama_url):
        raise Unavailable(f"The embedding model {model} is out of reach.")
    return _ollama(model.removeprefix("ollama:"))
