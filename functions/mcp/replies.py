"""Compact replies: a model pays for every token."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from functions.mcp.tool import Reply
from shared.domain.models import Listing


class Rows(Reply):
    items: list[dict[str, Any]]
    total: int


def pick_fields(model: BaseModel, *fields: str) -> dict[str, Any]:
    """Return these fields of a model, without the empty ones, and with times to the second."""
    values = model.model_dump(mode="json", include=set(fields), exclude_none=True)
    for name in values:
        if isinstance(time := getattr(model, name), datetime):
            values[name] = time.isoformat(timespec="seconds").replace("+00:00", "Z")
    return {name: values[name] for name in fields if values.get(name) not in (None, "", [], {})}


def without_nulls(value: Any) -> Any:
    """Leave out every key whose value is null, at any depth."""
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return [without_nulls(each) for each in value] if isinstance(value, list) else value


def rows_from_listing(listing: Listing[Any], offset: int, *fields: str, hint: str | None = None) -> Rows:
    shown = offset + len(listing.items)
    more = f"There are more: call again with offset={shown}." if shown < listing.total else None
    items = [pick_fields(item, *fields) for item in listing.items]
    return Rows(items=items, total=listing.total, next=" ".join(filter(None, (more, hint))) or None)
