"""Asks an Ollama server which models it has, and tries the chosen ones."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from functions.providers.models import AvailableModel, Trial
from functions.providers.trials import ANSWER_TIMEOUT, NO_TOOLS, time_trial
from shared.adapters import fetch, ollama
from shared.adapters.embedders.by_ollama import OllamaEmbedder
from shared.domain.masking import mask_address
from shared.errors import Conflict, VoidError
from shared.model_settings import ModelSettings

_LIST_TIMEOUT = httpx.Timeout(10, connect=4)


def list_models(url: str) -> list[AvailableModel]:
    with fetch.restricted_client(by_owner=True) as client:

        def request(method: str, path: str, body: dict[str, str] | None = None) -> Any:
            return (
                client.request(method, url + path, json=body, timeout=_LIST_TIMEOUT).raise_for_status().json()
            )

        def describe(name: str) -> AvailableModel:
            try:
                # An Ollama that is too old to say is taken to mean a chat model.
                can = request("POST", "/api/show", {"model": name}).get("capabilities") or ["completion"]
            except httpx.HTTPStatusError:
                can = []
            return AvailableModel(
                name=name, chats="completion" in can, calls_tools="tools" in can, embeds="embedding" in can
            )

        shown = mask_address(url)
        try:
            names = sorted(model["name"] for model in request("GET", "/api/tags")["models"] or [])
            with ThreadPoolExecutor(4) as threads:
                return list(threads.map(describe, names))
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            raise _failure(f"{shown} answers with status {status}, and not as Ollama does.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error).rstrip(".") or "it timed out"
            raise _failure(
                f"Ollama cannot be reached at {shown}: {cause}. Its usual port is 11434. "
                "If it runs on another machine, it needs OLLAMA_HOST=0.0.0.0 there."
            ) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _failure(f"What answers at {shown} is not Ollama.") from None


def try_models(chosen: ModelSettings) -> list[Trial]:
    """Have each chosen model do a little real work, which also shows whether it fits in memory."""
    trials = [time_trial(chosen.ollama_model, "chat", _answer_one_word)]
    if chosen.embedder == "ollama":
        trials.append(time_trial(chosen.ollama_embed_model, "embeddings", _embed_one_line))
    return trials


def _answer_one_word(model: str) -> str:
    def refusal(status: int, reason: str) -> VoidError:
        return _failure(f"Ollama cannot answer with {model}: {reason}")

    request = {"model": model, "messages": [{"role": "user", "content": "Hello"}], "stream": False}
    options = {"num_ctx": ollama.CONTEXT, "num_predict": 1}
    ollama.request_json("POST", "/api/chat", request | {"options": options}, ANSWER_TIMEOUT, refusal)
    can = ollama.request_json("POST", "/api/show", {"model": model}).get("capabilities") or []
    return "" if "tools" in can else NO_TOOLS


def _embed_one_line(model: str) -> str:
    OllamaEmbedder(model).embed_query("Is the model answering?")
    return ""


def _failure(message: str) -> VoidError:
    return Conflict(message, code="provider_failed")
