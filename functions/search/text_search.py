"""The text half of a search: BM25 over any of the words, and phrase matching."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from functions.search import bm25, candidates, mac_addresses, query, spelling, words
from functions.search.models import MAX_HITS
from functions.search.postings import ITEM_SHIFT, HeaviestPostings, Occurrences, PassageLayout, Places
from functions.search.query import Clause, Phrase
from functions.search.store import terms
from functions.search.store.search_filter import SearchFilter
from shared.db import Db

_QUOTED_ITEMS = 10_000
_UNQUOTED_ITEMS = 300
_POSTINGS = 2 * MAX_HITS
_COMMON_POSTINGS = 300
_FEW_LOOKUPS = 50
_POSTINGS_PER_LOOKUP = 25
_LONGEST_INTERSECTED = 10_000
_MAX_CORRECTIONS = 3
_PHRASE_TOO_COMMON = (
    "Too many items hold the words of the quoted phrase to look in all of them, so hits may be missing. "
    "Add a filter, or a rarer word to the phrase."
)
_NO_PLACES: Places = np.empty(0, np.int64)


class TextMatch(NamedTuple):
    score: float
    passages: bm25.Scores
    """A score for each passage."""
    cited: list[int]
    """The positions of the passages in which a phrase starts, in order."""


@dataclass(frozen=True)
class TextCandidates:
    promising: list[int]
    exact: set[int]
    total: int
    """How many items are known to match."""


class TextSearch:
    def __init__(self, db: Db, text: str, within: SearchFilter, *, prefix: bool) -> None:
        self._db = db
        self.within = within
        """Narrowed to the items that hold every quoted phrase."""
        indexed_languages, self._items, self._mean_words = terms.summarise_index(db)
        languages = sorted({words.search_language(), *indexed_languages})
        complete = partial(spelling.completions, db, within=within) if prefix else None
        self.query = query.parse_query(text, languages, complete)
        self._counts = terms.item_counts(db, set().union(*self.query.clauses))
        self._occurring: set[str] = set()
        """The terms that some allowed item is known to hold."""
        self._correct_unknown_words()
        self.warnings: list[str] = []
        self._phrases = _NO_PLACES
        for phrase in dict.fromkeys(self.query.quoted):
            found, is_complete = self._find_phrase(phrase, _QUOTED_ITEMS)
            if not is_complete:
                self.warnings = [_PHRASE_TOO_COMMON]
            self._phrases = np.concatenate([self._phrases, found])
            self.within = replace(self.within, keys=_item_keys(found))
        self._mac_addresses = self._find_mac_addresses(text)

    def find_candidates(self, limit: int) -> TextCandidates:
        """Find the items that are most worth scoring, and those that match exactly."""
        rarities = {term: self._rarity(clause) for clause in self.query.clauses for term in clause}
        present = [term for term in rarities if self._counts[term]]
        rarest_first = sorted(present, key=self._counts.__getitem__)
        common = [term for term in rarest_first[1:] if self._counts[term] > MAX_HITS]
        depths = dict.fromkeys(present, _POSTINGS) | dict.fromkeys(common, max(_COMMON_POSTINGS, limit))
        heaviest = terms.heaviest_postings(self._db, depths, self.within) if depths else {}
        self._occurring = set(heaviest)
        promising, total = candidates.best_by_weight(heaviest, rarities, limit)
        return TextCandidates(promising, self._find_exact_matches(heaviest), total)

    def score_items(self, keys: Collection[int]) -> dict[int, TextMatch]:
        """Score these items, leaving out those that do not match."""
        if not keys or not (loaded := terms.load_positions(self._db, set().union(*self.query.clauses), keys)):
            return {}
        layout, found = loaded
        self._occurring.update(found)
        occurring = [it for it in self.query.clauses if not it.isdisjoint(self._occurring)]
        if not occurring:
            return {}
        clauses = [(self._rarity(clause), _clause_places(found, clause)) for clause in occurring]
        scores, passages = bm25.score_items_and_passages(clauses, layout, self._mean_words)
        cited = defaultdict(list)
        for passage in sorted(set(layout.passage_indexes(self._phrase_starts(found, layout)).tolist())):
            owner = layout.owners[passage]
            cited[owner].append(int(passage - layout.bounds[owner]))
        rows = zip(layout.keys.tolist(), scores.tolist(), pairwise(layout.bounds.tolist()), strict=True)
        return {
            key: TextMatch(score, passages[start:end], cited[number])
            for number, (key, score, (start, end)) in enumerate(rows)
            if score > 0
        }

    def _find_exact_matches(self, heaviest: Mapping[str, HeaviestPostings]) -> set[int]:
        """Find the items that contain an unquoted query word for word, or its MAC address in any spelling."""
        found = self._mac_addresses
        if phrase := self.query.verbatim_phrase:
            among = candidates.possible_holders({word.terms for word in phrase}, heaviest)
            found = np.concatenate([found, self._find_phrase(phrase, _UNQUOTED_ITEMS, among)[0]])
        self._phrases = np.concatenate([self._phrases, found])
        return set(_item_keys(found))

    def _phrase_starts(self, found: Mapping[str, Occurrences], layout: PassageLayout) -> Places:
        """Return where the query's phrases start in these items. A single word counts as a phrase here."""
        if not len(self._phrases):
            return _word_places(found, self.query.whole[0]) if len(self.query.whole) == 1 else _NO_PLACES
        return np.compress(np.isin(self._phrases >> ITEM_SHIFT, layout.keys), self._phrases)

    def _count_items(self, clause: Clause) -> int:
        """Stop words are not counted, and are taken to be everywhere."""
        return sum(self._counts.get(term, self._items) for term in clause)

    def _rarity(self, clause: Clause) -> float:
        return bm25.inverse_document_frequency(self._count_items(clause), self._items)

    def _find_phrase(self, phrase: Phrase, limit: int, among: set[int] | None = None) -> tuple[Places, bool]:
        """Return where the phrase starts in at most `limit` items, and whether that covers every item."""
        clauses = sorted({word.terms for word in phrase}, key=self._count_items)
        if not self._count_items(clauses[0]) or (among := self._narrow_by_postings(clauses, among)) == set():
            return _NO_PLACES, True
        keys = terms.items_matching_all(self._db, clauses, self.within, among, limit)
        if not keys or not (loaded := terms.load_positions(self._db, set().union(*clauses), keys)):
            return _NO_PLACES, True
        _, found = loaded
        starts = (_word_places(found, word) - number for number, word in enumerate(phrase))
        return reduce(lambda a, b: np.intersect1d(a, b, assume_unique=True), starts), len(keys) < limit

    def _narrow_by_postings(self, rarest_first: list[Clause], among: set[int] | None) -> set[int] | None:
        """Intersect the rarest words' postings, if that is quicker than looking for them in each item."""
        lookups = self._count_items(rarest_first[0]) if among is None else len(among)
        most = min(lookups * _POSTINGS_PER_LOOKUP, _LONGEST_INTERSECTED)
        # With `among`, the rarest word has been accounted for.
        rarest = rarest_first[:3] if among is None else rarest_first[1:3]
        short = [it for it in rarest if self._count_items(it) <= most]
        if lookups < _FEW_LOOKUPS or len(short) < (2 if among is None else 1):
            return among
        holders = terms.items_holding_all(self._db, short)
        return holders if among is None else holders & among

    def _find_mac_addresses(self, text: str) -> Places:
        """Return where the query's MAC addresses start, and add the words of the spellings that occur to the query."""
        places = _NO_PLACES
        for spelling_of_address in mac_addresses.find_spellings(text):
            other = query.parse_query(spelling_of_address, self.query.languages)
            self._counts |= terms.item_counts(self._db, set().union(*other.clauses))
            found, _ = self._find_phrase(other.whole, _QUOTED_ITEMS)
            if len(found):
                places = np.concatenate([places, found])
                self.query = replace(
                    self.query, clauses=list(dict.fromkeys(self.query.clauses + other.clauses))
                )
        return places

    def _correct_unknown_words(self) -> None:
        quoted = {word for phrase in self.query.quoted for word in phrase}
        asked = [word for word in self.query.whole if word.terms in self.query.clauses and word not in quoted]
        known = {term for term, count in self._counts.items() if count}
        unknown = [word for word in dict.fromkeys(asked) if word.terms.isdisjoint(known)][:_MAX_CORRECTIONS]
        language = words.search_language()
        meant = {it.terms: spelling.corrections(self._db, it.form, language, self.within) for it in unknown}
        if more := set().union(*meant.values()):
            self.query = self.query.with_alternatives(meant)
            self._counts |= terms.item_counts(self._db, more)


def _word_places(found: Mapping[str, Occurrences], word: query.QueryWord) -> Places:
    check = None if word.unfinished else words.form_checksum(word.form)
    parts = [found[term] for term in word.terms if term in found]
    places = [part.places if check is None else part.places[part.checks == check] for part in parts]
    return _sorted_unique(np.concatenate([_NO_PLACES, *places]))


def _clause_places(found: Mapping[str, Occurrences], clause: Clause) -> Places:
    places = [found[term].places for term in clause if term in found]
    return _sorted_unique(np.concatenate(places)) if len(places) > 1 else next(iter(places), _NO_PLACES)


def _item_keys(places: Places) -> list[int]:
    return list(_sorted_unique(places >> ITEM_SHIFT).tolist())


def _sorted_unique(numbers: Places) -> Places:
    # `np.unique` hashes, which is many times slower on numbers that are nearly in order.
    ordered = np.sort(numbers, kind="stable")
    return np.compress(np.diff(ordered, prepend=-1) != 0, ordered)
