"""The one normaliser, for text and for queries.

A *word* is a run of letters and digits, or one character of a script that is written without spaces. Its
*form* is the word without case or accents. *Terms* are what the index holds: each word's stem,
flags such as `--force`, and words that belong together, such as `192.168.1.10` or two Chinese characters.
"""

import threading
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import accumulate, compress, count, pairwise
from operator import itemgetter, not_
from typing import NamedTuple

import regex
import Stemmer

from shared.errors import Invalid
from shared.settings import settings

EDITION = 1
"""Raise this when terms or their weights change: the index is then rebuilt in the background."""

_TERM_LENGTH = 80
_MAX_CACHED_LENGTH = 30
_CACHED_PIECES = 30_000
_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}--[ʼ]]"
)
_CHARACTER = rf"{_UNSPACED}[\p{{M}}ﾞﾟ]*"
_RUN = rf"[\p{{L}}\p{{N}}--{_UNSPACED}][\p{{L}}\p{{N}}\p{{M}}\xad--{_UNSPACED}]*"
_DASHES = r"(?:(?<![\w-])--?(?=[A-Za-z]))"
_WORD = regex.compile(rf"{_RUN}|{_CHARACTER}", regex.V1)
_GROUP = regex.compile(
    rf"{_DASHES}?{_RUN}(?:(?:[._‐-]|-\n){_RUN}){{0,15}}(?:\+\+|#(?!\w))?"
    rf"|(?P<unspaced>(?:{_CHARACTER}){{1,200}})",
    regex.V1,
)
# Accents, and the optional vowels of Hebrew and Arabic. Й is a letter of its own.
_IGNORED = regex.compile(r"(?<!и)[\u0300-\u036f]|[\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]|[^\w]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# In code, a backslash is part of the text, as in `C:\Users\*`.
_ESCAPE = regex.compile(r"(`[^`\s]+`)|\\([-_.*#+!()\[\]{}<>|`])")
_LINK = regex.compile(r"!?\[([^\[\]]*)\]\(((?:[^()\s]|\([^()\s]*\))*)\)")

_TermsWithSpans = tuple[tuple[str, ...], tuple[tuple[int, int], ...]]

_stemmer_lock = threading.Lock()


class WordSpan(NamedTuple):
    form: str
    start: int
    end: int


class WordGroup(NamedTuple):
    """Words that are written together."""

    forms: tuple[str, ...]
    stems: tuple[str, ...]
    joined: tuple[tuple[str, int], ...]
    """Terms made of several of the words, each with the number of its first."""
    unspaced: bool


def search_language() -> str:
    name = settings().search_language.strip().lower()
    _stemmer(name)
    return name


def unescape_markdown(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    return _ESCAPE.sub(r"\1\2", text) if "\\" in text else text


def split_off_links(text: str) -> tuple[str, list[str]]:
    """Return the text as a reader sees it, so that a phrase may run through a link, and the links' addresses."""
    if "](" not in (text := unescape_markdown(text)):
        return text, []
    return _LINK.sub(r"\1", text), [address for _, address in _LINK.findall(text)]


def find_words(text: str) -> list[WordSpan]:
    return [WordSpan(_normalise_word(match[0]), *match.span()) for match in _WORD.finditer(text)]


def find_word_groups(text: str, language: str) -> Iterator[WordGroup]:
    for match in _GROUP.finditer(text):
        yield _parse_group(match[0], match.lastgroup is not None, language)


def find_terms(text: str, wanted: set[str], languages: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    """Yield each occurrence of a wanted term, with its start and end."""
    # No term holds a space, and most of what stands between two has been seen before.
    pieces = text.split(" ")
    lengths_before = [0, *accumulate(map(len, pieces))]
    for language in languages:
        parsed = list(map(_parsed_pieces(language).__getitem__, pieces))
        is_unwanted = map(wanted.isdisjoint, map(itemgetter(0), parsed))
        for number in compress(count(), map(not_, is_unwanted)):
            at = lengths_before[number] + number
            for term, (start, end) in zip(*parsed[number], strict=True):
                if term in wanted:
                    yield term, at + start, at + end


def is_unspaced_script(character: str) -> bool:
    return regex.match(_UNSPACED, character, regex.V1) is not None


def stem_word(form: str, language: str) -> str:
    if (stemmer := _stemmer(language)) is None or not form.isalpha():
        return form[:_TERM_LENGTH]
    with _stemmer_lock:
        return str(stemmer.stemWord(form[:_TERM_LENGTH]) or form[:_TERM_LENGTH])


def stem_words(forms: list[str], language: str) -> set[str]:
    """Stem many alphabetic words at once."""
    if (stemmer := _stemmer(language)) is None:
        return set(forms)
    with _stemmer_lock:
        return set(stemmer.stemWords(forms))


def form_checksum(form: str) -> int:
    """Return one byte that tells a word from the others with its stem, so that phrases match as written."""
    return zlib.crc32(form.encode()) & 0xFF


def _terms_with_spans(piece: str, language: str) -> _TermsWithSpans:
    terms: list[str] = []
    spans: list[tuple[int, int]] = []
    for match in _GROUP.finditer(piece):
        group = _parse_group(match[0], match.lastgroup is not None, language)
        own = [word.span() for word in _WORD.finditer(piece, *match.span())]
        terms += [*group.stems, *(term for term, _ in group.joined)]
        spans += [*own, *((own[n][0], own[n + 1 if group.unspaced else -1][1]) for _, n in group.joined)]
    return tuple(terms), tuple(spans)


class _ParsedPieces(dict[str, _TermsWithSpans]):
    """A cache that `map` can read without running any Python, which makes snippets twice as quick."""

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, piece: str) -> _TermsWithSpans:
        parsed = _terms_with_spans(piece, self._language)
        if len(self) >= _CACHED_PIECES:
            self.clear()
        if len(piece) <= _MAX_CACHED_LENGTH:
            self[piece] = parsed
        return parsed


_parsed_pieces = cache(_ParsedPieces)


@lru_cache(maxsize=20_000)
def _parse_group(written: str, unspaced: bool, language: str) -> WordGroup:
    forms = tuple(map(_normalise_word, _WORD.findall(written)))
    if unspaced:
        pairs = tuple(((a + b)[:_TERM_LENGTH], number) for number, (a, b) in enumerate(pairwise(forms)))
        return WordGroup(forms, tuple(form[:_TERM_LENGTH] for form in forms), pairs, True)
    flag = f"-{'.'.join(forms)}"[:_TERM_LENGTH] if written[0] == "-" else None
    joined = tuple((term, 0) for term in (_compound_term(written, forms, language), flag) if term)
    return WordGroup(forms, tuple(stem_word(form, language) for form in forms), joined, False)


def _compound_term(written: str, forms: tuple[str, ...], language: str) -> str | None:
    if len(forms) == 1:
        return (forms[0] + written[-1])[:_TERM_LENGTH] if written[-1] in "+#" else None
    if len(forms) == 2 and "." not in written:
        # `wi-fi` is `wifi`, and a word broken at the end of a line is whole again.
        return stem_word("".join(forms), language) if forms[0].isalpha() else ".".join(forms)[:_TERM_LENGTH]
    return ".".join(forms)[:_TERM_LENGTH]


def _normalise_word(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", word).casefold()).translate(_LETTERS)
    return unicodedata.normalize("NFC", bare) or word


@cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    if language == "none":
        return None
    if language not in (known := Stemmer.algorithms()):
        raise Invalid(f"VOID_SEARCH_LANGUAGE is {language!r}: it should be none, {', '.join(known)}.")
    return Stemmer.Stemmer(language, 0)
