from datetime import UTC, datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, Field, StringConstraints

from functions.learning.models.skills import Values
from functions.monitoring.models.values import Cron, Zone
from shared.domain.models import KEEP, Entity, Handle, Input, Output, Paging, Slug, Tag, Title
from shared.domain.urls import parse_url
from shared.domain.validation import NOT_BLANK

_Url = Annotated[str, AfterValidator(parse_url), Field(examples=["https://speed.example.com/100MB.bin"])]
_Days = Annotated[int, Field(ge=1, le=3650)]


class Params(Input):
    """Each routine reads only its own."""

    stale_days: _Days = 30
    """`council`: an active project is stale after this long without a change in it."""
    certificate_days: _Days = 30
    """`council`: a certificate is named when it has fewer days left."""
    download_url: _Url | None = None
    """`speed-test`: a large file."""
    upload_url: _Url | None = None
    """`speed-test`: an address that accepts a large POST."""
    megabytes: int = Field(50, ge=1, le=5000)
    """`speed-test`: the most to move each way. It also stops after ten seconds."""


class PromptAction(Input):
    kind: Literal["prompt"] = "prompt"
    prompt: Annotated[str, NOT_BLANK, StringConstraints(max_length=10_000)]
    space: Handle = "inbox"
    """Where each run's conversation is kept."""


class SkillAction(Input):
    kind: Literal["skill"] = "skill"
    skill: UUID
    resource: Handle
    parameters: Values = {}


class SearchAction(Input):
    kind: Literal["search"] = "search"
    q: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
    """Words and filters, as in the search box."""
    space: Handle | None = None
    project: Handle | None = None
    tag: Tag | None = None
    only_new: bool = True
    """Lists only what was added or changed since the routine's last briefing."""


Action = Annotated[PromptAction | SkillAction | SearchAction, Field(discriminator="kind")]


class Routine(Entity):
    TYPE = "routine"
    DERIVED = frozenset(
        {"about", "agent_name", "schedule", "next_run_at", "requested_at"}
        | {"last_run_at", "outcome", "outcome_path", "failed", "awaits"}
    )

    slug: Slug
    name: str
    about: str = ""
    action: Action | None
    """Null for a built-in routine."""
    agent_id: UUID | None
    agent_name: str | None = None
    cron: str
    schedule: str = ""
    """`cron` in words."""
    timezone: str | None
    """Null for the time zone of Void's machine."""
    enabled: bool
    notify: bool
    """Its results also go to the notifiers that take `info`."""
    params: Params
    ticked_at: datetime = Field(default_factory=lambda: datetime.now(UTC), exclude=True)
    next_run_at: datetime | None = None
    requested_at: datetime | None = None
    """Set while a run that the owner asked for waits for a worker."""
    last_run_at: datetime | None = None
    outcome: str | None = None
    """The result of the last run."""
    outcome_path: str | None = None
    """The page of the web app that shows it."""
    failed: bool = False
    awaits: UUID | None = None
    """The chat turn or the execution that the last run still waits for. No other run starts meanwhile."""


class BySlug(Input):
    slug: Slug


class CreateRoutine(Input):
    name: Title
    slug: Slug | None = None
    agent: Handle
    """The routine has this agent's rights, and no others."""
    action: Action
    cron: Cron
    timezone: Zone | None = None
    enabled: bool = True
    notify: bool = False


class SaveSearch(Input):
    name: Title
    q: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
    """Words and filters, as in the search box."""
    space: Handle | None = None
    project: Handle | None = None


class UpdateRoutine(BySlug):
    name: Title = KEEP
    action: Action = KEEP
    """It is replaced as a whole."""
    agent: Handle = KEEP
    cron: Cron = KEEP
    timezone: Zone | None = None
    enabled: bool = KEEP
    notify: bool = KEEP
    params: Params = KEEP
    """What is left out stays as it is."""


class RoutineJob(BySlug):
    """The payload of the queue."""

    by_hand: bool = False
    follow_up: bool = False
    """It only looks whether what the last run awaits has ended."""


class Briefing(Entity):
    TYPE = "briefing"
    DERIVED = frozenset({"body_md"})

    routine: Slug | None
    """Null once the routine is deleted."""
    conversation_id: UUID | None = None
    """The conversation whose answer it repeats. It is erased with that."""
    author: str
    title: str
    headline: str
    body_md: str


class ListBriefings(Paging):
    routine: Slug | None = None


class SpeedTest(Output):
    at: datetime
    latency_ms: float | None = None
    """The time that a connection takes."""
    download_mbps: float | None = None
    upload_mbps: float | None = None
    error: str | None = None
