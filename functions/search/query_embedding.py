"""Embeds a query with each model that the index has vectors from, and starts the search by meaning."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from functions.search import semantic_search
from functions.search.models import Mode
from functions.search.semantic_search import SemanticSearch
from functions.search.store import hits, vectors
from functions.search.store.search_filter import SearchFilter
from shared.adapters.embedders import configured_embedder
from shared.db import Db, read_in_parallel
from shared.errors import VoidError
from shared.model_settings import model_settings

_embedding_threads = ThreadPoolExecutor(4, "embed-query")


class EmbeddedQuery(NamedTuple):
    meaning: SemanticSearch | None
    warnings: list[str]


class StartedSearch(NamedTuple):
    """A search by meaning that may still be running. Call a field to wait for it."""

    embedded: Callable[[], EmbeddedQuery]
    nearest: Callable[[], dict[int, float]]


def start_search(
    db: Db, text: str, mode: Mode, read_filter: Callable[[], SearchFilter], limit: int
) -> tuple[StartedSearch, SearchFilter]:
    """Start looking for the nearest items. The filter is read only once the model is at work."""

    def find_nearest(db: Db, embedded: EmbeddedQuery) -> dict[int, float]:
        return embedded.meaning.nearest_items(db, within, limit) if embedded.meaning else {}

    if mode == "hybrid" and model_settings().embedder == "builtin":
        embedded = _embedding_threads.submit(_embed_with_current_model, text).result
        if not vectors.other_models(db, configured_embedder().model):
            within = read_filter()
            return StartedSearch(
                embedded, read_in_parallel(db, lambda db: find_nearest(db, embedded()))
            ), within
    # A server may take seconds, for which no transaction is kept open.
    done = EmbeddedQuery(None, []) if mode == "text" else embed_text(db, text, alone=mode == "semantic")
    within = read_filter()
    nearest = find_nearest(db, done)
    return StartedSearch(lambda: done, lambda: nearest), within


def embed_text(db: Db, text: str, *, alone: bool = False) -> EmbeddedQuery:
    model, present, warnings = "", [], []
    # The model is asked first: the transaction begins with the first statement.
    try:
        model = configured_embedder().model
        present.append(SemanticSearch.for_text(text, alone=alone))
    except VoidError as error:
        warnings.append(error.message)
    formers = vectors.other_models(db, model)
    reached = semantic_search.searches_for_models(formers, text, alone=alone)
    if not (meaning := semantic_search.combine_searches(present + reached)):
        return _unavailable(warnings)
    if formers:
        whole = bool(present) and len(reached) == len(formers)
        warnings.insert(0, _model_change_warning(db, model, whole=whole))
    return EmbeddedQuery(meaning, warnings)


def embed_item(db: Db, key: int) -> EmbeddedQuery:
    model = configured_embedder().model
    if vectors.other_models(db, model):
        # Its vectors are from one model, so only its text can be compared in every model.
        return embed_text(db, hits.opening_text(db, key))
    if (vector := vectors.mean_vector(db, model, key)) is None:
        return EmbeddedQuery(None, ["This item has not been embedded yet."])
    return EmbeddedQuery(SemanticSearch(model, vector), [])


def _embed_with_current_model(text: str) -> EmbeddedQuery:
    try:
        return EmbeddedQuery(SemanticSearch.for_text(text), [])
    except VoidError as error:
        return _unavailable([error.message])


def _unavailable(causes: list[str]) -> EmbeddedQuery:
    return EmbeddedQuery(None, [f"Search by meaning is unavailable. {cause}" for cause in causes])


def _model_change_warning(db: Db, model: str, *, whole: bool) -> str:
    done, total = vectors.embedding_progress(db, model)
    meanwhile = "uses the earlier model for the rest" if whole else "may not cover everything until then"
    return f"Embeddings are being remade with a new model ({done:,} of {total:,} items). Search by meaning {meanwhile}."
