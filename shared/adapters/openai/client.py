"""Sends requests to an OpenAI-compatible server, and reads the many shapes of its errors."""

import json
import re
from functools import cache
from typing import Any

import httpx

from shared.domain.model_servers import ModelServer
from shared.domain.models import one_line
from shared.errors import Permanent, PromptTooLong, Unavailable, VoidError

Json = dict[str, Any]

ASK_TIMEOUT = httpx.Timeout(15, connect=5)
# Without a GPU, reading a full context takes minutes before the first word comes.
CHAT_TIMEOUT = httpx.Timeout(900, connect=5)

_REASON_LENGTH = 400
_TOO_LONG = re.compile(
    r"context (length|size|window)|too large to process|max(imum)? context|too long|too many tokens", re.I
)
_NO_TOOLS = re.compile(r"tool choice requires|support tool|tools param requires", re.I)
_NO_MODEL = re.compile(r"valid model|no models loaded|failed to load|model .*not found", re.I)


class ToolsRefused(Permanent):
    """The model cannot call tools, or the server was started without them."""


def request_json(
    server: ModelServer, path: str, body: Json | None = None, timeout: httpx.Timeout = ASK_TIMEOUT
) -> Json:
    """GET a path, or POST a body to it. Redirects are not followed, so the key goes nowhere else."""
    try:
        reply = _http_client().request(
            "POST" if body else "GET", server.url + path, json=body, headers=server.headers, timeout=timeout
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.ReadTimeout) and timeout is CHAT_TIMEOUT:
            raise VoidError(
                f"{server.url} said nothing for {timeout.read:.0f} s.", code="model_failed"
            ) from error
        raise connection_error(server, error) from error
    return parse_reply(server, reply.status_code, reply.content)


def connection_error(server: ModelServer, error: Exception) -> VoidError:
    cause = server.redact(str(error)).rstrip(".") or type(error).__name__
    return Unavailable(f"{server.url} cannot be reached: {cause}.")


def parse_reply(server: ModelServer, status: int, content: bytes) -> Json:
    """Parse a reply or one event of a stream, and raise the error that it reports."""
    try:
        data = json.loads(content)
    except ValueError:
        data = None
    if not isinstance(data, dict):
        if status == 401:
            raise _error_for(server, status, "")
        raise Unavailable(
            f"{server.url} answers with status {status}, and not as an OpenAI-compatible server does. "
            "The address usually ends in /v1."
        )
    # OpenRouter and LM Studio report some errors with the status 200.
    if status < 300 and not data.get("error"):
        return data
    error = data.get("error") or data
    if not isinstance(error, dict):
        raise _error_for(server, status, str(error))
    if status < 300 and isinstance(error.get("code"), int):
        status = error["code"]
    # OpenRouter's own message is only "Provider returned error".
    upstream = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    reasons = (error.get("message") or error.get("detail"), upstream)
    raise _error_for(server, status, ": ".join(str(it) for it in reasons if it))


def length_limit(server: ModelServer, tokens: int) -> Json:
    """Return the field that limits a reply. OpenAI refuses the older name, which alone some others know."""
    return {"max_completion_tokens" if server.host == "api.openai.com" else "max_tokens": tokens}


def _error_for(server: ModelServer, status: int, reason: str) -> VoidError:
    reason = one_line(server.redact(reason))[:_REASON_LENGTH] or f"status {status}"
    message = f"{server.url} answers: {reason}"
    if status == 401:
        return Unavailable(f"{server.url} {'refuses the API key' if server.key else 'needs an API key'}.")
    if _NO_TOOLS.search(reason):
        return ToolsRefused(message, code="model_failed")
    if _TOO_LONG.search(reason) and status != 429:
        return PromptTooLong(message, code="too_long")
    # These errors are not caused by the text, and would hit every other text until someone fixes them.
    if status in (402, 404, 405, 429, 501, 502, 503) or _NO_MODEL.search(reason):
        return Unavailable(message)
    return (Permanent if status in (400, 403, 422) else VoidError)(message, code="model_failed")


@cache
def _http_client() -> httpx.Client:
    return httpx.Client(trust_env=False)
