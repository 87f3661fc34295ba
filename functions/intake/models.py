import posixpath
from datetime import datetime
from typing import Annotated, ClassVar, Literal
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, Field

from functions.capture.models import StoredFile
from functions.workspace.models import ItemUpdate, NewItem
from shared.domain.models import KEEP, ById, Entity, Input, Output, Paging
from shared.domain.pointers import Pointer
from shared.domain.validation import matching


def _absolute_path(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("should be an absolute path on Void's machine, such as /srv/scans")
    return posixpath.normpath("/" + path.lstrip("/"))


def _host_only(host: str) -> str:
    if set(host) & set("/@ ") or host.count(":") == 1:
        raise ValueError("should be only a name or an address, such as imap.example.com")
    return host.strip("[]")


Line = Annotated[
    str,
    matching(
        r"^[^\x00-\x1f]*$",
        "should be one line, without control characters",
        strip_whitespace=True,
        min_length=1,
        max_length=1000,
    ),
]
Host = Annotated[Line, AfterValidator(_host_only), Field(examples=["imap.example.com"])]
FolderPath = Annotated[Line, AfterValidator(_absolute_path), Field(examples=["/srv/scans"])]
Port = Annotated[int, Field(ge=1, le=65535)]
Interval = Annotated[int, Field(ge=10, le=7 * 86400)]
SettleTime = Annotated[int, Field(ge=0, le=3600)]
Security = Literal["tls", "starttls", "tls_unverified", "starttls_unverified", "none"]
MailAction = Literal["keep", "mark_read", "move"]
FileAction = Literal["keep", "move"]
ItemState = Literal["waiting", "stored", "done"]


class Source(Entity):
    """A place that Void looks at from time to time, to capture what is new there."""

    DERIVED = frozenset(
        {"error", "failures", "skipped", "polled_at", "read_at", "next_poll_at", "references"}
    )
    PATH: ClassVar[str]

    space_id: UUID
    project_id: UUID | None
    tags: list[str]
    interval_s: int
    paused: bool
    error: str | None = None
    """Why the latest poll failed."""
    failures: int = 0
    """Failed polls in a row."""
    skipped: list[str] = []
    """What the latest poll had to leave where it is, and why."""
    polled_at: datetime | None = None
    read_at: datetime | None = None
    """The last poll that went well."""
    next_poll_at: datetime | None = None
    """In the past while a poll is under way."""
    references: int = 0

    def location(self) -> tuple[object, ...]:
        """Return what tells this place from every other."""
        raise NotImplementedError


class Mailbox(Source):
    TYPE, PATH = "mailbox", "mailboxes"

    host: str
    port: int | None
    security: Security
    username: str
    password: str
    """A pointer to it."""
    folder: str
    after: MailAction
    move_to: str
    only_new: bool

    def label(self) -> str:
        account = self.username if "@" in self.username else f"{self.username} at {self.host}"
        return f"{self.folder} of {account}"

    def location(self) -> tuple[object, ...]:
        return self.host.lower(), self.port, self.username, self.folder


class WatchedFolder(Source):
    TYPE, PATH = "watched_folder", "watched-folders"

    path: str
    after: FileAction
    settle_s: int

    def label(self) -> str:
        return self.path

    def location(self) -> tuple[object, ...]:
        return (self.path,)


class AddMailbox(NewItem):
    host: Host
    port: Port | None = None
    """By default 993 for TLS, and otherwise 143."""
    security: Security = "tls"
    """The `_unverified` ones accept any certificate. With `none`, the password is sent in the clear."""
    username: Line
    password: Pointer
    folder: Line = "INBOX"
    after: MailAction = "keep"
    """What happens to a mail on the server once it is stored."""
    move_to: Line = "Captured"
    only_new: bool = False
    """Leave out the mails that are there at the first poll."""
    interval_s: Interval = 300
    paused: bool = False


class UpdateMailbox(ItemUpdate):
    host: Host = KEEP
    port: Port | None = None
    security: Security = KEEP
    username: Line = KEEP
    password: Pointer = KEEP
    folder: Line = KEEP
    after: MailAction = KEEP
    move_to: Line = KEEP
    interval_s: Interval = KEEP
    paused: bool = KEEP


class AddFolder(NewItem):
    path: FolderPath
    after: FileAction = "keep"
    """`move` puts each stored file into the subfolder `captured`."""
    settle_s: SettleTime = 30
    """How long a file must stay unchanged before it is captured."""
    interval_s: Interval = 60
    paused: bool = False


class UpdateFolder(ItemUpdate):
    path: FolderPath = KEEP
    after: FileAction = KEEP
    settle_s: SettleTime = KEEP
    interval_s: Interval = KEEP
    paused: bool = KEEP


class ListArrivals(Paging):
    id: UUID


class Arrival(Output):
    id: UUID
    """The reference's id."""
    title: str
    captured_at: datetime


class KnownItem(Output):
    key: str
    state: ItemState
    since: datetime


class RecordArrival(ById):
    key: str
    file: StoredFile
    received_at: AwareDatetime | None = None
    bulk: bool = False


class PollOutcome(Input):
    error: str | None = None
    skipped: list[str] = []
    again_s: int | None = None
    """When to come back early, for files that are settling or for the rest of a long list."""


class RecordPoll(ById):
    outcome: PollOutcome
    started_from: datetime | None
    """The source's `updated_at` when the poll began."""
