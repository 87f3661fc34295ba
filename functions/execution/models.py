import re
from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from functions.execution.policy import MAX_LENGTH, Mode, Risk
from functions.execution.policy.gate import GrantableRisk, Verdict
from functions.inventory.models import Node
from functions.inventory.ontology import Name
from functions.monitoring.models import values
from shared.domain.masking import mask_secrets
from shared.domain.models import (
    KEEP,
    ById,
    Count,
    Entity,
    Handle,
    Input,
    Output,
    Paging,
    Tag,
    Title,
    one_line,
)
from shared.domain.validation import matching

Status = Literal[
    "awaiting_approval",
    "queued",
    "running",
    "succeeded",
    "failed",
    "timed_out",
    "cancelled",
    "denied",
    "interrupted",
]
ApprovalStatus = Literal["pending", "approved", "rejected", "expired", "withdrawn"]
GrantStatus = Literal["active", "expired", "ended"]
Health = values.Status

UNFINISHED = ("awaiting_approval", "queued", "running")
LONGEST_WAIT_S = 60

_INVISIBLE_CHARACTERS = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _validate_command_text(text: str) -> str:
    """Refuse blank commands and invisible characters: what the owner reads in an approval must be what runs."""
    text = text.replace("\r\n", "\n")
    if not text.strip():
        raise ValueError("must not be blank")
    if found := _INVISIBLE_CHARACTERS.search(text):
        raise ValueError(f"holds the invisible character U+{ord(found[0]):04X}; write it as an escape")
    return text


Command = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_LENGTH), AfterValidator(_validate_command_text)
]
ShortNote = Annotated[str, StringConstraints(max_length=2000)]
Timeout = Annotated[float, Field(ge=1, le=7200)]
SnapshotChoice = (
    bool
    | Annotated[
        str,
        matching(
            r"^[A-Za-z][A-Za-z0-9_.:/-]*$",
            "should start with a letter, and hold only letters, digits and _ . : / -",
            max_length=200,
        ),
    ]
)
Wait = Annotated[float, Field(ge=0, le=LONGEST_WAIT_S)]


class Rule(Input):
    pattern: Title
    """Matches a command that begins with these words. `*` stands for any text; case is ignored."""
    verdict: Literal["ask", "deny"]
    note: ShortNote = ""


class Policy(Output):
    """Holds no ids, and can be given to `set_policy` as it is."""

    mode: Mode
    resources: dict[str, Mode] = {}
    """Modes by slug, or by `space/slug` where several spaces have that slug."""
    rules: list[Rule]
    paused: bool
    approval_ttl_s: int


class SetPolicy(Input):
    mode: Mode = KEEP
    resources: Annotated[dict[Handle, Mode], Field(max_length=10_000)] = KEEP
    """Replaces all the modes of single resources."""
    rules: Annotated[list[Rule], Field(max_length=500)] = KEEP
    """Replaces all the rules."""
    paused: bool = KEEP
    """New requests are denied, and what is queued or gets approved is held."""
    approval_ttl_s: Annotated[int, Field(ge=1, le=30 * 86_400)] = KEEP
    """How long an approval waits for a decision."""


class SetMode(Input):
    resource: Handle
    mode: Mode | None
    """Null returns it to the global mode."""


class Classify(Input):
    command: Annotated[str, StringConstraints(min_length=1, max_length=MAX_LENGTH)]


class CommandClassification(Output):
    risk: Risk
    reasons: list[str]
    unknown: bool
    """Some part is not understood, so it never runs unasked."""
    reads_secrets: bool
    unbounded: bool
    """It may not end by itself."""
    hosts: list[str]
    """Those that it would contact; `*` for one that it does not name."""


class Preflight(Input):
    target: Handle
    command: Command
    """A bash line. It gets no input and no terminal."""
    purpose: ShortNote = ""
    """Why; the owner reads it before approving."""
    declared_risk: Risk | None = None
    """Counts only where it is higher than what Void finds."""


class CommandVerdict(Output):
    verdict: Verdict
    risk: Risk
    reasons: list[str]
    mode: Mode


class PreflightResult(CommandVerdict):
    runs_as: str
    blast_radius: list[Node]


class Run(Preflight):
    timeout_s: Timeout | None = None
    """By default 300, or 30 for a command that never ends by itself."""
    snapshot: SnapshotChoice | None = None
    """Take one first: true for Proxmox, or a ZFS dataset."""


class RunBatch(Input):
    command: Command
    """A bash line that only reads."""
    tag: Tag | None = None
    type: Name | None = None
    """With the types below it. If both are given, a resource must have the tag and the type."""
    space: Handle | None = None
    purpose: ShortNote = ""
    timeout_s: Annotated[float, Field(ge=1, le=300)] = 30
    """For each target."""

    @model_validator(mode="after")
    def _require_tag_or_type(self) -> Self:
        if not (self.tag or self.type):
            raise ValueError("give `tag` or `type`")
        return self


class BatchResult(Output):
    """The targets that have one and the same result."""

    targets: list[str]
    execution_ids: list[UUID]
    """In the order of `targets`."""
    status: Status
    held: bool
    exit_code: int | None
    error: str | None
    output: str
    """Empty until it ends. The middle of a long one is left out here, and is in each execution."""


class Batch(Output):
    id: UUID
    command: str
    purpose: str
    finished: bool
    results: list[BatchResult]
    """The most common first."""

    @property
    def is_idle(self) -> bool:
        """Whether every execution has ended or waits for the owner."""
        return all(it.held or it.status not in ("queued", "running") for it in self.results)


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


class Execution(Request):
    TYPE = "execution"
    DERIVED = Request.DERIVED | {"output_length"}

    command: str
    declared_risk: Risk | None = None
    risk: Risk
    reasons: list[str] = []
    """Why the gate decided as it did, then what the command does."""
    timeout_s: float
    status: Status
    approval_id: UUID | None = None
    provision_id: UUID | None = None
    grant_id: UUID | None = None
    """The grant that let it run without approval."""
    batch_id: UUID | None = None
    """Shared by the executions of one read on many targets."""
    snapshot_id: UUID | None = None
    file_path: str | None = None
    """Set if Void reads this file itself. The output is then its masked content."""
    is_update: bool = False
    """It applies an update. It then goes on if the connection is lost, and cannot be stopped."""
    held: bool = False
    """Queued, and waiting for the pause to be lifted."""
    cancel_requested: bool = False
    exit_code: int | None = None
    error: str | None = None
    """Why it did not run, or did not end by itself."""
    output_length: int = 0
    """Characters printed so far: the `offset` of the next read."""
    watched: list[UUID] = Field([], exclude=True)
    health_before: Health | None = None
    """By the checks of the target and of what the command names. Null for a read, or without checks."""
    health_after: Health | None = None
    verifying: bool = False
    """The checks are being run again."""
    recovered: bool | None = None
    """True if it failed its checks before and passes them now, false if it fails them now, otherwise null."""
    queued_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    def label(self) -> str:
        return f"{self.target}: {one_line(mask_secrets(self.command))[:200]}"


class ExecutionDetail(Execution):
    output: str = ""
    """Both streams, from `offset`. A line in brackets stands for the middle of a long output."""


class ByIdWithWait(ById):
    wait: Wait = 0
    """Seconds to wait for it to end or be decided."""


class GetExecution(ByIdWithWait):
    offset: Count = 0
    """Where in the output to begin."""


class ReadOutput(GetExecution):
    wait: Wait = 0
    """Seconds to wait for more output, or for the end."""


class OutputPart(Output):
    output: str
    next_offset: int
    status: Status
    finished: bool


class RequestFilter(Paging):
    target: Handle | None = None
    agent: Handle | None = None


class ListExecutions(RequestFilter):
    status: Status | None = None
    risk: Risk | None = None
    provision_id: UUID | None = None
    grant_id: UUID | None = None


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


class ExecutionJob(BaseModel):
    """A job of the queue `execute`."""

    id: UUID


class EditJob(BaseModel):
    """A job of the queue `file_edit`, or of `file_read` to make the diff."""

    kind: Literal["edit"]
    id: UUID
    deaths: int = 0
    """How many earlier jobs for this step have died."""


class FollowUpJob(BaseModel):
    """A job of the queue `execution_followup`."""

    kind: Literal["health", "provision"]
    id: UUID
    look: int = 0


class FinishedExecutionJob(BaseModel):
    """A job of the queue `learn`: a command other than a read has ended, and its checks have been run again."""

    execution_id: UUID
