"""The part of a passage that shows why it matched."""

import html
import re
from bisect import bisect_left
from dataclasses import dataclass

from functions.search import words
from functions.search.query import Query
from shared.domain.models import one_line

Span = tuple[int, int]

_LENGTH = 240
_LEAD = 60
_MARKUP = re.compile(r"^ {0,3}#{1,6} |^[ \t]*(?:```|~~~)\w*$|</?a(?: name=\S*?)?>|\*\*", re.MULTILINE)
_BROKEN_WORD = re.compile(r"-\n(?<=\w-\n)(?=\w)")
_JOINERS = re.compile(r"[\s._:/@'’-]{0,3}")


@dataclass(frozen=True)
class Snippet:
    excerpt: str
    highlights: list[Span]

    @property
    def html(self) -> str:
        parts, done = [], 0
        for start, end in self.highlights:
            before, marked = self.excerpt[done:start], self.excerpt[start:end]
            parts.append(f"{html.escape(before)}<mark>{html.escape(marked)}</mark>")
            done = end
        return "".join(parts) + html.escape(self.excerpt[done:])


def make_snippet(passage: str, query: Query) -> Snippet:
    text, addresses = words.split_off_links(passage)
    text = _join_lines(_MARKUP.sub("", text) if any(sign in text for sign in "#`~<*") else text)
    spans = _match_spans(text, query)
    if not spans and addresses:
        with_addresses = _join_lines(words.unescape_markdown(passage))
        if spans := _match_spans(with_addresses, query):
            text = with_addresses
    start, end = _excerpt_span(text, spans)
    lead = "…" if start else ""
    shift = len(lead) - start
    inside = [(max(a, start) + shift, min(b, end) + shift) for a, b in spans if a < end and b > start]
    return Snippet(lead + text[start:end] + ("…" if end < len(text) else ""), inside)


def best_match_line(passage: str, query: Query) -> int:
    """Return the number, from 0, of the line in which the longest match starts."""
    start, _ = max(_match_spans(passage, query), key=lambda span: span[1] - span[0], default=(0, 0))
    return passage.count("\n", 0, start)


def _join_lines(text: str) -> str:
    return one_line(_BROKEN_WORD.sub("-", text))


def _match_spans(text: str, query: Query) -> list[Span]:
    """Return where the query matches. Adjacent matches make one span."""
    terms = list(words.find_terms(text, set().union(*query.clauses), query.languages)) if query.whole else []
    runs = [(start, end) for _, start, end in terms]
    phrases = _phrase_spans(text, query, {term for term, _, _ in terms}) if runs else []
    spans: list[Span] = []
    for start, end in sorted(phrases if phrases and query.all_quoted else phrases + runs):
        if spans and (start < spans[-1][1] or _JOINERS.fullmatch(text, spans[-1][1], start)):
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _phrase_spans(text: str, query: Query, seen: set[str]) -> list[Span]:
    """Return where the query's phrases occur. That is slow, so only those whose keywords were seen are sought."""
    missing = {clause for clause in query.clauses if seen.isdisjoint(clause)}
    possible = [
        [word.form for word in phrase]
        for phrase in query.quoted or ([query.whole] if len(query.whole) > 1 else [])
        if missing.isdisjoint(word.terms for word in phrase)
    ]
    found = words.find_words(text) if possible else []
    forms = [word.form for word in found]
    return [
        (found[at].start, found[at + len(wanted) - 1].end)
        for wanted in possible
        for at, form in enumerate(forms)
        if form == wanted[0] and forms[at : at + len(wanted)] == wanted
    ]


def _excerpt_span(text: str, spans: list[Span]) -> Span:
    """Return the stretch of whole words with the longest match and the most different matches."""
    starts, matches = [a for a, _ in spans], [text[a:b].lower() for a, b in spans]
    values = {match: len(match) * len(match.split()) for match in matches}

    def score_from_match(number: int) -> int:
        shown = matches[number : bisect_left(starts, starts[number] + _LENGTH - _LEAD)]
        return sum(map(values.__getitem__, set(shown)))

    first, last = spans[max(range(len(spans)), key=score_from_match)] if spans else (0, 0)
    start = max(0, min(first - _LEAD, len(text) - _LENGTH))
    if start and (space := text.find(" ", start - 1, first)) >= 0:
        start = space + 1
    reach = max([last, *(b for a, b in spans if a < start + _LENGTH - _LEAD)])
    end = max(start + _LENGTH, reach)
    if end < len(text) and (space := text.rfind(" ", max(reach, end - _LEAD), end + 1)) >= 0:
        end = space
    return start, min(end, len(text))
