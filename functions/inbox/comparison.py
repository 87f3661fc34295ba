"""Compares what a draft would do now with the diff that the owner was shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from functions.inbox.models import EntityDiff
from shared.domain.changes import Change, unified_diff
from shared.domain.text_merge import text_before_patch
from shared.drafts import TEXT_FIELDS, review_diff

MERGED_TEXTS = (*TEXT_FIELDS, "description", "note", "summary")
"""The fields in which two changes conflict only if they touch the same lines."""
BOOKKEEPING = ("revision", "position")
"""The fields that may differ from the diff, since the inbox does not show them."""


@dataclass
class NetChange:
    """All that one command does to one item that exists."""

    title: str
    values: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each field, its first `before` and its last `after`."""
    patches: dict[str, list[str]] = field(default_factory=dict)
    """For each text, its unified diffs in order."""

    def field_names(self) -> set[str]:
        return {*self.values, *self.patches}


def net_changes(diff: Sequence[EntityDiff]) -> dict[UUID, NetChange]:
    """Sum up a diff for each item that exists."""
    found: dict[UUID, NetChange] = {}
    for entry in diff:
        if entry.entity_id is None:
            continue
        net = found.setdefault(entry.entity_id, NetChange(entry.title))
        for name, sides in entry.fields.items():
            if name in MERGED_TEXTS:
                net.patches.setdefault(name, []).append(_as_patch(sides))
            else:
                net.values[name] = sides | {"before": net.values.get(name, sides)["before"]}
    return found


def diff_of_changes(changes: Sequence[Change]) -> list[EntityDiff]:
    return [EntityDiff(**entry) for entry in review_diff(changes)]


def find_difference(
    shown: Sequence[EntityDiff], expected: dict[UUID, NetChange], changes: Sequence[Change]
) -> str | None:
    """Say in a sentence what these changes do that was not shown. What is so already may be missing from them."""
    new_ids = {str(change.entity_id) for change in changes if change.before is None}
    # A default check follows its resource, by rules that an upgrade may change.
    diff = diff_of_changes([changes[0], *filter(_is_not_default_check, changes[1:])] if changes else [])
    for entry in diff:
        if entry.entity_id is None and not any(_is_same_creation(it, entry, new_ids) for it in shown):
            return f"It would now create “{entry.title}” in a way that its diff does not show."
    for entity_id, actual in net_changes(diff).items():
        if str(entity_id) in new_ids:
            continue
        net = expected.get(entity_id, NetChange(""))
        own = [change for change in changes if change.entity_id == entity_id]
        names = sorted(
            name for name in _differing_fields(net, actual, new_ids) if not _is_exact_edit(net, name, own)
        )
        if names and entity_id not in expected:
            return f"It would now also change “{actual.title}”, which its diff does not show."
        if names:
            return describe_overlap(expected[entity_id].title, names)
    return None


def describe_overlap(title: str, names: Sequence[str]) -> str:
    words = ("text" if name in TEXT_FIELDS else name.removesuffix("_id").replace("_", " ") for name in names)
    return f"“{title}” has changed since this was proposed ({', '.join(words)})."


def changed_keys(sides: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Return the entries of a mapping that changed, each with its value before and after."""
    before, after = sides["before"] or {}, sides["after"] or {}
    pairs = {key: (before.get(key), after.get(key)) for key in before | after}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def _as_patch(sides: dict[str, Any]) -> str:
    return sides["patch"] if "patch" in sides else unified_diff(sides["before"] or "", sides["after"] or "")


def _is_not_default_check(change: Change) -> bool:
    return not (change.entity_type == "check" and (change.after or {}).get("derived"))


def _is_same_creation(shown: EntityDiff, actual: EntityDiff, new_ids: set[str]) -> bool:
    """Report whether both create the same type of thing in the same place. The rest is in the draft's arguments."""
    places = (name for name in shown.fields.keys() & actual.fields.keys() if name.endswith("_id"))
    return (shown.entity_id, shown.entity_type) == (None, actual.entity_type) and all(
        actual.fields[name]["after"] in (shown.fields[name]["after"], *new_ids) for name in places
    )


def _differing_fields(shown: NetChange, actual: NetChange, new_ids: set[str]) -> Iterator[str]:
    for name, patches in actual.patches.items():
        if _edited_lines(patches) != _edited_lines(shown.patches.get(name, [])):
            yield name
    for name, sides in actual.values.items():
        if name in BOOKKEEPING or sides["before"] == sides["after"]:
            continue
        if name not in shown.values or not _is_shown(name, shown.values[name], sides, new_ids):
            yield name


def _is_exact_edit(shown: NetChange, name: str, changes: list[Change]) -> bool:
    """Report whether the patches that were shown lead from the old text to the new, however they line them up."""
    if name not in shown.patches:
        return False
    text: str | None = (changes[-1].after or {}).get(name) or ""
    for patch in reversed(shown.patches[name]):
        text = None if text is None else text_before_patch(patch, text)
    before = (changes[0].before or {}).get(name) or ""
    return text is not None and text.splitlines() == before.splitlines()


def _edited_lines(patches: list[str]) -> list[str]:
    # Sorted, because a diff may line up equal lines in more than one way.
    return sorted(line for patch in patches for line in patch.split("\n") if line.startswith(("+", "-")))


def _is_shown(name: str, shown: dict[str, Any], actual: dict[str, Any], new_ids: set[str]) -> bool:
    if name in ("tags", "aliases"):
        return _changed_members(actual) <= _changed_members(shown)
    if isinstance(actual["after"], dict) and name != "params":  # A check's parameters are judged together.
        allowed = changed_keys(shown)
        return all(allowed.get(key) == pair for key, pair in changed_keys(actual).items())
    if shown["before"] != actual["before"]:
        return False
    # A time of deletion, and the id of something new, are known only when the draft is applied.
    if (name.endswith("_at") and not shown["before"]) or str(actual["after"]) in new_ids:
        return bool(shown["after"]) == bool(actual["after"])
    return bool(shown["after"] == actual["after"])


def _changed_members(sides: dict[str, Any]) -> set[tuple[str, bool]]:
    """Return each member that was added or removed, with whether it was added."""
    after = set(sides["after"] or ())
    return {(member, member in after) for member in after.symmetric_difference(sides["before"] or ())}
