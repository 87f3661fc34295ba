from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from functions.execution.models.values import Command, ShortNote, Timeout
from functions.execution.models.values import Status as ExecutionStatus
from functions.inventory.ontology import Name
from functions.learning.models.patterns import RunOn
from shared.domain.models import KEEP, ById, Entity, Handle, Input, Output, Paging, Title

DEFAULT_AGENT = "little-blue"

_Value = Annotated[str, Field(max_length=2000, coerce_numbers_to_str=True)]
Values = Annotated[dict[str, _Value], Field(max_length=50)]
Resources = Annotated[list[Handle], Field(max_length=200)]
Attempts = Annotated[int, Field(ge=1, le=10)]
Cooldown = Annotated[int, Field(ge=1, le=30 * 86_400)]


class Skill(Entity):
    TYPE = "skill"
    DERIVED = frozenset({"parameters", "agent", "target"})

    name: str
    description: str = ""
    pattern_id: UUID | None = None
    """The one that it was promoted from."""
    command: str
    parameters: list[str] = []
    defaults: dict[str, str] = {}
    run_on: RunOn = "resource"
    target_id: UUID | None = None
    target: str | None = None
    timeout_s: float = 300
    agent_id: UUID
    agent: str = ""
    triggered: bool = False
    signal_kind: str = "availability"
    resource_type: str | None = None
    resource_ids: list[UUID] = []
    max_attempts: int = 2
    cooldown_s: int = 600


class _Settings(Input):
    description: ShortNote = KEEP
    defaults: Values = KEEP
    """For the parameters that the resource has no value for."""
    run_on: RunOn = KEEP
    """The resource itself, which is the default; the `host` that it runs on; or the `other` one in `target`."""
    target: Handle | None = None
    timeout_s: Timeout = KEEP
    agent: Handle = KEEP
    """Whose request the command is, with that agent's rights. By default `little-blue`."""
    triggered: bool = KEEP
    """Whether a signal starts it. By default only you do."""
    signal_kind: Title = KEEP
    """`availability`, which is the default, or the kind of a check that has a signal of its own."""
    resource_type: Name | None = None
    """With the types below it. Null for any."""
    resources: Resources = KEEP
    """Only the signals of these start it. Empty for all of the type."""
    max_attempts: Attempts = KEEP
    """For one signal. By default 2."""
    cooldown_s: Cooldown = KEEP
    """From one run on a resource until a signal may start the next. By default 600."""


class CreateSkill(_Settings):
    name: Title
    command: Command
    """A bash line or script, in which `{name}` is a parameter."""


class PromotePattern(_Settings, ById):
    """What is left out comes from the pattern, and `resources` are those on which it has worked."""

    name: Title
    command: Command = KEEP


class UpdateSkill(_Settings, ById):
    name: Title = KEEP
    command: Command = KEEP


class RunSkill(ById):
    resource: Handle
    parameters: Values = {}
    """These come before the resource's own values, and those before the skill's defaults."""


class ListSkillRuns(Paging, ById):
    pass


class SkillRun(Output):
    id: UUID
    skill_id: UUID
    resource_id: UUID
    resource_name: str
    signal_id: UUID | None
    """Null for a run by hand."""
    execution_id: UUID | None
    status: ExecutionStatus | None
    approval_id: UUID | None
    stop: str | None
    """Why the skill stopped trying for this signal, where there is no execution."""
    created_at: datetime
