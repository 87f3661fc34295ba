from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from functions.execution.models.values import ShortNote
from functions.execution.policy import Risk
from shared.domain.models import ById, Entity, Handle, Output, Paging

Status = Literal["candidate", "validated", "quarantined"]
Ruling = Literal["validated", "quarantined"]
Verdict = Literal["fixed", "failed", "unproven"]
Feedback = Literal["helped", "did_not_help", "harmed"]
RunOn = Literal["resource", "host", "other"]


class CauseKey(NamedTuple):
    """Both are empty if the cause is not known."""

    cause_kind: str = ""
    cause_subject: str = ""


class Pattern(Entity):
    TYPE = "pattern"
    DERIVED = frozenset({"successes", "failures", "score", "last_used_at", "overwrites_file"})

    signal_kind: str
    resource_type: str
    cause_kind: str = ""
    """The kind of cause that the command was run for, such as `service_stopped`. Empty if that was not known."""
    cause_subject: str = ""
    """The file, unit or package of that cause, with `{name}` for the resource's own values."""
    template: str
    """The command, with `{name}` for each of the resource's own values."""
    parameters: list[str]
    run_on: RunOn
    """Where it ran: on the failing resource, on what that runs on, or on another."""
    risk: Risk
    status: Status = "candidate"
    ruling: Ruling | None = None
    """The owner's decision, which overrules the outcomes."""
    successes: int = 0
    failures: int = 0
    score: float = 0
    """The Wilson lower bound of its success rate, at 95%."""
    last_used_at: datetime | None = None
    overwrites_file: bool = False
    """It writes a whole file, so it is not listed, offered or promoted."""

    @property
    def cause(self) -> CauseKey:
        return CauseKey(self.cause_kind, self.cause_subject)

    def label(self) -> str:
        return self.template[:200]


class ListPatterns(Paging):
    status: Status | None = None
    signal_kind: str | None = None
    resource_type: str | None = None


class RulePattern(ById):
    ruling: Ruling | None
    """Null lets the outcomes decide again."""


class Outcome(Entity):
    """What a command did for a signal. Its id is the execution's."""

    TYPE = "outcome"
    DERIVED = frozenset(
        {"resource_id", "resource_name", "space_id", "signal_title", "target_id", "command", "success"}
    )

    pattern_id: UUID
    signal_id: UUID
    signal_title: str = ""
    resource_id: UUID
    """The one that was failing."""
    resource_name: str
    space_id: UUID
    target_id: UUID
    command: str
    verdict: Verdict
    reason: str
    feedback: Feedback | None = None
    note: str = ""
    success: bool | None = None
    """How it counts: by the feedback, or else by the verdict. Null if it counts neither way."""

    def label(self) -> str:
        return f"{self.resource_name}: {self.command[:200]}"


class ListOutcomes(Paging):
    pattern_id: UUID | None = None
    signal_id: UUID | None = None
    resource: Handle | None = None


class GiveFeedback(ById):
    feedback: Feedback | None
    """Overrules the verdict; null takes it back. `harmed` quarantines the pattern."""
    note: ShortNote = ""


class Fix(Output):
    """A pattern, filled in for one resource. Post its `target`, `command` and `purpose` to `/api/executions`."""

    pattern_id: UUID
    resource_id: UUID
    target: UUID
    target_name: str
    command: str
    purpose: str
    risk: Risk
    status: Status
    score: float
    successes: int
    failures: int
    worked_here: int
    """How many of the successes were on this resource."""
    last_worked_at: datetime
    last_worked_on: str
    tried: bool
    """It has been asked for since the trouble began."""
