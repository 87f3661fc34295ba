"""Approvals, and the grants that are given with them."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from functions.execution.models.requests import Request, RequestFilter
from functions.execution.models.values import (
    ApprovalStatus,
    GrantStatus,
    ShortNote,
)
from functions.execution.policy import Risk
from functions.execution.policy.gate import GrantableRisk
from functions.inventory.models import Node
from shared.domain.models import (
    ById,
    Entity,
    Input,
)


class Approval(Request):
    TYPE = "approval"
    DERIVED = Request.DERIVED | {"blast_radius"}

    execution_id: UUID | None = None
    provision_id: UUID | None = None
    edit_id: UUID | None = None
    title: str
    diff: str | None = None
    """Of an edit. An agent reads it from the edit."""
    commands: list[str]
    """All that may run under this approval."""
    risk: Risk
    reasons: list[str]
    touches: list[UUID] = Field([], exclude=True)
    blast_radius: list[Node] = []
    """What else it acts on, and all that fails with the target or with those."""
    status: ApprovalStatus = "pending"
    note: str | None = None
    expires_at: datetime
    decided_at: datetime | None = None


class ListApprovals(RequestFilter):
    status: ApprovalStatus | None = None


class DecideApproval(ById):
    note: ShortNote | None = None
    """A note for the requester."""


class GrantTerms(Input):
    up_to: GrantableRisk
    """The highest class that runs without approval."""
    minutes: Annotated[int, Field(ge=1, le=24 * 60)] = 30


class Approve(DecideApproval):
    grant: GrantTerms | None = None
    """Also lets the agent that asked do more on this target for a while."""


class TemporaryGrant(Entity):
    TYPE = "grant"
    DERIVED = frozenset({"agent_name", "target", "space_id", "status"})

    agent_id: UUID
    agent_name: str
    resource_id: UUID
    target: str
    """The resource's slug."""
    space_id: UUID
    target_digest: str = Field("", exclude=True)
    approval_id: UUID
    """The approval with which it was given."""
    up_to: GrantableRisk
    status: GrantStatus = "active"
    expires_at: datetime
    ended_at: datetime | None = None

    def label(self) -> str:
        return f"{self.agent_name} on {self.target}"


class ListGrants(RequestFilter):
    status: GrantStatus | None = None
