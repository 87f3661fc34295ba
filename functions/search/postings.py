"""Where each term stands in an item: built when indexing, and unpacked when searching."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from functions.search import words

Places = NDArray[np.int64]
"""Words across many items, each as one number: the item's key, shifted, plus the word's number."""

ITEM_SHIFT = 32
LABEL = 2**31
"""The words of an item's title, names and tags are numbered from here."""

_PACK = struct.Struct("<IB").pack
_PACKED = np.dtype([("number", "<u4"), ("check", "u1")])


@dataclass
class Postings:
    places: dict[str, bytearray] = field(default_factory=lambda: defaultdict(bytearray))
    starts: list[int] = field(default_factory=list)
    end: int = 0

    def add_text(self, text: str, language: str) -> None:
        places, number = self.places, self.end
        self.starts.append(number)
        for group in words.find_word_groups(text, language):
            for term, offset in group.joined:
                places[term] += _PACK(number + offset, 0)
            for form, stem in zip(group.forms, group.stems, strict=True):
                places[stem] += _PACK(number, words.form_checksum(form))
                number += 1
        self.end = number

    def entries(self) -> Iterator[tuple[str, int, bytearray]]:
        """Yield each term with its count and its packed places."""
        for term in sorted(self.places):
            yield term, len(self.places[term]) // _PACKED.itemsize, self.places[term]

    def packed_starts(self) -> bytes:
        return np.array(self.starts, "<u4").tobytes()


def body_postings(passages: Iterable[str], language: str, first_word: int = 0) -> Postings:
    postings = Postings(end=first_word)
    for passage in passages:
        text, addresses = words.split_off_links(passage)
        postings.add_text(" ".join([text, *addresses]), language)
    return postings


def places_before(packed: bytes, word: int) -> bytes:
    places = np.frombuffer(packed, _PACKED)
    return places[places["number"] < word].tobytes()


def label_postings(lines: Iterable[str], language: str) -> Postings:
    postings = Postings(end=LABEL)
    for line in lines:
        postings.add_text(words.unescape_markdown(line), language)
        postings.end += 1  # No phrase runs from one name into the next.
    return postings


@dataclass(frozen=True)
class Occurrences:
    places: Places
    checks: NDArray[np.uint8]

    @classmethod
    def unpack(cls, items: NDArray[np.int64], packed: bytes) -> "Occurrences":
        """Unpack the concatenated postings of several items, given their keys and the size of each one's."""
        keys, sizes = items
        found = np.frombuffer(packed, _PACKED)
        owners = keys.repeat(sizes // _PACKED.itemsize)
        return cls((owners << ITEM_SHIFT) + found["number"], found["check"])


@dataclass(frozen=True)
class HeaviestPostings:
    """The items in which a term weighs most. An item comes twice if both its text and its label hold the term."""

    items: NDArray[np.int32]
    weights: NDArray[np.float32]
    is_complete: bool
    """No other item holds the term."""


class PassageLayout:
    """The passages of some items, numbered straight through in the order of the items' keys."""

    def __init__(self, items: NDArray[np.int64], packed_starts: bytes) -> None:
        """Take the items' keys, the size of each one's packed starts, and their word counts."""
        self.keys, sizes, self.words = items
        counts = sizes // 4
        starts = np.frombuffer(packed_starts, "<u4").astype(np.int64)
        self.bounds = np.concatenate([[0], np.cumsum(counts)])
        self.owners = np.repeat(np.arange(len(counts)), counts)
        ends = np.append(starts[1:], 0)
        ends[self.bounds[1:] - 1] = self.words
        self.lengths = ends - starts
        self._starts = (self.keys[self.owners] << ITEM_SHIFT) + starts

    def item_indexes(self, places: Places) -> NDArray[np.intp]:
        return np.searchsorted(self.keys, places >> ITEM_SHIFT)

    def passage_indexes(self, places: Places) -> NDArray[np.intp]:
        """Return the passage of each place. Places in labels are left out."""
        in_text: Places = places[places & LABEL == 0]
        return np.searchsorted(self._starts, in_text, side="right") - 1
