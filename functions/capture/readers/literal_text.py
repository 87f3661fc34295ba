"""Keeps a page's own punctuation from being read as Markdown.

Such words become code. Backslashes would do for the reading view, but would alter a path for an agent.
"""

import re

from lxml.html import HtmlElement

from shared.domain.markdown import CODE_SPAN, shows_as_written

_MARKUP = re.compile(r"[*\\]|(?<![^\W_])_|_(?![^\W_])|~~|\]\(|\[\[")
_WORD = re.compile(rf"{CODE_SPAN}|(?P<word>[^\s`]*[^\s`.,:!?])")
_CODE = "ancestor::pre or ancestor::code or ancestor::kbd or ancestor::samp or ancestor::script"
_BLOCKS = {"p", "div", "li", "dt", "dd", "td", "th", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}


def protect_literal_text(region: HtmlElement) -> None:
    """Mark as code each word that Markdown would change, such as `/etc/__init__`."""
    paragraphs: dict[HtmlElement, list[tuple[HtmlElement, bool, str]]] = {}
    for text in region.xpath(f".//text()[translate(., '*\\_~[]', '') != .][not({_CODE})]"):
        if _MARKUP.search(text):
            element = text.getparent()
            around = (*([] if text.is_tail else [element]), *element.iterancestors())
            block = next((each for each in around if each.tag in _BLOCKS), region)
            paragraphs.setdefault(block, []).append((element, text.is_tail, str(text)))
    for texts in paragraphs.values():
        # One `*` is harmless, but two in a paragraph may pair up.
        if not shows_as_written(" ".join(re.sub(CODE_SPAN, "x", text) for _, _, text in texts)):
            for element, is_tail, text in texts:
                _mark_words(element, is_tail, text)


def _mark_words(element: HtmlElement, is_tail: bool, text: str) -> None:
    words = [it for it in _WORD.finditer(text) if _MARKUP.search(it["word"] or "") and it["word"] != "*"]
    for word in reversed(words):
        code = element.makeelement("samp")
        text, code.text, code.tail = text[: word.start()], word[0], text[word.end() :]
        if is_tail:
            element.getparent().insert(element.getparent().index(element) + 1, code)
        else:
            element.insert(0, code)
    setattr(element, "tail" if is_tail else "text", text)
