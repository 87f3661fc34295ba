"""What executions, plans and approvals have in common."""

from uuid import UUID

from pydantic import Field

from functions.execution.models.values import Wait
from shared.domain.models import (
    ById,
    Entity,
    Handle,
    Paging,
)


class Request(Entity):
    """What is asked for on a target: a command, several steps, or the approval of either."""

    DERIVED = frozenset({"target", "space_id"})

    resource_id: UUID
    target: str
    """The resource's slug."""
    space_id: UUID
    runs_as: str
    """The login, and the guests on the way."""
    target_digest: str = Field("", exclude=True)
    purpose: str
    agent_id: UUID | None
    """Null for the owner."""
    requested_by: str

    def shared_fields(self) -> dict[str, object]:
        """Return the fields that its approval and its steps share with it."""
        return {
            name: getattr(self, name) for name in Request.model_fields.keys() - Entity.model_fields.keys()
        }


class ByIdWithWait(ById):
    wait: Wait = 0
    """Seconds to wait for it to end or be decided."""


class RequestFilter(Paging):
    target: Handle | None = None
    agent: Handle | None = None
