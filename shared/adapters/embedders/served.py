"""What the embedding models on other servers have in common: prefixes, time limits, and texts that are too long."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import httpx

from shared.errors import PromptTooLong, Unavailable

# Past this, a search goes on with words alone.
_QUERY_TIMEOUT = httpx.Timeout(10)
_PASSAGES_TIMEOUT = httpx.Timeout(300)
# What a model was trained to see before a query and before a passage.
_PREFIXES = {
    "nomic-embed": ("search_query: ", "search_document: "),
    "mxbai-embed": ("Represent this sentence for searching relevant passages: ", ""),
}


class ServedEmbedder(ABC):
    def __init__(self, provider: str, name: str) -> None:
        self.model = f"{provider}:{name.removesuffix(':latest')}"
        self._name = name
        prefixes = (pair for family, pair in _PREFIXES.items() if family in name)
        self._query_prefix, self._passage_prefix = next(prefixes, ("", ""))

    def embed_passages(self, texts: Sequence[str]) -> list[list[float]]:
        return self._embed_texts(texts, self._passage_prefix, _PASSAGES_TIMEOUT) if texts else []

    def embed_query(self, text: str) -> list[float]:
        return self._embed_texts([text], self._query_prefix, _QUERY_TIMEOUT)[0]

    def _embed_texts(self, texts: Sequence[str], prefix: str, timeout: httpx.Timeout) -> list[list[float]]:
        """Embed texts. One that is too long is embedded in halves, so that its end still counts."""
        try:
            return self._request_vectors([prefix + text for text in texts], timeout)
        except PromptTooLong:
            if len(texts) > 1:
                return [self._embed_texts([text], prefix, timeout)[0] for text in texts]
        [text] = texts
        if len(text) < 2:
            raise Unavailable(f"The context of the model {self._name} is too short for any text.")
        halves = self._embed_texts([text[: len(text) // 2], text[len(text) // 2 :]], prefix, timeout)
        return [unit_vector([first + second for first, second in zip(*halves, strict=True)])]

    @abstractmethod
    def _request_vectors(self, texts: list[str], timeout: httpx.Timeout) -> list[list[float]]:
        """Return a vector of length 1 for each text, or raise `PromptTooLong`."""


def unit_vector(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    return [value / length for value in vector]
