"""Reads the JSON backup of Uptime Kuma 1.x as the rows of its database."""

import json
import re
from collections.abc import Collection
from typing import Any

from shared.domain.decoding import decode_text
from shared.domain.models import strip_unstorable
from shared.errors import Invalid

Row = dict[str, Any]

UNDATED = "backup of "
"""A backup lacks the time of creation, which tells the monitors of two Kumas apart. The name stands in for it."""


def read_backup(
    content: bytes, name: str, columns: Collection[str], credentials: Collection[str]
) -> dict[str, list[Row]]:
    """Return the tables that a backup has, with only these columns of a monitor."""
    try:
        backup = strip_unstorable(json.loads(decode_text(content).text))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{name} is neither Kuma's database nor valid JSON: {error}.") from None
    monitors = _objects(backup.get("monitorList")) if isinstance(backup, dict) else None
    if monitors is None:
        raise Invalid(f"{name} has no list `monitorList`, so it is not a backup of Uptime Kuma.")
    numbers = [str(monitor.get("id")) for monitor in monitors]
    if len(set(numbers)) < len(numbers):
        raise Invalid(f"{name} has monitors with the same `id`, or with none. Give each its own.")
    tags = [(monitor, tag) for monitor in monitors for tag in _objects(monitor.get("tags")) or []]
    return {
        "monitor": [_monitor_row(monitor, columns, credentials) for monitor in monitors],
        "tag": [{"id": number, "name": tag.get("name")} for number, (_, tag) in enumerate(tags)],
        "monitor_tag": [
            {"monitor_id": monitor.get("id"), "tag_id": number, "value": tag.get("value")}
            for number, (monitor, tag) in enumerate(tags)
        ],
        "notification": [{"name": it.get("name")} for it in _objects(backup.get("notificationList")) or []],
    }


def _objects(value: Any) -> list[Row] | None:
    return value if isinstance(value, list) and all(isinstance(it, dict) for it in value) else None


def _monitor_row(monitor: Row, columns: Collection[str], credentials: Collection[str]) -> Row:
    """Kuma writes some columns in camel case, and some as they are."""
    row = {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower(): value for name, value in monitor.items()}
    if row.get("accepted_statuscodes") is not None:
        row["accepted_statuscodes_json"] = json.dumps(row["accepted_statuscodes"])
    return {name: value for name, value in row.items() if name in columns} | {
        "created_date": f"{UNDATED}{str(row.get('name'))[:200]}",
        "has_credential": any(row.get(name) for name in credentials),
    }


def match_earlier_monitors(rows: list[Row], earlier: dict[str, Row]) -> None:
    """Give each row the key that it had in an earlier import, if one of the two came from a backup.

    It is the same monitor if it has the same id, and also the same name or the same address.
    """
    by_number: dict[str, list[tuple[str, Row]]] = {}
    for key, parts in earlier.items():
        number, _, date = key.partition(" ")
        by_number.setdefault(number, []).append((date, parts.get("resource", {}).get("fields", {})))
    for row in rows:
        own = str(row.get("created_date") or "")
        if f"{row.get('id')} {own}" in earlier:
            continue
        same = {"name": row.get("name"), "url": row.get("url"), "host": row.get("hostname")}
        for date, fields in by_number.get(str(row.get("id")), []):
            is_alike = any(value and fields.get(name) == value for name, value in same.items())
            if is_alike and any(it.startswith(UNDATED) for it in (own, date)):
                row["created_date"] = date
