"""Renders a tool's result for a model: short, and with a number on every passage that can be cited."""

import json
import re
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from functions.companion.ports import Json
from functions.companion.tool_selection import READ, SEARCH
from functions.conversations.chat.models import CitableSource, Step
from shared.domain.models import one_line
from shared.domain.timecode import format_timecode

_STORED_PASSAGE_LENGTH = 600
_MIN_SNIPPET_LENGTH = 160
_HIT_HEADER_LENGTH = 120
_HEADING = re.compile(r"\A(?:#{1,6} .*\n+)+")
_ID_IN_HEADER = re.compile(r"(?m) \(\w+ [0-9a-f-]{36}\)$")
_UNFINISHED = ("awaiting_approval", "queued", "running")
_HIDDEN_FIELDS = {"type", "id", "title", "text", "next", "total_length", "next_offset", "updated_at", "slug"}


def truncate_middle(text: str, length: int) -> str:
    """Shorten a text and keep both ends, since the end often holds the error or says what to do next."""
    if len(text) <= length:
        return text
    tail = length // 4
    return f"{text[: max(0, length - tail - 7)]} [...] {text[len(text) - tail :]}"


def render_result(step: Step, data: Json, sources: list[CitableSource], length: int) -> str:
    """Render a result in at most `length` characters, and add its new passages to `sources`."""
    if step.tool == SEARCH and (hits := data.get("items")):
        each = max(length // len(hits) - _HIT_HEADER_LENGTH, _MIN_SNIPPET_LENGTH)
        passages = (f"{_hit_header(hit, sources)}\n{truncate_middle(hit['snippet'], each)}" for hit in hits)
        return "\n\n".join(passages)
    if step.tool == READ:
        page = {"locator": {"page": step.arguments.get("page")}}
        facts = _compact_json({name: value for name, value in data.items() if name not in _HIDDEN_FIELDS})
        header = _hit_header(data | page, sources)
        parts = (header, truncate_middle(facts, length // 4), data["text"], data.get("next"))
        return truncate_middle("\n".join(filter(None, parts)), length)
    data = _add_citation_numbers(data, sources)
    tries = ((length, length), (length * 2 // 3, 20), (600, 8), (300, 4), (150, 2))
    texts = (_compact_json(_shorten_values(data, *limits)) for limits in tries)
    fitting = next((text for text in texts if len(text) <= length), None)
    return fitting or truncate_middle(_compact_json(data), length)


def citation_numbers_by_url(data: Json, sources: list[CitableSource]) -> dict[str, int]:
    """Number the hits of a search, and add the new ones to `sources`."""
    hits = (it for it in data.get("items") or [] if isinstance(it, dict) and {"url", "snippet"} <= it.keys())
    return {hit["url"]: _find_or_add_source(hit, sources).number for hit in hits}


def without_ids(rendered: str) -> str:
    return _ID_IN_HEADER.sub("", rendered)


def awaited_fields(data: Json) -> Json:
    """Return the step fields that name the draft or execution which a call has left unfinished."""
    if draft := data.get("pending_change_id"):
        return {"awaits": UUID(draft), "awaits_type": "draft"}
    if data.get("status") in _UNFINISHED and "id" in data:
        approval = UUID(data["approval_id"]) if data.get("approval_id") else None
        return {"awaits": UUID(data["id"]), "awaits_type": "execution", "approval_id": approval}
    return {}


def finished_execution_id(data: Json) -> UUID | None:
    return UUID(data["id"]) if "exit_code" in data and "id" in data else None


def _compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _shorten_values(value: Any, characters: int, items: int) -> Any:
    """Shorten long texts and lists, and keep every field."""
    if isinstance(value, dict):
        return {name: _shorten_values(item, characters, items) for name, item in value.items()}
    if isinstance(value, list):
        more = [f"and {len(value) - items} more"] if len(value) > items else []
        return [*(_shorten_values(item, characters, items) for item in value[:items]), *more]
    return truncate_middle(value, characters) if isinstance(value, str) else value


def _add_citation_numbers(value: Any, sources: list[CitableSource]) -> Any:
    """Number the passages inside any other result, such as a brief."""
    if isinstance(value, list):
        return [_add_citation_numbers(item, sources) for item in value]
    if not isinstance(value, dict):
        return value
    if {"type", "id", "title", "passage"} <= value.keys():
        source = _find_or_add_source(value | {"snippet": value["passage"], "locator": value}, sources)
        return {"cite_as": f"[{source.number}]", **value}
    return {name: _add_citation_numbers(item, sources) for name, item in value.items()}


def _hit_header(hit: Json, sources: list[CitableSource]) -> str:
    source = _find_or_add_source(hit, sources)
    place = f", {source.place}" if source.place else ""
    return f"[{source.number}] {source.title}{place} ({source.type} {source.id})"


def _find_or_add_source(hit: Json, sources: list[CitableSource]) -> CitableSource:
    locator = hit.get("locator") or {}
    page, seconds = locator.get("page"), locator.get("seconds")
    query = f"?page={page}" if page else f"?t={int(seconds)}" if seconds is not None else ""
    # The web app scrolls to the block that is most like these words.
    opening = one_line(hit.get("snippet", ""))[:_MIN_SNIPPET_LENGTH]
    link = f"/{hit['type'].replace('_', '-')}s/{hit['id']}{query}"
    link += f"#{urlencode({'at': opening})}" if opening else ""
    if known := next((source for source in sources if source.link == link), None):
        return known
    time = None if seconds is None else format_timecode(seconds)
    sources.append(
        CitableSource(
            number=len(sources) + 1,
            type=hit["type"],
            id=hit["id"],
            title=hit["title"],
            place=f"page {page}" if page else time or locator.get("heading") or "",
            text=_HEADING.sub("", hit.get("snippet") or hit.get("text", ""))[:_STORED_PASSAGE_LENGTH],
            link=link,
        )
    )
    return sources[-1]
