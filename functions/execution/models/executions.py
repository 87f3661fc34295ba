"""Commands that run on one target, or on many."""

from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, model_validator

from functions.execution.models.policy import (
    Preflight,
)
from functions.execution.models.requests import ByIdWithWait, Request, RequestFilter
from functions.execution.models.values import (
    UNFINISHED,
    Command,
    Health,
    ShortNote,
    SnapshotChoice,
    Status,
    Timeout,
    Wait,
)
from functions.execution.policy import Risk
from functions.inventory.ontology import Name
from shared.domain.masking import mask_secrets
from shared.domain.models import (
    Count,
    Handle,
    Input,
    Output,
    Tag,
    one_line,
)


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


class ListExecutions(RequestFilter):
    status: Status | None = None
    risk: Risk | None = None
    provision_id: UUID | None = None
    grant_id: UUID | None = None
