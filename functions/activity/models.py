from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import StringConstraints

from shared.domain.models import Handle, Input, Output, Paging
from shared.domain.validation import matching

Cursor = Annotated[str, matching(r"^[0-9]{1,18}-[0-9]{1,18}$", "should be a cursor from an earlier reply")]
Word = Annotated[str, StringConstraints(max_length=50)]


class AuditedAction(Output):
    actor_kind: str
    actor_id: UUID | None
    actor_name: str
    entity_type: str
    entity_id: UUID
    space_id: UUID | None
    title: str
    action: str
    occurred_at: datetime


class AuditEntry(AuditedAction):
    id: UUID
    change_id: UUID
    """Shared by the entries of one command."""
    operation: str
    reason: str | None
    approved_by: str | None
    """`owner` where an agent's draft was approved."""
    pending_change_id: UUID | None
    diff: dict[str, Any]
    """For each field, `before` and `after`; for a long text, a `patch`. Secrets are masked."""
    can_undo: bool
    undone_at: datetime | None


class ListAudit(Paging):
    entity_id: UUID | None = None
    entity_type: Word | None = None
    actor_id: UUID | None = None
    actor_kind: Literal["owner", "agent", "system"] | None = None
    action: Word | None = None
    change_id: UUID | None = None


class Event(AuditedAction):
    cursor: str


class ReadEvents(Input):
    after: Cursor | None = None
    """The id of the last event seen. By default the stream starts now."""
    space: Handle | None = None


class Events(Output):
    items: list[Event]
    cursor: str
    more: bool
    """Further events are ready, or are about to be."""
