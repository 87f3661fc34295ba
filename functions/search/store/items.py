"""Writes to the index. Each holds its item's row lock, and no row is shared between items."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from functions.search.models import Document
from functions.search.passages import Passage
from functions.search.store.literals import halfvec_literal
from shared.db import Db

_ITEM = "key, id, type, title, names, tags, language, edition, model, ticket, next_queue"


class IndexedItem(BaseModel):
    key: int
    id: UUID
    type: str
    title: str
    names: list[str]
    tags: list[str]
    language: str
    edition: int
    model: str
    ticket: UUID | None
    next_queue: str | None
    is_new: bool = False
    """It was inserted just now, so it has no passages, postings or vectors to replace."""


def upsert(db: Db, document: Document) -> IndexedItem:
    values = document.model_dump(exclude={"sections"})
    changes = """kind = %(kind)s, title = %(title)s, names = %(names)s, tags = %(tags)s,
                 space_id = %(space_id)s, project_id = %(project_id)s, updated_at = now(), site = %(site)s,
                 reading_state = %(reading_state)s, favourite = %(favourite)s,
                 created_at = coalesce(%(created_at)s, search_items.created_at)"""
    # An insert uses up a key even if it conflicts, and regular gaps would skew the sample of every 32nd.
    return db.first(
        IndexedItem, f"UPDATE search_items SET {changes} WHERE id = %(id)s RETURNING {_ITEM}", **values
    ) or db.one(
        IndexedItem,
        f"""INSERT INTO search_items (id, type, kind, title, names, tags, space_id, project_id,
                                      site, reading_state, favourite, created_at)
            VALUES (%(id)s, %(type)s, %(kind)s, %(title)s, %(names)s, %(tags)s, %(space_id)s, %(project_id)s,
                    %(site)s, %(reading_state)s, %(favourite)s, coalesce(%(created_at)s, now()))
            ON CONFLICT (id) DO UPDATE SET {changes} RETURNING {_ITEM}, xmax = 0 AS is_new""",
        **values,
    )


def insert_many(db: Db, rows: list[dict[str, Any]]) -> dict[UUID, int]:
    """Insert new items in one statement, and return each one's key."""
    columns = """id, type, kind, title, names, tags, space_id, project_id, site, reading_state, favourite,
                 language, edition, words, starts, model, ticket"""
    sql = f"""INSERT INTO search_items ({columns}, created_at)
              SELECT {columns}, coalesce(created_at, now())
              FROM jsonb_populate_recordset(NULL::search_items, %(rows)s) RETURNING id, key"""
    added = db.rows(sql, rows=Jsonb(rows))
    return {row["id"]: row["key"] for row in added}


def get(db: Db, id: UUID, *, lock: bool = False) -> IndexedItem | None:
    sql = f"SELECT {_ITEM} FROM search_items WHERE id = %(id)s{' FOR UPDATE' if lock else ''}"
    return db.first(IndexedItem, sql, id=id)


def lock_outdated(db: Db, language: str, edition: int, model: str) -> IndexedItem | None:
    """Lock an item that was indexed under other settings, and that no one else is writing."""
    # As ranges, each of these is read from an index; `<>` would scan the table.
    sql = f"""SELECT {_ITEM} FROM search_items
              WHERE language < %(language)s OR language > %(language)s OR edition < %(edition)s
                 OR model < %(model)s OR model > %(model)s
              LIMIT 1 FOR UPDATE SKIP LOCKED"""
    return db.first(IndexedItem, sql, language=language, edition=edition, model=model)


def set_tags(db: Db, id: UUID, tags: list[str]) -> IndexedItem | None:
    sql = f"UPDATE search_items SET tags = %(tags)s, updated_at = now() WHERE id = %(id)s RETURNING {_ITEM}"
    return db.first(IndexedItem, sql, id=id, tags=tags)


def set_label(db: Db, item: IndexedItem) -> None:
    sql = "UPDATE search_items SET title = %(title)s, names = %(names)s WHERE key = %(key)s"
    db.execute(sql, key=item.key, title=item.title, names=item.names)


def set_hidden(db: Db, id: UUID, hidden: bool) -> None:
    db.execute("UPDATE search_items SET hidden = %(hidden)s WHERE id = %(id)s", id=id, hidden=hidden)


def set_reach(db: Db, id: UUID, reach: dict[str, Any] | None) -> None:
    db.execute("UPDATE search_items SET reach = %(reach)s WHERE id = %(id)s", id=id, reach=reach)


def set_layout(db: Db, key: int, language: str, edition: int, words: int, starts: bytes) -> None:
    sql = """UPDATE search_items
             SET language = %(language)s, edition = %(edition)s, words = %(words)s, starts = %(starts)s
             WHERE key = %(key)s"""
    db.execute(sql, key=key, language=language, edition=edition, words=words, starts=starts)


def set_embedding_job(db: Db, key: int, model: str, ticket: UUID | None, next_queue: str | None) -> None:
    sql = """UPDATE search_items SET model = %(model)s, ticket = %(ticket)s, next_queue = %(next_queue)s
             WHERE key = %(key)s"""
    db.execute(sql, key=key, model=model, ticket=ticket, next_queue=next_queue)


def delete(db: Db, ids: list[UUID]) -> None:
    keys = db.column("DELETE FROM search_items WHERE id = ANY(%(ids)s) RETURNING key", ids=ids)
    for table in ("search_passages", "search_postings", "search_vectors"):
        db.execute(f"DELETE FROM {table} WHERE item = ANY(%(keys)s::integer[])", keys=keys)


def list_passages(db: Db, key: int, limit: int | None = None) -> list[Passage]:
    sql = """SELECT text, heading, page, seconds, line_seconds, highlight_id FROM search_passages
             WHERE item = %(key)s ORDER BY position LIMIT %(limit)s"""
    rows = db.rows(sql, key=key, limit=limit)
    return [Passage(**row) for row in rows]


def replace_passages(db: Db, item: IndexedItem, new: list[Passage], *, opening_only: bool = False) -> None:
    """Replace an item's passages, and delete only the vectors of text that is gone."""
    sql = "DELETE FROM search_passages WHERE item = %(key)s AND (%(all)s OR position < %(count)s)"
    if not item.is_new:
        db.execute(sql, key=item.key, all=not opening_only, count=len(new))
    add_passages(db, ((item.key, item.title, position, passage) for position, passage in enumerate(new)))
    if not item.is_new:
        delete_unused_vectors(db, item.key)


def delete_unused_vectors(db: Db, key: int) -> None:
    # EXCEPT, and not an anti-join: statistics know nothing yet of a long item, and this is never quadratic.
    sql = """DELETE FROM search_vectors WHERE item = %(key)s AND digest = ANY(ARRAY(
                 SELECT digest FROM search_vectors WHERE item = %(key)s
                 EXCEPT SELECT digest FROM search_passages WHERE item = %(key)s))"""
    db.execute(sql, key=key)


def add_passages(db: Db, passages: Iterable[tuple[int, str, int, Passage]]) -> None:
    """Insert passages, each given with its item's key and title, and its position."""
    place = {"page": "int4", "seconds": "float8", "line_seconds": "float8[]", "heading": "text"}
    place |= {"highlight_id": "uuid"}
    rows = (
        (key, position, it.digest(title, position), it.text, *(getattr(it, name) for name in place))
        for key, title, position, it in passages
    )
    columns = {"item": "int4", "position": "int4", "digest": "bytea", "text": "text"} | place
    db.copy("search_passages", columns, rows)


def replace_label_postings(db: Db, key: int, rows: Iterable[tuple[str, float, bytearray]]) -> None:
    db.execute("DELETE FROM search_postings WHERE item = %(key)s AND label", key=key)
    add_postings(db, ((key, True, *row) for row in rows))


def replace_postings(db: Db, item: IndexedItem, rows: Iterable[tuple[bool, str, float, bytearray]]) -> None:
    if not item.is_new:
        db.execute("DELETE FROM search_postings WHERE item = %(key)s", key=item.key)
    add_postings(db, ((item.key, *row) for row in rows))


def add_postings(db: Db, rows: Iterable[tuple[int, bool, str, float, bytearray]]) -> None:
    columns = {"item": "int4", "label": "bool", "term": "text", "weight": "float4", "places": "bytea"}
    db.copy("search_postings", columns, rows)


def unembedded_passages(db: Db, key: int, model: str, start: int, limit: int) -> dict[int, Passage]:
    """Return the first passages that lack a vector from this model, by position."""
    sql = """SELECT position, text, heading, page, seconds FROM search_passages AS p
             WHERE item = %(key)s AND position >= %(start)s AND (
                 SELECT model FROM search_vectors AS v WHERE v.item = p.item AND v.digest = p.digest
             ) IS DISTINCT FROM %(model)s
             ORDER BY position LIMIT %(limit)s"""
    rows = db.rows(sql, key=key, model=model, start=start, limit=limit)
    return {row.pop("position"): Passage(**row) for row in rows}


def upsert_vectors(db: Db, key: int, model: str, vectors: dict[bytes, list[float]]) -> None:
    db.execute(
        """INSERT INTO search_vectors (item, digest, model, width, embedding)
           SELECT %(key)s, digest, %(model)s, vector_dims(embedding), embedding
           FROM unnest(%(digests)s::bytea[], %(vectors)s::halfvec[]) AS new (digest, embedding)
           ON CONFLICT (item, digest) DO UPDATE
           SET model = excluded.model, width = excluded.width, embedding = excluded.embedding""",
        key=key,
        model=model,
        digests=list(vectors),
        vectors=[halfvec_literal(vector) for vector in vectors.values()],
    )
