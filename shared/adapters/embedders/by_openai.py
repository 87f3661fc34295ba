"""An embedding model on an OpenAI-compatible server."""

import httpx

from shared.adapters.embedders.served import ServedEmbedder, unit_vector
from shared.adapters.openai import catalogue, client
from shared.domain.model_servers import ModelServer
from shared.errors import Unavailable, VoidError


class OpenAiEmbedder(ServedEmbedder):
    def __init__(self, server: ModelServer, name: str) -> None:
        super().__init__("openai", name)
        self._server = server
        self._may_ignore_name = True

    def _request_vectors(self, texts: list[str], timeout: httpx.Timeout) -> list[list[float]]:
        self._require_same_model()
        request = {"model": self._name, "input": texts, "encoding_format": "float"}
        reply = client.request_json(self._server, "/embeddings", request, timeout)
        try:
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            return [unit_vector(row["embedding"]) for row, _ in zip(rows, texts, strict=True)]
        except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError):
            raise VoidError(f"{self._server.url} gave no usable vectors from {self._name}.") from None

    def _require_same_model(self) -> None:
        """llama.cpp answers with its one model, whichever is asked for. Vectors of two models must never mix."""
        if not self._may_ignore_name:
            return
        entries = catalogue.fetch_entries(self._server)
        self._may_ignore_name = len(entries) <= 1
        names = [name for entry in entries for name in (entry["id"], *(entry.get("aliases") or []))]
        if len(entries) == 1 and not {self._name, f"{self._name}:latest"} & set(names):
            raise Unavailable(
                f"{self._server.url} has the model {names[0]}, and not {self._name}. "
                "Choose it under Settings, Models."
            )
