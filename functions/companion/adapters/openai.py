"""A model on an OpenAI-compatible server."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from itertools import groupby
from typing import Any

import httpx

from functions.companion.adapters.openai_reply import StreamedReply
from functions.companion.ports import (
    Json,
    ModelAbilities,
    ModelFailed,
    ModelReply,
    Prompt,
    Round,
    ToolsNotSupported,
)
from shared.adapters.openai import catalogue, client
from shared.domain.model_servers import ModelServer
from shared.errors import VoidError
from shared.model_settings import model_settings

# Prose takes about four; ids and JSON take fewer.
_CHARACTERS_PER_TOKEN = 3
# A hosted model may take a million tokens, and bills for each of them in every round.
_LARGEST_CONTEXT = 65_536
_LONGEST_REPLY = 8192
_LIMITS = ("pattern", "maxLength", "maxItems", "format")


class OpenAi:
    def __init__(self, model: str | None) -> None:
        chosen = model_settings()
        self._server, self._model = chosen.openai_server, model or chosen.openai_model
        self._longest_reply = self._room_for_thoughts = 0

    async def fetch_abilities(self) -> ModelAbilities:
        try:
            model = await asyncio.to_thread(catalogue.fetch_model, self._require_server(), self._model)
        except VoidError as error:
            raise ModelFailed(error.message) from error
        tokens, self._model = min(model.context, _LARGEST_CONTEXT), model.name
        # No server says whether a model thinks, so each has room for it.
        self._longest_reply = min(tokens * 5 // 16, _LONGEST_REPLY)
        self._room_for_thoughts = tokens // 16 * _CHARACTERS_PER_TOKEN
        room = (tokens - self._longest_reply) * _CHARACTERS_PER_TOKEN - self._room_for_thoughts
        return ModelAbilities(room, model.calls_tools)

    async def generate_reply(self, prompt: Prompt, on_text: Callable[[str], None]) -> ModelReply:
        server, reply = self._require_server(), StreamedReply(on_text)
        try:
            async with aclosing(_stream_events(server, self._request_body(server, prompt))) as events:
                async for event in events:
                    reply.add(event)
        except client.ToolsRefused as error:
            raise ToolsNotSupported(error.message) from error
        except VoidError as error:
            raise ModelFailed(error.message) from error
        return reply.finish()

    def _require_server(self) -> ModelServer:
        if self._server is None:
            raise ModelFailed(
                "This companion is set to use an OpenAI-compatible server, but none is connected. Connect one "
                "under Settings, Models, or set `VOID_OPENAI_URL`."
            )
        return self._server

    def _request_body(self, server: ModelServer, prompt: Prompt) -> Json:
        # The templates of Gemma and Mistral refuse roles that do not alternate, beginning with the user.
        said = [
            {"role": role, "content": "\n\n".join(text for _, text in lines)}
            for role, lines in groupby(prompt.lines, lambda line: line[0])
        ]
        messages: list[Json] = [{"role": "system", "content": prompt.system}]
        messages += said if said[0]["role"] == "user" else said[1:]
        for number, past in enumerate(prompt.rounds, 1):
            room = self._room_for_thoughts if number == len(prompt.rounds) else 0
            messages += _round_messages(past, number, room)
        body = {"model": self._model, "messages": messages, "stream": True}
        if prompt.tools:
            functions = (
                {"name": t.name, "description": t.description, "parameters": _without_limits(t.schema)}
                for t in prompt.tools
            )
            body["tools"] = [{"type": "function", "function": function} for function in functions]
            body["tool_choice"] = "auto" if prompt.may_call else "none"
        return body | client.length_limit(server, self._longest_reply)


def _without_limits(schema: Any) -> Any:
    """llama.cpp makes a grammar of the schemas, and refuses most patterns and large bounds. Void checks them itself."""
    if isinstance(schema, list):
        return [_without_limits(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # An argument may have one of these names too, and then has a schema.
    return {k: _without_limits(v) for k, v in schema.items() if k not in _LIMITS or isinstance(v, dict)}


def _round_messages(past: Round, number: int, room_for_thoughts: int) -> list[Json]:
    raw = past.reply.raw
    # Mistral takes only ids of nine letters and digits.
    ids = [
        given or f"call{number:02}{index:03}"
        for index, given in enumerate(raw.get("call_ids") or [""] * len(past.reply.calls))
    ]
    calls = [
        {"id": id_, "type": "function", "function": {"name": it.tool, "arguments": json.dumps(it.arguments)}}
        for id_, it in zip(ids, past.reply.calls, strict=True)
    ]
    said: Json = {"role": "assistant", "content": past.reply.text, "tool_calls": calls}
    if details := raw.get("reasoning_details"):
        # They are signed, so they go back whole.
        said["reasoning_details"] = details
    elif room_for_thoughts and (field := raw.get("thinking_field")):
        said[field] = raw["thinking"][-room_for_thoughts:]
    results = zip(ids, past.results, strict=True)
    return [said, *({"role": "tool", "tool_call_id": id_, "content": text} for id_, text in results)]


async def _stream_events(server: ModelServer, body: Json) -> AsyncGenerator[Json, None]:
    url, verify = f"{server.url}/chat/completions", server.url.startswith("https")
    try:
        async with (
            httpx.AsyncClient(timeout=client.CHAT_TIMEOUT, trust_env=False, verify=verify) as http,
            http.stream("POST", url, json=body, headers=server.headers) as reply,
        ):
            if not (reply.is_success and "event-stream" in reply.headers.get("Content-Type", "")):
                yield client.parse_reply(server, reply.status_code, await reply.aread())
                return
            async for line in _read_lines(reply):
                field, _, data = line.partition(b":")
                if field == b"data" and data.strip() == b"[DONE]":
                    return
                if field == b"data" and data.strip():
                    yield client.parse_reply(server, reply.status_code, data)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise client.connection_error(server, error) from error


async def _read_lines(reply: httpx.Response) -> AsyncIterator[bytes]:
    # Not `aiter_lines`, which also ends a line at the U+0085 that a JSON string may hold.
    rest = b""
    async for data in reply.aiter_bytes():
        *lines, rest = (rest + data).split(b"\n")
        for line in lines:
            yield line
    yield rest
