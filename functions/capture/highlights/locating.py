"""Finds a quote in a reference's text. Only letters and digits are compared, so a change of layout does not lose it."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice, takewhile

from functions.capture.highlights.models import Highlight, Place
from functions.search.models import Section
from shared.domain import markdown

# From Thai onwards, many scripts put no spaces between words, so each of their letters counts as one.
_WORD = re.compile(r"[^\W_\u0e00-\U0010ffff]+|[^\W_]")
_MOST_OCCURRENCES = 10_000
_RUN_OF_WORDS = 3


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def letters_of(text: str) -> str:
    """Return the form in which two texts are compared."""
    return "".join(_words(text))


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(_RUN_OF_WORDS)), strict=False)


def _shared_length(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


class QuoteFinder:
    def __init__(self, sections: list[Section]) -> None:
        self._sections = sections

    def find_place(self, highlight: Highlight) -> Place:
        """Return where the quote is. One that is not found keeps its last place, and is marked as missing."""
        last = Place(position=highlight.position, page=highlight.page, seconds=highlight.seconds)
        if found := self._as_stored.find(highlight) or self._as_shown.find(highlight):
            return found
        return last.model_copy(update={"missing": not self._is_on_page_in_other_order(highlight)})

    @cached_property
    def _as_stored(self) -> "_Letters":
        return _Letters(self._sections)

    @cached_property
    def _as_shown(self) -> "_Letters":
        """The text without what Markdown hides from a reader, such as the addresses of links."""
        untimed = (it for it in self._sections if it.page is None and not it.line_seconds)
        texts = (html.unescape(re.sub(r"<[^>]*>", " ", markdown.render(it.text))) for it in untimed)
        return _Letters([Section(text=text) for text in texts])

    def _is_on_page_in_other_order(self, highlight: Highlight) -> bool:
        """A PDF viewer may join a page's columns and boxes in another order than Void's reader did."""
        if highlight.page is None:
            return False
        pages = (highlight.page, highlight.page + 1)
        on_pages = set(_runs([word for it in self._sections if it.page in pages for word in _words(it.text)]))
        words, covered = _words(highlight.quote), 0
        for start, run in enumerate(_runs(words)):
            if start <= covered and run in on_pages:
                covered = start + _RUN_OF_WORDS
        return covered == len(words)


class _Letters:
    """A text's letters and digits, with where each word, page and spoken line starts among them."""

    def __init__(self, sections: list[Section]) -> None:
        words: list[str] = []
        self._parts: list[tuple[int, int | None, float | None]] = []
        for section in sections:
            lines = section.text.split("\n") if section.line_seconds else [section.text]
            times: Sequence[float | None] = section.line_seconds or (section.seconds,)
            for number, line in enumerate(lines):
                self._parts.append((len(words), section.page, times[min(number, len(times) - 1)]))
                words += _words(line)
        self._letters = "".join(words)
        self._word_starts = list(accumulate(map(len, words), initial=0))

    def find(self, highlight: Highlight) -> Place | None:
        quote, prefix, suffix = map(letters_of, (highlight.quote, highlight.prefix, highlight.suffix))

        def likeness(start: int) -> tuple[int, int, bool]:
            end = start + len(quote)
            before, after = (
                self._letters[max(0, start - len(prefix)) : start],
                self._letters[end : end + len(suffix)],
            )
            return (
                _shared_length(before[::-1], prefix[::-1]) + _shared_length(after, suffix),
                self._is_between_words(start) + self._is_between_words(end),
                self._place_at(start).page == highlight.page,
            )

        starts = [
            start
            for start in islice(self._occurrences(quote), _MOST_OCCURRENCES)
            if self._may_end_at(start, highlight.prefix[-1:])
            and self._may_end_at(start + len(quote), highlight.suffix[:1])
        ]
        return self._place_at(max(starts, key=likeness)) if starts else None

    def _occurrences(self, quote: str) -> Iterator[int]:
        start = -1
        while quote and (start := self._letters.find(quote, start + 1)) >= 0:
            yield start

    def _may_end_at(self, offset: int, neighbour: str) -> bool:
        """A quote ends inside a word only if it was selected so, and "port 22" is never found in "port 2222"."""
        if self._is_between_words(offset):
            return True
        return neighbour.isalnum() if neighbour else not self._letters[offset - 1 : offset + 1].isdigit()

    def _is_between_words(self, offset: int) -> bool:
        return self._word_starts[bisect_left(self._word_starts, offset)] == offset

    def _place_at(self, offset: int) -> Place:
        word = bisect_right(self._word_starts, offset) - 1
        _, page, seconds = self._parts[bisect_right(self._parts, word, key=lambda part: part[0]) - 1]
        return Place(position=offset / len(self._letters), page=page, seconds=seconds)
