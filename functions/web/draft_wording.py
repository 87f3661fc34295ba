"""Puts a draft's diff into words."""

from collections.abc import Callable
from typing import Any

from functions.entity_types import CONTENT_TYPES
from functions.inbox.comparison import changed_keys
from functions.inbox.models import EntityDiff, PendingChange
from functions.web.wording import format_length, format_time
from shared.domain.wording import format_count

Titles = Callable[[str], str]
"""Gives the title for an id, or the id itself if nothing has it."""

_HIDDEN = ("from_type", "to_type", "derived", "muted_at", "deleted_at")


def describe_effect(draft: PendingChange, titles: Titles) -> str | None:
    """Say what a draft does beyond its fields: which alerts it silences, or what goes to the trash with it."""
    if not draft.diff:
        return None
    first = draft.diff[0]
    after = {name: sides.get("after") for name, sides in first.fields.items()}
    if draft.deletes_too is not None:
        return _describe_deletion(first, draft.deletes_too)
    if draft.operation == "signals.mute":
        end = format_time(draft.args["until"]) if draft.args.get("until") else "it is resolved"
        return f"You get no alerts or reminders about this problem until {end}."
    if draft.operation == "maintenance.create":
        return f"You get no alerts about {_describe_cover(after, titles)} {_describe_times(draft, after)}."
    if draft.operation == "checks.delete" or (draft.operation == "checks.update" and after.get("paused")):
        return "This check stops running, and you get no more alerts from it."
    return None


def readable_fields(draft: PendingChange, entry: EntityDiff, titles: Titles) -> dict[str, dict[str, Any]]:
    """Return an entry's fields, without those that tell a reader nothing."""
    shown: dict[str, dict[str, Any]] = {}
    # Postgres returns the fields sorted by the length of their names.
    for name, sides in sorted(entry.fields.items(), key=lambda it: it[0] not in ("title", "name")):
        if "patch" in sides:
            shown[name] = sides
        elif name == "params":
            for key, (old, new) in changed_keys(sides).items():
                shown[f"parameter {key}"] = {"before": old, "after": new}
        elif not _is_left_out(draft, entry, name, titles):
            shown[name] = sides
    return shown


def _is_left_out(draft: PendingChange, entry: EntityDiff, name: str, titles: Titles) -> bool:
    if name in _HIDDEN:
        return True
    if entry.action != "create":
        return False
    if entry.entity_type == "message" or (name in ("starts_at", "ends_at") and not draft.args.get(name)):
        return True
    value = entry.fields[name]["after"]
    # An id without a title is that of something else that the draft creates, and the entry's title names it.
    return value is False or (entry is not draft.diff[0] and name.endswith("_id") and titles(value) == value)


def _describe_deletion(entry: EntityDiff, counts: dict[str, int]) -> str:
    parts = [
        format_count(number, CONTENT_TYPES[name].plural.lower().removesuffix("s"))
        for name, number in counts.items()
    ]
    goes = f"This goes to the trash with it: {', '.join(parts)}." if parts else None
    if entry.entity_type == "project":
        return f"{goes or 'It has no tasks.'} Its pages, references, conversations and resources stay in the space."
    if "resource" in counts:
        return f"{goes} The resources are no longer checked, so you get no alerts about them."
    return goes or "The space is empty."


def _describe_cover(window: dict[str, Any], titles: Titles) -> str:
    if resource := window.get("resource_id"):
        return f"{titles(resource)}, or anything that depends on it,"
    return f"anything in {titles(window['space_id'])}" if window.get("space_id") else "anything at all"


def _describe_times(draft: PendingChange, window: dict[str, Any]) -> str:
    length = draft.args.get("duration_s")
    if window.get("cron"):
        return f"for {format_length(window['duration_s'])} each time that this schedule starts"
    start = format_time(window["starts_at"]) if draft.args.get("starts_at") else "your approval"
    if length:
        return f"for {format_length(length)} from {start}"
    return f"from {start} until {format_time(window['ends_at'])}"
