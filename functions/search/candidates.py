"""Chooses the items that are worth scoring from the heaviest postings, before any position is read."""

from collections.abc import Iterable, Mapping

import numpy as np

from functions.search.postings import HeaviestPostings
from functions.search.query import Clause


def best_by_weight(
    heaviest: Mapping[str, HeaviestPostings], rarities: Mapping[str, float], limit: int
) -> tuple[list[int], int]:
    """Return the items with the best sums of weight times rarity, and how many items there are."""
    if not heaviest:
        return [], 0
    keys, indexes = np.unique(np.concatenate([it.items for it in heaviest.values()]), return_inverse=True)
    sums = np.bincount(
        indexes, np.concatenate([rarities[term] * it.weights for term, it in heaviest.items()])
    )
    # Ties are kept, so that the lowest keys among them win every time.
    best = np.flatnonzero(sums >= np.sort(sums)[-min(limit, len(sums))])
    return keys[best[np.argsort(-sums[best], kind="stable")[:limit]]].tolist(), len(keys)


def possible_holders(clauses: Iterable[Clause], heaviest: Mapping[str, HeaviestPostings]) -> set[int] | None:
    """Return the items that hold every clause whose postings were read whole, or None if none was."""
    holders = [
        {item for term in clause for item in heaviest[term].items.tolist()}
        for clause in clauses
        if all(term in heaviest and heaviest[term].is_complete for term in clause)
    ]
    return set.intersection(*holders) if holders else None
