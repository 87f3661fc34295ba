"""Recognises a request for consent to cookies that is served in place of a page."""

import re
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from shared.domain.html_parsing import tab_title

COOKIE_WALL = (
    "The site blocked the capture with a request to accept cookies. "
    "Save the page from your browser and upload that."
)

_MAX_TEXT, _SHORT_TEXT = 5_000, 1_500
_ADDRESS = re.compile(
    r"^(consent|guce|myprivacy|cookiewall)\.|/(\w*consent|zustimmung"
    r"|(cookies?|consent|privacy|gdpr)[-_]?(wall|gate|consent|notice|check))(\.\w+)?(/|$)",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"before you continue|we (value|respect|care about) your privacy|your privacy choices|we use cookies"
    r"|(cookie )?consent( required)?$|cookie ?wall|bevor sie (fortfahren|zu )|avant de continuer",
    re.IGNORECASE,
)
_SUBJECT = re.compile(r"cookie|personal data|tracking", re.IGNORECASE)
_ACCEPT = re.compile(
    r"\W*(i |alles? |tout |j.)?(accept|agree|allow|consent|akzeptieren|zustimmen|einverstanden|akkoord|acept|accett)",
    re.IGNORECASE,
)


def is_cookie_wall(page: HtmlElement, text: str, redirected_to: str | None) -> bool:
    """Report whether the page's main text asks for consent. An article under a cookie banner does not count."""
    if len(text) > _MAX_TEXT:
        return False
    is_on_subject = bool(_SUBJECT.search(text))
    asks = is_on_subject and any(
        _ACCEPT.match(each.get("value", "") if each.tag == "input" else each.text_content())
        for each in page.xpath("//button | //a | //input[@type='submit' or @type='button']")
    )
    is_article = bool(page.xpath("//article"))
    address = urlsplit(redirected_to or "")
    if _ADDRESS.search(address.netloc + address.path):
        # A wall that a script draws has next to no text.
        return (is_on_subject and (asks or not is_article)) or (len(text) < 250 and not is_article)
    headings = (tab_title(page), page.xpath("normalize-space(//h1)"))
    return asks and not is_article and len(text) < _SHORT_TEXT and any(map(_TITLE.match, headings))
