"""The Ollama client: it sends requests, gets structured answers, and unloads models from the GPU."""

import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx

from shared.errors import Permanent, PromptTooLong, Unavailable, VoidError
from shared.model_settings import model_settings

CONTEXT = 8192
"""The context size in tokens. Ollama reloads a model when this changes, so all requests use the same."""

NOT_CONNECTED = "Ollama is not connected. Connect it under Settings, Models, or set VOID_OLLAMA_URL."

_ASK_TIMEOUT = httpx.Timeout(15, connect=5)
# Without a GPU, reading a full context takes minutes before the first word comes.
_CHAT_TIMEOUT = httpx.Timeout(900, connect=5)
_UNLOAD_S = 30
_ANSWER_LENGTH = 100_000

ErrorFactory = Callable[[int, str], Exception]
"""Builds the error to raise from the status and the reason of a failed reply."""

log = logging.getLogger(__name__)


def base_url() -> str:
    if not (url := model_settings().ollama_url):
        raise Unavailable(NOT_CONNECTED)
    return with_scheme(url)


def with_scheme(url: str) -> str:
    return (url if "://" in url else f"http://{url}").rstrip("/")


def request_json(
    method: str,
    path: str,
    body: dict[str, Any] | None = None,
    timeout: httpx.Timeout = _ASK_TIMEOUT,
    refusal: ErrorFactory | None = None,
) -> dict[str, Any]:
    with _stream_request(method, path, body, timeout, refusal or _error_for_status) as reply:
        return _parse_json_object(reply.read(), reply)


def context_size() -> int:
    """Return the tokens that the chosen model can take, prompt and answer together. Raise if it cannot be used."""
    facts = (
        request_json("POST", "/api/show", {"model": model_settings().ollama_model}).get("model_info") or {}
    )
    return min([CONTEXT, *(size for name, size in facts.items() if name.endswith(".context_length"))])


def generate_json(
    system: str, prompt: str, schema: dict[str, Any], *, tokens: int, temperature: float
) -> str:
    """Return the chosen model's answer under a JSON schema. It is complete, but may still be wrong."""
    request = {
        "model": model_settings().ollama_model,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}],
        "format": schema,
        "think": False,
        # Otherwise Ollama drops a part of a long prompt and says nothing.
        "truncate": False,
        "options": {"num_ctx": CONTEXT, "num_predict": tokens, "temperature": temperature},
    }
    said = ""
    with _stream_request("POST", "/api/chat", request, _CHAT_TIMEOUT, _error_for_status) as reply:
        for line in _response_lines(reply):
            chunk = _parse_json_object(line, reply)
            if "error" in chunk:
                raise VoidError(f"Ollama failed while it answered: {chunk['error']}", code="model_failed")
            said += (chunk.get("message") or {}).get("content") or ""
            if chunk.get("done"):
                return said
            if len(said) > _ANSWER_LENGTH:
                break
    raise VoidError("Ollama's answer did not come to its end.", code="model_failed")


def unload_gpu_models() -> None:
    """Have Ollama take its models off the GPU, where it keeps them for minutes after their last use."""
    if not model_settings().ollama_url:
        return
    deadline = time.monotonic() + _UNLOAD_S
    try:
        while (models := _models_on_gpu()) and time.monotonic() < deadline:
            for model in models:
                request_json("POST", "/api/generate", {"model": model, "keep_alive": 0})
            time.sleep(0.2)
    except VoidError as error:
        log.info("Ollama's models were not unloaded. %s", error.message)


def _models_on_gpu() -> list[str]:
    loaded = request_json("GET", "/api/ps").get("models") or []
    # Search needs the embedding model at any moment, and it is small.
    chosen = model_settings()
    needed = chosen.ollama_embed_model.removesuffix(":latest") if chosen.embedder == "ollama" else None
    return [m["name"] for m in loaded if m.get("size_vram") and m["name"].removesuffix(":latest") != needed]


@cache
def _http_client() -> httpx.Client:
    return httpx.Client(trust_env=False)


@contextmanager
def _stream_request(
    method: str, path: str, body: dict[str, Any] | None, timeout: httpx.Timeout, refusal: ErrorFactory
) -> Iterator[httpx.Response]:
    try:
        with _http_client().stream(method, base_url() + path, json=body, timeout=timeout) as reply:
            if not reply.is_success:
                reason = str(_parse_json_object(reply.read(), reply).get("error"))
                if reply.status_code == 404 and body:
                    model = body["model"]
                    raise Unavailable(f"Ollama has no model {model}: run `ollama pull {model}`.")
                raise refusal(reply.status_code, reason)
            yield reply
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.ReadTimeout) and timeout is _CHAT_TIMEOUT:
            raise VoidError(f"Ollama said nothing for {timeout.read:.0f} s.", code="model_failed") from error
        cause = str(error).rstrip(".")
        raise Unavailable(f"Ollama cannot be reached: {cause}.") from error


def _response_lines(reply: httpx.Response) -> Iterator[bytes]:
    # Not `iter_lines`, which also ends a line at the U+0085 that a JSON string may hold.
    rest = b""
    for data in reply.iter_bytes():
        *lines, rest = (rest + data).split(b"\n")
        yield from filter(bytes.strip, lines)
    if rest.strip():
        yield rest


def _parse_json_object(data: bytes, reply: httpx.Response) -> dict[str, Any]:
    try:
        return dict(json.loads(data))
    except (ValueError, TypeError):
        raise Unavailable(f"Ollama's address answers {reply.status_code}, but not as Ollama.") from None


def _error_for_status(status: int, reason: str) -> VoidError:
    model = model_settings().ollama_model
    if status == 400 and "context" in reason:
        return PromptTooLong(f"The text does not fit the context of {model}.", code="too_long")
    # These errors are not caused by the text, and would hit every other text until someone fixes them.
    if status in (401, 403, 429, 502, 503) or any(
        w in reason for w in ("does not support", "memory", "model name")
    ):
        return Unavailable(f"Ollama cannot answer with {model}: {reason}")
    kind = Permanent if status == 400 else VoidError
    return kind(f"Ollama failed to answer with {model}: {reason}", code="model_failed")
