import posixpath
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from functions.execution.models.requests import Request, RequestFilter
from functions.execution.models.values import UNFINISHED, Command, ShortNote, SnapshotChoice, Timeout
from functions.execution.policy import Risk
from shared.domain.models import ById, Handle, Input, Output
from shared.domain.validation import matching

Status = Literal[
    "awaiting_approval",
    "queued",
    "running",
    "applied",
    "conflict",
    "rolled_back",
    "failed",
    "denied",
    "cancelled",
    "interrupted",
    "undone",
]
Step = Literal["prepare", "start", "write", "watch", "reconnect"]

LARGEST_FILE = 512 * 1024
MOST_FILES = 20


def _normalise_path(path: str) -> str:
    if not path.startswith("/") or path.endswith("/") or not path.isprintable():
        raise ValueError("should be the absolute path of a file")
    return posixpath.normpath("/" + path.lstrip("/"))


FilePath = Annotated[str, StringConstraints(max_length=500), AfterValidator(_normalise_path)]
Text = Annotated[str, StringConstraints(max_length=LARGEST_FILE)]


class ReadFile(Input):
    id: Handle
    path: FilePath
    purpose: ShortNote = ""


class FileContent(Output):
    id: UUID
    """The execution that reads it."""
    status: str
    path: str
    approval_id: UUID | None = None
    content: str | None = None
    """With its secrets masked. Null until it has been read."""
    revision: str | None = None
    """Give this as `base_revision` to have an edit refused if the file has changed since."""


class Piece(Input):
    old: Annotated[Text, StringConstraints(min_length=1)]
    new: Text


class FileChange(Input):
    path: FilePath | None = None
    edits: Annotated[list[Piece], Field(min_length=1, max_length=200)] | None = None
    """Applied in order. Each `old` must occur exactly once."""
    content: Text | None = None
    """The whole file, which may be new."""
    version: UUID | None = None
    """A recorded version to restore."""
    delete: Literal[True] | None = None
    """Remove the file. Undoing the edit brings it back."""
    base_revision: Annotated[str, StringConstraints(max_length=64)] | None = None
    """From reading the file."""
    mode: Annotated[str, matching(r"^0?[0-7]{3}$", "should be three octal digits, such as 640")] | None = None
    """For a new file, such as `640`. By default `644`, or `600` if it gets a secret by pointer."""


class EditOptions(Input):
    # A field cannot be called `validate`, because pydantic has a method of that name.
    validate_command: Command | Literal[""] | None = Field(None, alias="validate")
    """Left out, Void proposes the usual command. Null or empty for none."""
    reload_command: Command | Literal[""] | None = Field(None, alias="reload")
    """Left out, Void proposes the usual command. Null or empty for none."""
    purpose: ShortNote = ""
    """Why; the owner reads it before approving."""
    snapshot: SnapshotChoice = False
    """Take a snapshot first: true for a Proxmox snapshot of the guest, or the name of a ZFS dataset."""
    timeout_s: Timeout = 120
    """For each of the two commands."""
    grace_s: Annotated[int, Field(ge=5, le=1800)] = 30
    """How long a check may stay down after the reload."""
    confirm_s: Annotated[int, Field(ge=10, le=1800)] = 60
    """How long the host waits for a new connection from Void before it puts the files back."""

    def given_commands(self) -> dict[str, str | None]:
        """Return the commands that the caller gave or ruled out. Void proposes the others."""
        given = self.provided_fields("validate_command", "reload_command")
        return {name: command or None for name, command in given.items()}


class CreateEdit(EditOptions, FileChange):
    target: Handle
    files: Annotated[list[FileChange], Field(max_length=MOST_FILES)] = []
    """Several files, which are changed and put back together."""

    @property
    def changes(self) -> list[FileChange]:
        own = self.model_dump(include=set(FileChange.model_fields), exclude_none=True)
        return [FileChange(**own), *self.files] if own else self.files

    @model_validator(mode="after")
    def _require_one_change_per_file(self) -> Self:
        if not 0 < len(changes := self.changes) <= MOST_FILES:
            raise ValueError(f"give `path`, or from 1 to {MOST_FILES} `files`")
        for change in changes:
            ways = [change.edits, change.content, change.version, change.delete]
            if not change.path or sum(way is not None for way in ways) != 1:
                raise ValueError(
                    "each file needs a `path`, and one of `edits`, `content`, `version` and `delete`"
                )
        return self


class UndoEdit(EditOptions, ById):
    pass


class EditedFile(Output):
    path: str
    real_path: str
    """Where the path leads, once links are followed."""
    action: Literal["change", "create", "delete"] = "change"


class FileEdit(Request):
    TYPE = "file_edit"
    DERIVED = Request.DERIVED

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    status: Status
    step: Step | None = None
    """What Void is doing, while it is unfinished. In `prepare` there is no diff yet."""
    files: list[EditedFile]
    diff: str = ""
    """Unified, with secrets masked."""
    requester_diff: str | None = Field(None, exclude=True)
    """What an agent that may not read the files is shown in place of the diff, until it is approved."""
    validate_command: str | None = Field(None, alias="validate")
    reload_command: str | None = Field(None, alias="reload")
    restart_command: str | None = None
    """Runs only if a service that ran before is down once the old files are back."""
    risk: Risk = "config_mutation"
    reasons: list[str] = []
    secret_uses: list[str] = Field([], exclude=True)
    """What it does with secrets, in sentences. Any of these needs approval."""
    pointers: list[str] = Field([], exclude=True)
    approval_id: UUID | None = None
    grant_id: UUID | None = None
    """The grant that let it run without approval."""
    undo_of: UUID | None = None
    snapshot_id: UUID | None = None
    timeout_s: float
    grace_s: int
    confirm_s: int
    held: bool = False
    """Queued, and waiting for the pause to be lifted."""
    cancel_requested: bool = False
    error: str | None = None
    """Why it was not applied, and what Void saw."""
    error_code: str | None = Field(None, exclude=True)
    """Set if the request itself was refused."""
    output: str = ""
    """What the commands printed, masked."""
    output_is_private: bool = Field(False, exclude=True)
    watched: list[UUID] = Field([], exclude=True)
    """The resources whose checks show whether it worked."""
    checks_before: dict[str, bool] = Field({}, exclude=True)
    """Whether each of their checks passed just before the files were written, by the check's id."""
    recovered: bool | None = None
    """True if checks failed before and all pass now, false if some still fail, otherwise null."""
    queued_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def file_names(self) -> str:
        others = len(self.files) - 1
        return self.files[0].path + (f" and {others} more" if others else "")

    def label(self) -> str:
        return f"{self.target}: {self.file_names}"

    def state(self) -> dict[str, Any]:
        return {name: value for name, value in super().state().items() if name not in ("step", "output")}


class ListEdits(RequestFilter):
    status: Status | None = None
    grant_id: UUID | None = None


class FileState(BaseModel):
    """A file as a host has it, or is to have it."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    path: str
    real_path: str
    data: bytes | None
    """None if there is no such file."""
    mode: str = ""
    owner: str = ""
    """As `chown` takes it. Empty for the owner of its folder."""


class PlannedFile(BaseModel):
    before: FileState
    after: FileState
    """Until the edit starts, its data has a pointer between two NULs where a secret goes."""


class EditPlan(BaseModel):
    """The part of an edit that may hold secrets. It is stored sealed."""

    changes: list[FileChange] = []
    """What was asked for. Empty once `files` are made from it."""
    given_commands: dict[str, str | None] = {}
    files: list[PlannedFile] = []
