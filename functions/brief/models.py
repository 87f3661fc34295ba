"""The brief and its parts."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from functions.diagnosis.models import BlindSpot, Cause
from functions.edits.models import FileEdit
from functions.execution.models.executions import Execution
from functions.inventory.models import ByResource, Node, Reached
from functions.learning.models.patterns import Fix, Outcome
from functions.monitoring.models.checks import Check
from functions.monitoring.models.signals import Signal
from functions.search.models import Hit
from shared.domain.models import ById, Input, Output

State = Literal["failing", "well", "unwatched", "over"]
Source = Literal["runbook", "docs", "mention"]


class _AffectedLimit(Input):
    affected_limit: int | None = Field(None, ge=1, le=1000)
    """List only this many `affected` resources, with their `signals`. By default all are listed."""


class GetResourceBrief(_AffectedLimit, ByResource):
    pass


class GetSignalBrief(_AffectedLimit, ById):
    pass


class RootCause(Node):
    path: list[Node]
    """From the brief's resource down to this one, with both."""
    pinned: bool
    """The owner has marked it as not running."""


class RecentChange(Output):
    kind: Literal["change", "command"]
    occurred_at: datetime
    actor_kind: str
    actor_name: str
    entity_type: str
    entity_id: UUID
    title: str
    """What was changed, or the command's target."""
    action: str
    """For a command, its status."""
    reason: str | None
    diff: dict[str, Any] = {}
    command: str | None = None
    """An agent is shown only its own."""


class Passage(Hit):
    source: Source
    """A linked runbook, other documents of the resource, or anything else that names it."""
    matched: bool
    """False for the opening of a runbook in which nothing matches the failure."""


class Attempt(Output):
    execution: Execution
    outcome: Outcome | None


class Brief(Output):
    state: State
    """`over`: the signal that was asked about is resolved."""
    headline: str
    investigating: bool = False
    """True from the opening of a signal until its causes are ranked."""
    causes: list[Cause] = []
    """What most likely made it fail, best first."""
    blind_spots: list[BlindSpot] = []
    """What Void could not see while it looked for the causes."""
    resource: Node | None = None
    """Null for a fault of Void's own."""
    signal: Signal | None
    """The one that was asked about, or else the most severe of the resource or its cause."""
    since: datetime | None
    """When the trouble began."""
    root_causes: list[RootCause] = []
    """The failing resources that depend on nothing that is down, earliest first."""
    cause_hidden: bool = False
    """The real cause lies outside the caller's scopes."""
    affected: list[Reached] = []
    """All that depends on a root cause, with what is not running first."""
    affected_total: int = 0
    signals: list[Signal] = []
    """The unresolved ones of all these, causes first."""
    failing_checks: list[Check] = []
    """The checks of the resource and its dependencies, causes first."""
    recent_changes: list[RecentChange] = []
    """Changes to the resource and its dependencies, from a day before the trouble, newest first."""
    attempts: list[Attempt] = []
    """Commands other than reads since it began, and any that are unfinished, newest first."""
    edits: list[FileEdit] = []
    """File edits since it began, newest first."""
    passages: list[Passage] = []
    past_fixes: list[Fix] = []
    """For the root causes, best first. While all is well, those that have worked on the resource."""
