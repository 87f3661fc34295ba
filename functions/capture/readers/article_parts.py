"""Finds the parts of an article that trafilatura would leave out."""

import re
from collections import Counter

from lxml import etree
from lxml.html import HtmlElement

from functions.capture.readers.markup import without_boilerplate
from functions.capture.readers.typography import word_trigrams

_PARAGRAPH_LENGTH = 60
_MUCH_PROSE = 1000
_STORY_CLASS = re.compile(r"(article|story|post|entry)[-_]*(body|content|text)(?![a-z])", re.IGNORECASE)
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_TEXT_BLOCKS = (*_HEADINGS, "p", "ul", "ol", "blockquote", "pre", "table")
_READING_LIST = re.compile(
    r"(further|recommended|additional) (reading|information|resources)|see also|references|sources|resources"
    r"|bibliography|(foot)?notes|((external|useful) )?links",
    re.IGNORECASE,
)
_PROMOTION = re.compile(r"related|more|also|popular|recent|latest|trending|share|follow|next|tags", re.I)


def keep_link_lists(page: HtmlElement) -> None:
    """Unlink the lists that the author wrote, such as "Further reading", which would be taken for menus."""
    for listing in page.xpath("//ul[.//a] | //ol[.//a]"):
        heading = listing.getprevious()
        if heading is None or heading.tag not in (*_HEADINGS, "p") or listing.xpath("ancestor::nav"):
            continue
        label, parent = heading.text_content().strip(), listing.getparent()
        if _READING_LIST.fullmatch(label.rstrip(":")):
            is_authors = _holds_prose(parent) or _holds_prose(parent.getparent())
        else:
            introduces = heading.tag != "p" or label.endswith(":")
            is_plain = not (listing.get("class") or listing.xpath(".//img") or _PROMOTION.search(label))
            is_authors = introduces and is_plain and _holds_prose(parent)
        if is_authors:
            etree.strip_tags(listing, "a")


def join_split_story(page: HtmlElement, prose: str) -> bool:
    """Move a story's other containers into the one that `prose` came from. Report whether there were any."""
    marks = Counter(mark for each in page.body.iter("div", "section") for mark in _story_marks(each))
    if max(marks.values(), default=0) < 2:
        return False
    known = set(word_trigrams(prose))
    kept = [each for each in _paragraphs(page.body) if _is_in(each, known)]
    if not kept:
        return False
    for container in kept[len(kept) // 2].iterancestors("div", "section"):
        parts = _parts_of_story(page, container)
        if any(
            not _is_in(each, known) for part in parts if part is not container for each in _paragraphs(part)
        ):
            _join_parts(parts, container)
            return True
    return False


def is_much_left_out(page: HtmlElement, text: str) -> bool:
    """Report whether the page has far more prose than `text`, not counting menus, comments and other articles."""
    known, allowed = set(word_trigrams(text)), max(_MUCH_PROSE, len(text))
    # This quick count includes the menus and comments, and settles it for most pages.
    if sum(len(each.text_content()) for each in _paragraphs(page.body) if not _is_in(each, known)) <= allowed:
        return False
    paragraphs = _paragraphs(without_boilerplate(page.body))
    kept = {each for each in paragraphs if _is_in(each, known)}
    stories = {next(each.iterancestors("article"), None) for each in kept} or {None}
    own = (each for each in paragraphs if next(each.iterancestors("article"), None) in stories)
    missing = {each.text_content().strip() for each in own if each not in kept}
    return sum(map(len, missing)) > allowed


def _paragraphs(region: HtmlElement) -> list[HtmlElement]:
    return [each for each in region.iter("p") if _is_prose(each)]


def _is_prose(paragraph: HtmlElement) -> bool:
    linked = sum(len(link.text_content()) for link in paragraph.iter("a"))
    return len(" ".join(paragraph.text_content().split())) >= max(_PARAGRAPH_LENGTH, 2 * linked)


def _holds_prose(element: HtmlElement | None) -> bool:
    return element is not None and sum(map(_is_prose, element.findall("p"))) > 1


def _is_in(paragraph: HtmlElement, known: set[tuple[str, ...]]) -> bool:
    runs = word_trigrams(paragraph.text_content())
    return sum(run in known for run in runs) >= 0.9 * len(runs) - 2


def _parts_of_story(page: HtmlElement, container: HtmlElement) -> list[HtmlElement]:
    """Return the containers that are marked as this one is, and belong to the same article."""
    if not (marks := _story_marks(container)):
        return []
    story = _story_around(container)
    alike = [each for each in page.body.iter("div", "section") if marks & _story_marks(each)]
    parts = {each: None for each in alike if _story_around(each) is story}
    outermost = [each for each in parts if not any(outer in parts for outer in each.iterancestors())]
    return outermost if container in outermost else []


def _story_marks(element: HtmlElement) -> set[str]:
    names = [*element.get("class", "").split(), element.get("itemprop", ""), element.get("id", "")]
    return set(filter(_STORY_CLASS.search, names))


def _story_around(element: HtmlElement) -> HtmlElement | None:
    """Return the nearest element with a headline, so that the next story on the page stays apart."""
    around = element.xpath("ancestor-or-self::*[self::article or self::aside or .//h1][1]")
    return around[0] if around else None


def _join_parts(parts: list[HtmlElement], container: HtmlElement) -> None:
    pieces = []
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if (part.text or "").strip():
            part.insert(0, lead := part.makeelement("p"))
            lead.text, part.text = part.text, None
        pieces += list(part)
        if following is not None and following.getparent() is (parent := part.getparent()):
            between = parent[parent.index(part) + 1 : parent.index(following)]
            pieces += [each for each in between if each.tag in _TEXT_BLOCKS and not each.get("class")]
    container.extend(pieces)
    for part in parts:
        if part is not container:
            part.drop_tree()
