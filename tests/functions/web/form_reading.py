"""Reads what a browser would send from the forms and buttons of a screen."""

import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from lxml import html

from tests.support.filled import UUID

_TYPED = {"number": "5", "date": "2099-01-01", "time": "04:00", "datetime-local": "2099-01-01T10:00"}


@dataclass
class Form:
    address: str
    fields: dict = field(default_factory=dict)
    request: dict = field(default_factory=dict)
    """Further arguments of the request, such as `files` or `json`."""


def find_forms(web, screens, typed_url):
    """Yield the forms and buttons of these screens, and of one screen of each other kind that links lead to."""
    waiting, seen = deque(dict.fromkeys(screens)), set()
    while waiting:
        reply = web.get(address := waiting.popleft())
        assert reply.status_code < 500, f"{address} crashes."
        if (
            reply.status_code != 200
            or "text/html" not in reply.headers["Content-Type"]
            or not reply.text.strip()
        ):
            continue
        tree = html.fromstring(reply.text)
        for element in tree.xpath("//*[@hx-post] | //form[@method='post']"):
            yield Form(element.get("hx-post") or element.get("action"), _read_fields(element, typed_url))
        for link in tree.xpath("//a[not(@download)]/@href | //*[@hx-trigger='load']/@hx-get"):
            if re.match("/(?!/|api/|backups/)", link) and _shape(link) not in seen:
                seen.add(_shape(link))
                waiting.append(link.partition("#")[0])


def _shape(address):
    return re.sub(rf"{UUID.pattern}|(?<=^/spaces/)[^/]+", "*", urlsplit(address).path)


def _read_fields(element, typed_url):
    pairs = []
    for form in element.xpath("ancestor-or-self::form"):
        for control in form.inputs:
            _fill_in(control, typed_url)
            if control.xpath("ancestor::fieldset[@disabled]"):
                control.set("disabled", "")
        pairs += form.form_values()
    if element.get("hx-include"):
        pairs += [("ids", it) for it in element.xpath("(//input[@name='ids'])[last()]/@value")]
    fields = {name: [value for key, value in pairs if key == name] for name, _ in pairs}
    dialog = element.xpath("string(ancestor::dialog/@id)")
    from_opener = element.xpath("string(//*[@data-open=$id]/@data-values)", id=dialog)
    return fields | json.loads(from_opener or "{}") | json.loads(element.get("hx-vals", "{}"))


def _fill_in(control, typed_url):
    kind = control.get("type")
    if control.tag == "textarea" and not control.value.strip():
        control.value = ""
    if "required" in control.attrib and not control.value and kind not in ("file", "checkbox", "radio"):
        choices = [it for it in getattr(control, "value_options", []) if it]
        text = typed_url if re.search("url|location", control.name or "") else _TYPED.get(kind, "typed")
        with suppress(ValueError):
            control.value = choices[0] if choices else text
