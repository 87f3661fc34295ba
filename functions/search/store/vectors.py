"""Reads the vectors. They have unit length, so their inner product is their cosine."""

import json
from collections.abc import Collection, Sequence

from functions.search.store.literals import halfvec_literal, int_array_literal
from functions.search.store.search_filter import SearchFilter
from shared.db import Db

_EXACT_UP_TO = 10_000


def keys_for_exact_scan(db: Db, within: SearchFilter) -> list[int] | None:
    """Return the allowed items, or None if comparing with all their passages would be slow."""
    sql = f"""SELECT key, length(starts) / 4 AS passages FROM search_items
              WHERE {within.allowed_sql()} LIMIT 2001"""
    rows = db.rows(sql, **within.params())
    few = len(rows) <= 2000 and sum(row["passages"] for row in rows) <= _EXACT_UP_TO
    return [row["key"] for row in rows] if few else None


def item_cosines(db: Db, model: str, vector: Sequence[float], keys: Collection[int]) -> dict[int, float]:
    """Return the cosine of each item's nearest passage."""
    rows = db.rows(
        """SELECT item, -min(embedding <#> %(vector)s::halfvec) AS cosine FROM search_vectors
           WHERE item = ANY(%(keys)s::integer[]) AND model = %(model)s AND width = %(width)s GROUP BY item""",
        vector=halfvec_literal(vector),
        keys=int_array_literal(keys),
        model=model,
        width=len(vector),
    )
    return {row["item"]: row["cosine"] for row in rows}


def passage_cosines(
    db: Db, model: str, vector: Sequence[float], keys: Collection[int]
) -> dict[int, dict[int, float]]:
    """Return the cosine of each passage of each item, by position."""
    rows = db.rows(
        """SELECT item, array_agg(position) AS positions, array_agg(cosine) AS cosines
           FROM search_passages AS p, LATERAL (
               SELECT -(embedding <#> %(vector)s::halfvec) AS cosine FROM search_vectors AS v
               WHERE v.item = p.item AND v.digest = p.digest AND model = %(model)s AND width = %(width)s
               LIMIT 1
           ) AS compared
           WHERE item = ANY(%(keys)s::integer[]) GROUP BY item""",
        vector=halfvec_literal(vector),
        keys=int_array_literal(keys),
        model=model,
        width=len(vector),
    )
    return {row["item"]: dict(zip(row["positions"], row["cosines"], strict=True)) for row in rows}


def nearest_passages(
    db: Db, model: str, vector: Sequence[float], within: SearchFilter, without: Collection[int], limit: int
) -> list[tuple[int, float]]:
    """Return the item and cosine of the nearest passages, from the approximate index."""
    width = len(vector)
    rows = db.rows(
        f"""SELECT item, embedding::halfvec({width}) <#> %(vector)s::halfvec({width}) AS distance
            FROM search_vectors
            WHERE width = {width} AND model = %(model)s AND item <> ALL(%(without)s::integer[])
              AND {within.sql_condition(db)}
            ORDER BY distance LIMIT %(limit)s""",
        vector=halfvec_literal(vector),
        model=model,
        without=int_array_literal(without),
        limit=limit,
        **within.params(),
    )
    return [(row["item"], -row["distance"]) for row in rows]


def mean_vector(db: Db, model: str, key: int) -> list[float] | None:
    """Return the normalised mean of an item's vectors."""
    sql = """SELECT l2_normalize(avg(embedding))::text FROM search_vectors
             WHERE item = %(key)s AND model = %(model)s"""
    found = db.value(sql, key=key, model=model)
    return None if found is None else list(json.loads(found))


def other_models(db: Db, model: str) -> list[str]:
    """List the other models that vectors are from. The query skips through the index from each to the next."""
    sql = """WITH RECURSIVE found (model) AS (
                 SELECT min(model) FROM search_vectors
                 UNION ALL SELECT (SELECT min(model) FROM search_vectors WHERE model > found.model)
                 FROM found WHERE model IS NOT NULL)
             TABLE found"""
    found = db.column(sql)
    # Without a parameter, the statement is planned only once.
    return [other for other in found if other not in (model, None)]


def embedding_progress(db: Db, model: str) -> tuple[int, int]:
    """Return how many of the actor's items are fully embedded with this model, and how many there are."""
    sql = f"""SELECT count(*) FILTER (WHERE model = %(model)s AND ticket IS NULL) AS done, count(*) AS total
              FROM search_items WHERE {SearchFilter().allowed_sql()}"""
    [row] = db.rows(sql, model=model, **SearchFilter().params())
    return row["done"], row["total"]
