"""Gets an answer under a JSON schema from an OpenAI-compatible server."""

from shared.adapters.openai import catalogue
from shared.adapters.openai.client import CHAT_TIMEOUT, Json, length_limit, request_json
from shared.domain.model_servers import ModelServer
from shared.errors import Permanent, VoidError

_LARGEST_CONTEXT = 8192
_ROOM_FOR_THOUGHTS = 4096


class StructuredModel:
    def __init__(self, server: ModelServer, name: str | None) -> None:
        self._server, self._model = server, catalogue.fetch_model(server, name)

    def context_size(self) -> int:
        return min(self._model.context, _LARGEST_CONTEXT)

    def generate_json(
        self, system: str, prompt: str, schema: Json, *, tokens: int, temperature: float
    ) -> str:
        """Return the model's answer. It is complete, but may still be wrong."""
        # Not every server can turn thinking off, and thoughts count as a part of the answer.
        tokens += min(self._model.context - self.context_size(), _ROOM_FOR_THOUGHTS)
        request: Json = {
            "model": self._model.name,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            "temperature": temperature,
            **length_limit(self._server, tokens),
        }
        if self._model.owner in ("llamacpp", "vllm"):
            request["chat_template_kwargs"] = {"enable_thinking": False}
        form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        try:
            return self._request_text(request | {"response_format": form})
        except Permanent as error:
            # The prompt names the fields too, so a model that refuses one of these can do without.
            if not any(word in error.message for word in ("response_format", "json_schema", "temperature")):
                raise
        del request["temperature"]
        return self._request_text(request)

    def _request_text(self, request: Json) -> str:
        reply = request_json(self._server, "/chat/completions", request, CHAT_TIMEOUT)
        try:
            return str(reply["choices"][0]["message"].get("content") or "")
        except (LookupError, TypeError, AttributeError):
            raise VoidError(
                f"{self._server.url} gave a reply without an answer.", code="model_failed"
            ) from None
