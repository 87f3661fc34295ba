"""Parses HTML into a tree that holds all of its text, however broken the HTML is."""

import re
from dataclasses import dataclass
from typing import Any

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from shared.domain.models import one_line

# Control characters, plain or as references: lxml parses them but will not store them again.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_REFERENCE = re.compile(
    r"&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)|(?i:x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f])));?"
)
# Gives a body even to a document that is empty, or is one comment that never ends.
_END = "<!-- --><p>"
_TABLE_PARTS = {"thead", "tbody", "tfoot", "tr", "td", "th", "caption"}
_NAME = re.compile(r"[a-z][\w.:-]*")
# Unclosed tags nest without end. libxml2 drops all that follows a depth of 2,048, trafilatura does so at 256,
# and markdownify overflows Python's stack. So only this many outer and inner levels stay nested.
_KEPT_LEVELS = 60


def parse_html(html: str) -> HtmlElement:
    """Parse a document. It always has a head and a body."""
    html = _CONTROL_REFERENCE.sub("", _CONTROL_CHARACTER.sub("", html))
    # Browsers carry on past an early closing tag.
    data = (re.sub(r"</(?i:body|html)\s*>", "", html) + _END).encode(errors="replace")
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # By default, Python code chooses a class each time that an element is touched, which only forms need.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    page = document_fromstring(data, parser, ensure_head_body=True)
    if is_deeply_nested(page):
        page = etree.fromstring(data, HTMLParser(encoding="utf-8", huge_tree=True, target=_Flattener()))  # type: ignore[arg-type]
        if page.find("head") is None:
            page.insert(0, page.makeelement("head"))
    return page


def parse_fragment(html: str) -> HtmlElement:
    """Parse sanitised HTML as the content of a `div`."""
    body = parse_html(f"<div>{html}</div>").body
    del body[1:]
    return body[0]


def unescape(text: str) -> str:
    """Replace character references. Python's own function fails on a number of thousands of digits."""
    return str(parse_fragment(text.replace("<", "&lt;")).text_content()) if "&" in text else text


def is_deeply_nested(page: HtmlElement) -> bool:
    """Whether it has as many levels as `parse_html` keeps, which is the mark of unclosed tags."""
    return bool(page.xpath("/*" * 2 * _KEPT_LEVELS))


def tab_title(page: HtmlElement) -> str:
    return one_line(page.xpath("string(//title[not(ancestor::svg)])"))


@dataclass(slots=True)
class _StartTag:
    name: str
    attributes: dict[Any, Any]
    height: int = 0
    """The number of levels inside it."""
    is_open: bool = False


class _Flattener:
    """A parser target that makes siblings of the elements between the outer and the inner levels."""

    def __init__(self) -> None:
        self._events: list[_StartTag | str | None] = []
        """Start tags and texts. None is an end tag."""
        self._ancestors: list[_StartTag] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        valid = {key: value for key, value in attributes.items() if _NAME.fullmatch(key)}
        self._events.append(tag := _StartTag(name if _NAME.fullmatch(name) else "span", valid))
        self._ancestors.append(tag)

    def data(self, text: str) -> None:
        self._events.append(text)

    def end(self, _name: str) -> None:
        self._events.append(None)
        closed = self._ancestors.pop()
        for parent in self._ancestors[-1:]:
            parent.height = max(parent.height, closed.height + 1)

    def close(self) -> HtmlElement:
        builder, ancestors = etree.TreeBuilder(parser=HTMLParser()), list[_StartTag]()

        def close_tag(tag: _StartTag) -> None:
            if tag.is_open:
                builder.end(tag.name)
                tag.is_open = False

        for event in self._events:
            if isinstance(event, _StartTag):
                if len(ancestors) > _KEPT_LEVELS and event.height >= _KEPT_LEVELS:
                    close_tag(ancestors[-1])
                # A table that is taken apart is no table any more, and its loose cells would be dropped.
                is_loose = event.name in _TABLE_PARTS and ancestors[-1].name == "div"
                if is_loose or (event.name == "table" and event.height >= _KEPT_LEVELS):
                    event.name = "div"
                builder.start(event.name, event.attributes)
                event.is_open = True
                ancestors.append(event)
            elif event is None:
                close_tag(ancestors.pop())
            elif ancestors:
                builder.data(event)
        return builder.close()
