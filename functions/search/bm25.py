"""BM25, over an item as a whole and over each of its passages."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from functions.search.postings import LABEL, PassageLayout, Places

Scores = NDArray[np.float64]

_K1 = 1.0
_B = 0.75
_PASSAGE_B = 0.4
_PASSAGE_WORDS = 130
_LABEL_COUNT = 2.0
"""A word in the title, names or tags counts as this many words in the text."""
_MIN_PASSAGE_SHARE = 0.8
"""An item scores the mean of its whole and its best passage, but at least this much of that passage.

So the one good page of a book is still found.
"""
_TYPICAL_ITEM_WORDS = 400

LABEL_WEIGHT = 0.3


def term_weight(count: int, words: int) -> float:
    """Estimate a term's share of an item's score at index time. It selects the items worth scoring."""
    in_item = count / (1 - _B + _B * words / _TYPICAL_ITEM_WORDS)
    in_passage = min(count, 1 + count * _PASSAGE_WORDS / words)
    whole, best = in_item / (in_item + _K1), in_passage / (in_passage + _K1)
    return max((whole + best) / 2, _MIN_PASSAGE_SHARE * best)


def inverse_document_frequency(matching_items: float, items: float) -> float:
    matching_items = min(matching_items, items)
    return math.log(1 + (items - matching_items + 0.5) / (matching_items + 0.5))


def score_items_and_passages(
    clauses: Iterable[tuple[float, Places]], layout: PassageLayout, mean_words: float
) -> tuple[Scores, Scores]:
    """Score the layout's items and their passages, from each clause's rarity and places.

    A text that is full of every clause scores 1.
    """
    rarities, places_by_clause = zip(*clauses, strict=True)
    shares = np.array(rarities)[:, None] / sum(rarities)
    places = np.concatenate(places_by_clause)
    rows = np.repeat(np.arange(len(shares)), [len(each) for each in places_by_clause])
    is_label = places & LABEL != 0
    # Each table has a row for each clause.
    in_label = np.zeros((len(shares), len(layout.keys)))
    in_label[rows[is_label], layout.item_indexes(places[is_label])] = _LABEL_COUNT
    cells = rows[~is_label] * len(layout.lengths) + layout.passage_indexes(places)
    in_passage = np.bincount(cells, minlength=len(shares) * len(layout.lengths)).reshape(len(shares), -1)
    in_item = np.add.reduceat(in_passage, layout.bounds[:-1], axis=1)

    def sum_shares(counts: Scores) -> Scores:
        summed: Scores = (shares * counts / (counts + _K1)).sum(axis=0)
        return summed

    whole = sum_shares(in_item / (1 - _B + _B * layout.words / max(mean_words, 1)) + in_label)
    normalised = in_passage / (1 - _PASSAGE_B + _PASSAGE_B * layout.lengths / _PASSAGE_WORDS)
    labelled, plain = sum_shares(normalised + in_label[:, layout.owners]), sum_shares(normalised)
    best = np.maximum.reduceat(labelled, layout.bounds[:-1])
    return np.maximum((whole + best) / 2, _MIN_PASSAGE_SHARE * best), (labelled + plain) / 2 * (plain > 0)
