"""Describes what a command did to one entity, for audit entries, drafts and undo."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from shared.domain.diffing import diff_lines

State = dict[str, Any]


@dataclass(frozen=True)
class Change:
    entity_type: str
    entity_id: UUID
    title: str
    space_id: UUID | None
    before: State | None
    after: State | None

    @property
    def action(self) -> str:
        if self.before is None:
            return "create"
        if self.after is None:
            return "purge"
        was_gone, is_gone = (bool(state.get("deleted_at")) for state in (self.before, self.after))
        if was_gone == is_gone:
            return "update"
        return "delete" if is_gone else "restore"

    @property
    def spaces(self) -> set[UUID | None]:
        """The spaces that the change touches. For a move, that includes the previous space."""
        left = (self.before or {}).get("space_id")
        return {self.space_id, UUID(left)} if left else {self.space_id}

    def fields(self) -> dict[str, dict[str, Any]]:
        """Return the fields that changed, each with its value before and after."""
        before, after = self.before or {}, self.after or {}
        pairs = {name: (before.get(name), after.get(name)) for name in before | after}
        return {
            name: {"before": old, "after": new}
            for name, (old, new) in pairs.items()
            if old != new and (self.before is not None or new not in ("", [], {}))
        }


def unified_diff(before: str, after: str) -> str:
    """Return a unified diff without its file header."""
    return "\n".join(diff_lines(before.splitlines(), after.splitlines()))
