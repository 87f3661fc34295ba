"""Updates the search index, inside the transaction that changes the indexed item."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any
from uuid import UUID, uuid4

from functions.search import bm25, passages, postings, words
from functions.search.models import Document, EmbedJob, Ready
from functions.search.store import items
from functions.search.store.items import IndexedItem
from shared import queue
from shared.adapters.embedders import configured_embedder
from shared.context import Context
from shared.db import Db

EMBED_QUEUE = "embed"


def index_document(
    ctx: Context, document: Document, *, bulk: bool = False, then: str | None = None, embed: bool = True
) -> None:
    """Make a document's text searchable, and queue its new passages for embedding.

    Once all are embedded, a `Ready` message goes to the queue named `then`. Without `embed`, the passages wait
    for the next change of the text, or for `reindex`.
    """
    new = passages.split_sections(document.sections)
    item = items.upsert(ctx.db, document)
    items.replace_passages(ctx.db, item, new)
    _write_postings(ctx.db, item, (passage.text for passage in new))
    if embed:
        queue_embedding(ctx.db, item, bulk=bulk, then=then)


def update_labels(ctx: Context, document: Document) -> None:
    """Update a document's title, names, tags, space and project in the index, but not its text."""
    if (before := items.get(ctx.db, document.id, lock=True)) is None:
        return
    item = items.upsert(ctx.db, document)
    if _label_texts(item) != _label_texts(before):
        _write_label_postings(ctx.db, item, item.language)
    if item.title != before.title:
        opening = items.list_passages(ctx.db, item.key, passages.PASSAGES_WITH_TITLE)
        items.replace_passages(ctx.db, item, opening, opening_only=True)
        queue_embedding(ctx.db, item, bulk=False)


def update_tags(ctx: Context, id: UUID, tags: list[str]) -> None:
    if item := items.set_tags(ctx.db, id, tags):
        _write_label_postings(ctx.db, item, item.language)


def set_hidden(ctx: Context, id: UUID, hidden: bool) -> None:
    items.set_hidden(ctx.db, id, hidden)


def restrict_item(ctx: Context, id: UUID, reach: dict[str, Any] | None) -> None:
    """Hide an item from actors whose scopes do not cover these `spaces` and `types`. None lifts the restriction."""
    items.set_reach(ctx.db, id, reach)


def remove_items(ctx: Context, ids: list[UUID]) -> None:
    items.delete(ctx.db, ids)


def queue_embedding(
    db: Db, item: IndexedItem, *, bulk: bool, then: str | None = None, start: int = 0
) -> None:
    """Queue the next step of embedding a locked item. If none is left, notify the queue named `then`."""
    model, then = configured_embedder().model, then or item.next_queue
    if waiting := items.unembedded_passages(db, item.key, model, start, 1):
        job = EmbedJob(id=item.id, ticket=uuid4(), start=min(waiting))
        items.set_embedding_job(db, item.key, model, job.ticket, then)
        queue.send(db, EMBED_QUEUE, job, bulk=bulk)
        return
    items.set_embedding_job(db, item.key, model, None, None)
    if then:
        queue.send(db, then, Ready(type=item.type, id=item.id), bulk=bulk)


def lock_next_outdated(db: Db) -> IndexedItem | None:
    return items.lock_outdated(db, words.search_language(), words.EDITION, configured_embedder().model)


def reindex_item(db: Db, item: IndexedItem) -> None:
    """Index a locked item again with the current language and model."""
    if (item.language, item.edition) != (words.search_language(), words.EDITION):
        _write_postings(db, item, (passage.text for passage in items.list_passages(db, item.key)))
    if item.model != configured_embedder().model:
        queue_embedding(db, item, bulk=True)


def mask_indexed(db: Db, id: UUID, mask: Callable[[str], str]) -> None:
    """Mask what the index already holds of an item. Changed passages are embedded again by `reindex`."""
    if (before := items.get(db, id, lock=True)) is None:
        return
    old = items.list_passages(db, before.key)
    new = [replace(it, text=mask(it.text), heading=it.heading and mask(it.heading)) for it in old]
    item = before.model_copy(update={"title": mask(before.title), "names": list(map(mask, before.names))})
    if (item, new) != (before, old):
        items.set_label(db, item)
        items.replace_passages(db, item, new)
        _write_postings(db, item, (passage.text for passage in new))
        items.set_embedding_job(db, item.key, "", None, item.next_queue)


def _write_postings(db: Db, item: IndexedItem, texts: Iterable[str]) -> None:
    language = words.search_language()
    body = postings.body_postings(texts, language)
    weigh = cache(partial(bm25.term_weight, words=body.end))
    in_text = ((False, term, weigh(count), places) for term, count, places in body.entries())
    in_label = ((True, *row) for row in label_postings(item, language))
    items.replace_postings(db, item, chain(in_text, in_label))
    items.set_layout(db, item.key, language, words.EDITION, body.end, body.packed_starts())


def label_postings(item: IndexedItem | Document, language: str) -> Iterator[tuple[str, float, bytearray]]:
    """Return the term, weight and places of each word in the item's title, names and tags."""
    label = postings.label_postings(_label_texts(item), language)
    return ((term, bm25.LABEL_WEIGHT, places) for term, _, places in label.entries())


def _write_label_postings(db: Db, item: IndexedItem, language: str) -> None:
    items.replace_label_postings(db, item.key, label_postings(item, language))


def _label_texts(item: IndexedItem | Document) -> list[str]:
    return list(dict.fromkeys([item.title, *item.names, *item.tags]))


def index_labels(ctx: Context, documents: list[Document], *, bulk: bool) -> None:
    """Make the documents findable by title, names and tags, and queue their titles for embedding."""
    language, (blank,) = words.search_language(), passages.split_sections([])
    body = postings.body_postings([blank.text], language)
    model, starts = configured_embedder().model, f"\\x{body.packed_starts().hex()}"
    layout = {"language": language, "edition": words.EDITION, "words": body.end, "starts": starts}
    jobs = [EmbedJob(id=document.id, ticket=uuid4(), start=0) for document in documents]
    rows = [
        document.model_dump(mode="json") | layout | {"model": model, "ticket": str(job.ticket)}
        for document, job in zip(documents, jobs, strict=True)
    ]
    keys = items.insert_many(ctx.db, rows)
    items.add_passages(ctx.db, ((keys[d.id], d.title, 0, blank) for d in documents))
    labels = ((keys[d.id], True, *row) for d in documents for row in label_postings(d, language))
    items.add_postings(ctx.db, labels)
    if bulk:
        queue.send_bulk(ctx.db, EMBED_QUEUE, jobs)
    else:
        for job in jobs:
            queue.send(ctx.db, EMBED_QUEUE, job)
