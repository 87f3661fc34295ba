"""Reads the postings."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from functions.search.postings import HeaviestPostings, Occurrences, PassageLayout
from functions.search.store.literals import int_array_literal
from functions.search.store.search_filter import SearchFilter
from shared.db import Db

_COMPLETIONS = 50


class IndexSummary(NamedTuple):
    languages: list[str]
    """There is more than one while the index is being rebuilt."""
    items: int
    mean_words: float
    """A book counts as a long article."""


def summarise_index(db: Db) -> IndexSummary:
    size = "count(*), coalesce(avg(least(words, 10000)), 0)::float AS words FROM search_items"
    [sample] = db.rows(
        f"""WITH RECURSIVE used (language) AS (
                SELECT min(language) FROM search_items
                UNION ALL
                SELECT (SELECT min(i.language) FROM search_items AS i WHERE i.language > used.language)
                FROM used WHERE language IS NOT NULL)
            SELECT ARRAY(SELECT language FROM used WHERE language IS NOT NULL) AS languages, {size}
            WHERE key %% 32 = 0"""
    )
    if sample["count"] >= 256:
        return IndexSummary(sample["languages"], sample["count"] * 32, sample["words"])
    [exact] = db.rows(f"SELECT {size}")
    return IndexSummary(sample["languages"], exact["count"], exact["words"])


def item_counts(db: Db, terms: Collection[str]) -> dict[str, int]:
    """Count the items that contain each term: exactly up to about 500, and from a sample beyond that.

    Only what the actor may see is counted, or scores would tell an agent which words lie outside its scopes.
    """
    visible = SearchFilter().sql_condition(db) if db.scope else "true"
    sql = f"""SELECT wanted, CASE WHEN sampled >= 16 THEN sampled * 32 ELSE (
                  SELECT count(DISTINCT item) FROM search_postings WHERE term = wanted AND {visible}) END AS count
              FROM unnest(%(terms)s::text[]) AS wanted, LATERAL (
                  SELECT count(DISTINCT item) AS sampled FROM search_postings
                  WHERE term = wanted AND item %% 32 = 0 AND {visible}
              ) AS sample"""
    rows = db.rows(sql, terms=list(terms), **SearchFilter().params())
    return {row["wanted"]: row["count"] for row in rows}


def existing_terms(db: Db, terms: Collection[str], within: SearchFilter) -> set[str]:
    """Return those of the terms that some allowed item contains."""
    sql = f"""SELECT wanted FROM unnest(%(terms)s::text[]) AS wanted
              WHERE (SELECT true FROM search_postings WHERE term = wanted AND {within.sql_condition(db)} LIMIT 1)"""
    return set(db.column(sql, terms=list(terms), **within.params()))


def terms_with_prefix(db: Db, prefix: str, within: SearchFilter) -> list[str]:
    following = f"""SELECT term FROM search_postings WHERE term > found.term AND term < %(end)s
                    AND {within.sql_condition(db)} ORDER BY term LIMIT 1"""
    sql = f"""WITH RECURSIVE found (term) AS (
                  SELECT %(prefix)s::text COLLATE "C"
                  UNION ALL SELECT ({following}) FROM found WHERE term IS NOT NULL)
              SELECT term FROM found WHERE term IS NOT NULL OFFSET 1 LIMIT {_COMPLETIONS}"""
    return db.column(sql, prefix=prefix, end=prefix + "\U0010ffff", **within.params())


def heaviest_postings(db: Db, depths: Mapping[str, int], within: SearchFilter) -> dict[str, HeaviestPostings]:
    """Return each term's heaviest postings, up to its depth. A term that no allowed item holds is left out."""
    rows = db.rows(
        f"""SELECT wanted, items, weights, count < depth AS is_complete
            FROM unnest(%(terms)s::text[], %(depths)s::integer[]) AS asked (wanted, depth), LATERAL (
                SELECT count(*), string_agg(int4send(item), '') AS items, string_agg(float4send(weight), '') AS weights
                FROM (SELECT item, weight FROM search_postings WHERE term = wanted AND {within.sql_condition(db)}
                      ORDER BY weight DESC, item LIMIT depth) AS heaviest
            ) AS packed WHERE count > 0""",
        terms=list(depths),
        depths=int_array_literal(depths.values()),
        **within.params(),
    )
    return {
        row["wanted"]: HeaviestPostings(
            np.frombuffer(row["items"], ">i4"), np.frombuffer(row["weights"], ">f4"), row["is_complete"]
        )
        for row in rows
    }


def items_holding_all(db: Db, clauses: Sequence[Collection[str]]) -> set[int]:
    """Return every item with some term of each clause, allowed or not, by reading all of their postings."""
    lists = db.column(
        """SELECT (SELECT string_agg(int4send(item), '') FROM search_postings
                   WHERE term = ANY(string_to_array(clause, ' ')))
           FROM unnest(%(clauses)s::text[]) AS clause""",
        clauses=[" ".join(clause) for clause in clauses],
    )
    return set(reduce(np.intersect1d, (np.frombuffer(it or b"", ">i4") for it in lists)).tolist())


def items_matching_all(
    db: Db,
    clauses: Sequence[Collection[str]],
    within: SearchFilter,
    among: Collection[int] | None,
    limit: int,
) -> list[int]:
    """Return the items with some term of every clause. The first clause should be the rarest."""
    found = db.column(
        f"""SELECT item FROM unnest(%(first)s::text[]) AS wanted, LATERAL (
                SELECT item FROM search_postings AS p
                WHERE term = wanted AND {within.sql_condition(db)}
                  AND (%(among)s::integer[] IS NULL OR item = ANY(%(among)s::integer[])) AND NOT EXISTS (
                    SELECT FROM unnest(%(others)s::text[]) AS clause WHERE (
                        SELECT true FROM search_postings AS o
                        WHERE o.item = p.item AND o.term = ANY(string_to_array(clause, ' ')) LIMIT 1) IS NULL)
                ORDER BY weight DESC, item LIMIT %(limit)s
            ) AS holding LIMIT %(limit)s""",
        first=sorted(clauses[0]),
        others=[" ".join(clause) for clause in clauses[1:]],
        among=None if among is None else int_array_literal(among),
        limit=limit,
        **within.params(),
    )
    return list(dict.fromkeys(found))


def load_positions(
    db: Db, terms: Collection[str], keys: Collection[int]
) -> tuple[PassageLayout, dict[str, Occurrences]] | None:
    """Return where these items' passages start and where the terms stand in them, or None if no item exists."""
    # The first row is the layout. Packed numbers are several times quicker to send and to read than arrays.
    [layout, *postings] = db.rows(
        """SELECT NULL AS term, string_agg(int4send(key) || int4send(length(starts)) || int4send(words), '') AS items,
                  string_agg(starts, '') AS packed
           FROM (SELECT * FROM search_items WHERE key = ANY(%(keys)s::integer[]) ORDER BY key) AS items
           UNION ALL
           SELECT term, string_agg(int4send(item) || int4send(length(places)), ''), string_agg(places, '')
           FROM unnest(%(keys)s::integer[]) AS key, LATERAL (
               SELECT * FROM search_postings WHERE item = key AND term = ANY(%(terms)s::text[]) OFFSET 0
           ) AS postings GROUP BY term
           ORDER BY term NULLS FIRST""",
        terms=list(terms),
        keys=int_array_literal(keys),
    )
    if not layout["items"]:
        return None
    found = {row["term"]: Occurrences.unpack(_columns(row["items"], 2), row["packed"]) for row in postings}
    return PassageLayout(_columns(layout["items"], 3), layout["packed"]), found


def _columns(packed: bytes, width: int) -> NDArray[np.int64]:
    return np.frombuffer(packed, ">i4").astype(np.int64).reshape(-1, width).T
