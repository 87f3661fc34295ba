"""An embedding model that Ollama serves."""

import httpx

from shared.adapters import ollama
from shared.adapters.embedders.served import ServedEmbedder
from shared.errors import PromptTooLong, Unavailable, VoidError


class OllamaEmbedder(ServedEmbedder):
    def __init__(self, name: str) -> None:
        super().__init__("ollama", name)

    def _request_vectors(self, texts: list[str], timeout: httpx.Timeout) -> list[list[float]]:
        request = {"model": self._name, "input": texts, "truncate": False}
        reply = ollama.request_json("POST", "/api/embed", request, timeout, self._error_for_status)
        vectors: list[list[float]] = reply.get("embeddings") or []
        if len(vectors) != len(texts):
            raise self._error_for_status(200, "vectors are missing")
        return vectors

    def _error_for_status(self, status: int, reason: str) -> Exception:
        if status == 400 and "context length" in reason:
            return PromptTooLong(reason)
        if status == 503 or "does not support" in reason:
            return Unavailable(f"Ollama cannot embed with {self._name}: {reason}")
        return VoidError(f"Ollama failed to embed with {self._name}: {reason}")
