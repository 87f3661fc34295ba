from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, ConfigDict, Field

from functions.capture.models import Ref
from functions.enrich.filing import FilingSuggestion
from functions.imports.karakeep.server import base_address
from shared.domain.import_reports import ImportReport
from shared.domain.models import KEEP, ById, Entity, Handle, Input, Output
from shared.domain.pointers import Pointer
from shared.domain.validation import matching

_Address = Annotated[str, AfterValidator(base_address), Field(examples=["http://karakeep.lan:3000"])]
_Minutes = Annotated[int, Field(ge=5, le=10_080)]


class Connection(Entity):
    TYPE = "karakeep_connection"
    DERIVED = frozenset({"webhook_path", "polling", "last_event_at", "last_sync_at", "last_report", "error"})

    url: str
    api_key: str
    """A pointer to it."""
    space_id: UUID
    poll_minutes: int
    enabled: bool
    webhook_path: str = ""
    """Where Karakeep is to post."""
    polling: bool = False
    last_event_at: datetime | None = None
    last_sync_at: datetime | None = None
    """When a poll last succeeded."""
    last_report: ImportReport | None = None
    error: str | None = None
    """Why the latest attempt failed."""

    def label(self) -> str:
        return self.url


class ConnectionWithToken(Connection):
    SECRET = True

    webhook_token: str
    """Shown this once."""


class Connect(Input):
    url: _Address
    api_key: Pointer
    space: Handle | None = None
    poll_minutes: _Minutes = 30
    enabled: bool = True


class UpdateConnection(ById):
    url: _Address = KEEP
    api_key: Pointer = KEEP
    space: Handle = KEEP
    """For what comes from now on."""
    poll_minutes: _Minutes = KEEP
    enabled: bool = KEEP


class Event(ById):
    model_config = ConfigDict(extra="ignore")

    bookmarkId: Annotated[
        str, matching(r"^[\w-]+$", "should be letters, digits, dashes and underscores", max_length=200)
    ]
    operation: str = "edited"


class Receipt(Output):
    queued: bool


class SyncJob(ById):
    """The payload of the queue `karakeep`. Without a bookmark, it is a poll of them all."""

    bookmark_id: str | None = None


class RecordSync(ById):
    report: ImportReport | None = None
    """Only a poll has one."""
    error: str | None = None


class ListArrivals(Input):
    limit: int = Field(10, ge=1, le=50)


class Arrival(Output):
    ref: Ref
    suggestion: FilingSuggestion | None
