"""The semantic half of a search: it finds passages whose vectors are near the query's."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from functions.search.store import vectors
from functions.search.store.search_filter import SearchFilter
from shared.adapters.embedders import configured_embedder, embedder_for_model
from shared.db import Db
from shared.errors import VoidError
from shared.ports import Embedder

_ROUNDS = 3
_MIN_COSINE = 0.2
_MIN_COSINE_SEMANTIC_ONLY = 0.12
"""A purely semantic search should find the nearest passage even if only one sentence of it fits."""
_SHARE_OF_BEST = 0.5
_MARGIN = 0.02
_MARGIN_FOR_ONE_WORD = 0.06
"""A made-up word looks a little like every rare one."""
_NOISE = ("xqzvk", "zzyzxq wvkj", "qwxzplorf", "a8f3k2j9x7", "flurbnax", "asdfghjkl", "blorptang", "kjhgf")


@dataclass(frozen=True)
class SemanticSearch:
    model: str
    vector: list[float]
    floor: float = _MIN_COSINE
    """A passage that is no nearer than this is not about the query."""
    baseline: float = 0
    """The cosine of an unrelated text, with this model."""

    @classmethod
    def for_text(cls, text: str, *, alone: bool = False, chosen: Embedder | None = None) -> "SemanticSearch":
        """Embed a query and set its floor.

        Every vector has a nearest passage, so a hit must be nearer than random letters are.
        """
        chosen = chosen or configured_embedder()
        vector = chosen.embed_query(text)
        margin = _MARGIN if len(text.split()) > 1 else _MARGIN_FOR_ONE_WORD
        noise = _noise_vectors(chosen.embed_query) @ vector
        floor = max(float(noise.max()) + margin, _MIN_COSINE_SEMANTIC_ONLY if alone else _MIN_COSINE)
        return cls(chosen.model, vector, floor, float(noise.mean()))

    def drop_unrelated(self, cosines: Mapping[int, float], matching: Collection[int]) -> dict[int, float]:
        """Drop the items that neither match by their words nor are near enough."""
        least = max(self.floor, _SHARE_OF_BEST * max(cosines.values(), default=0))
        return {key: cosine for key, cosine in cosines.items() if cosine > least or key in matching}

    def normalise_cosines(self, cosines: Mapping[int, float]) -> dict[int, float]:
        """Scale cosines to run from 0 for an unrelated text to 1, whatever the model."""
        return {key: max(0, cosine - self.baseline) / (1 - self.baseline) for key, cosine in cosines.items()}

    def nearest_items(self, db: Db, within: SearchFilter, limit: int) -> dict[int, float]:
        """Return about `limit` items, each with the cosine of its nearest passage."""
        if within.is_restrictive(db) and (keys := vectors.keys_for_exact_scan(db, within)) is not None:
            found = self.item_cosines(db, keys)
            return {key: found[key] for key in sorted(found, key=lambda key: -found[key])[:limit]}
        found, per_round = {}, limit * 3 // 2
        # One long document can fill a whole round with its own passages.
        for _ in range(_ROUNDS):
            passages = vectors.nearest_passages(db, self.model, self.vector, within, found, per_round)
            found |= dict(sorted(passages, key=lambda passage: passage[1]))
            if len(found) >= limit / 2 or len(passages) < per_round or passages[-1][1] < self.floor:
                break
        return found

    def item_cosines(self, db: Db, keys: Collection[int]) -> dict[int, float]:
        return vectors.item_cosines(db, self.model, self.vector, keys) if keys else {}

    def passage_cosines(self, db: Db, keys: Collection[int]) -> dict[int, dict[int, float]]:
        return vectors.passage_cosines(db, self.model, self.vector, keys) if keys else {}


@cache
def _noise_vectors(embed: Callable[[str], list[float]]) -> NDArray[np.float64]:
    return np.array([embed(text) for text in _NOISE])


def searches_for_models(models: Iterable[str], text: str, *, alone: bool) -> list[SemanticSearch]:
    """Embed the query with each of these models that is still available."""
    searches = []
    for model in models:
        with suppress(VoidError):
            searches.append(SemanticSearch.for_text(text, alone=alone, chosen=embedder_for_model(model)))
    return searches


def combine_searches(searches: list[SemanticSearch]) -> SemanticSearch | None:
    if len(searches) < 2:
        return next(iter(searches), None)
    return _MultiModelSearch(**vars(searches[0]), searches=tuple(searches))


@dataclass(frozen=True)
class _MultiModelSearch(SemanticSearch):
    """A search over several models. Its cosines are on the scale of the first."""

    searches: tuple[SemanticSearch, ...] = ()

    def nearest_items(self, db: Db, within: SearchFilter, limit: int) -> dict[int, float]:
        return self._rescale((search, search.nearest_items(db, within, limit)) for search in self.searches)

    def item_cosines(self, db: Db, keys: Collection[int]) -> dict[int, float]:
        return self._rescale((search, search.item_cosines(db, keys)) for search in self.searches)

    def passage_cosines(self, db: Db, keys: Collection[int]) -> dict[int, dict[int, float]]:
        found = [(search, search.passage_cosines(db, keys)) for search in self.searches]
        return {key: self._rescale((it, cosines.get(key, {})) for it, cosines in found) for key in keys}

    def _rescale(self, found: Iterable[tuple[SemanticSearch, Mapping[int, float]]]) -> dict[int, float]:
        """Count each cosine from its model's baseline: unrelated texts score 0 with one, and 0.7 with another."""
        scaled = (
            (key, self.baseline + (cosine - search.baseline) * (1 - self.baseline) / (1 - search.baseline))
            for search, cosines in found
            for key, cosine in cosines.items()
        )
        return dict(sorted(scaled, key=lambda pair: pair[1]))
