"""Prepares rendered Markdown for a page that loads nothing from other hosts."""

import re
from collections.abc import Sequence

from lxml import html
from markupsafe import Markup

from shared.domain import markdown
from shared.domain.html_parsing import parse_fragment
from shared.domain.markdown.checklists import ChecklistItem

_OWN_FILE = re.compile(
    r"(?:/api)?(/refs/[0-9a-f-]{36}/(?:file|thumbnail)|/doc-pages/[0-9a-f-]{36}/images/[0-9a-f]{64})"
)


def render_markdown(text: str) -> Markup:
    return prepare_for_display(markdown.render(text))


def prepare_for_display(safe_html: str, checklist: Sequence[ChecklistItem] = ()) -> Markup:
    """Make HTML accessible and free of remote images. Pass only HTML that `markdown.render` has sanitised.

    With the `checklist` of its Markdown, its boxes can be ticked.
    """
    root = parse_fragment(safe_html)
    boxes = root.xpath(".//input[not(ancestor::blockquote[@class='embed'])]") if checklist else []
    for box, item in zip(boxes, checklist, strict=True) if len(boxes) == len(checklist) else ():
        del box.attrib["disabled"]
        box.attrib.update({"value": item.key, "aria-label": item.text[:200] or "Item"})
    for image in list(root.iter("img")):
        _block_remote_image(image)
    return _make_accessible(root)


def prepare_for_visitors(public_html: str) -> Markup:
    """Make HTML accessible whose links and images `public_html.restrict` has dealt with."""
    return _make_accessible(parse_fragment(public_html))


def _make_accessible(root: html.HtmlElement) -> Markup:
    root.attrib.update({"class": "prose", "hx-disable": ""})
    for cell in root.iter("td", "th"):
        if side := re.search("left|center|right", cell.attrib.pop("style", "")):
            cell.set("class", side[0])
    for box in root.xpath(".//input[@disabled]"):
        box.set("aria-label", "Done" if "checked" in box.attrib else "Not done")
    for scrolling in root.iter("pre", "table"):
        scrolling.set("tabindex", "0")
    for link in root.iter("a"):
        if not link.text_content().strip() and link.find("img") is None:
            link.text = link.get("href", "")
    return Markup(html.tostring(root, encoding="unicode"))


def heading_outline(safe_html: str) -> list[tuple[str, str, str]]:
    """Return the tag, anchor and text of each main heading."""
    headings = parse_fragment(safe_html).iter("h1", "h2", "h3")
    return [(it.tag, it.get("id", ""), text) for it in headings if (text := it.text_content().strip())]


def clean_snippet(safe_html: str) -> Markup:
    """Remove the wikilink, checklist and table syntax from a search hit's snippet."""
    text = re.sub(r"\[\[(?:[^][|<]*\|)?([^][\s][^][]*)\]\]", r"\1", safe_html)
    text = re.sub(r"(?<!\S)[-*+] \[([ xX])\] ", lambda box: "☐ " if box[1] == " " else "☑ ", text)
    is_table = re.search(r"\| ?:?---", text)
    return Markup(re.sub(r"(?: ?\|(?: ?:?-{3,}:?)?)+ ?", " · ", text).strip(" ·") if is_table else text)


def _block_remote_image(image: html.HtmlElement) -> None:
    """Turn a remote image into a link, because loading it would tell its host what is being read, and when."""
    source, label = image.get("src", ""), image.get("alt") or "Image"
    image.attrib.clear()
    if own := _OWN_FILE.fullmatch(source):
        image.attrib.update({"src": own[1], "alt": label, "loading": "lazy"})
        return
    image.tag, image.text = "span", label
    image.set("class", "absent-image")
    if source.startswith(("http://", "https://")) and next(image.iterancestors("a"), None) is None:
        image.tag = "a"
        image.attrib.update({"href": source, "rel": "noopener noreferrer"})
