"""Log lines, which are fetched when they are needed. Only their templates are kept."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from functions.recorder.models.changes import Moment
from shared.domain.models import Handle, Input, Output
from shared.domain.validation import matching


class LogLine(Output):
    source: str
    """A unit's name, `container:NAME`, `kernel`, or the path of a log file."""
    unit: str | None = None
    """The unit that wrote it, that systemd wrote it about, or that has the log file open."""
    at: datetime | None = None
    """On Void's clock. None where a log file does not say."""
    priority: int | None = None
    """The journal's: 3 is an error, and 6 is information."""
    program: str | None = None
    """Such as `nginx`, or `systemd` for a line about the unit."""
    text: str
    """Masked, and cut at 500 characters."""
    template: str = ""
    """The text without its numbers, times and ids."""
    seen_while_well: bool = False
    """An earlier look saw this template, while its unit had not failed and nothing on the machine was down."""
    first_seen_at: datetime | None = None
    """When an earlier look first saw this template, well or not."""


class ReadLogs(Input):
    id: Handle
    unit: (
        Annotated[
            str,
            matching(
                r"^[A-Za-z0-9_:.\\][A-Za-z0-9_:.@\\-]*$",
                "should be a unit's name, such as nginx.service",
                max_length=120,
            ),
        ]
        | None
    ) = None
    """By default the resource's own unit or container, or all of a machine's journal."""
    since: Moment | None = None
    """By default an hour ago."""
    contains: str | None = Field(None, max_length=200)
    """Only lines with this text, in either case."""
    limit: int = Field(100, ge=1, le=500)


class Logs(Output):
    id: UUID
    resource_id: UUID
    contains: str | None = None
    limit: int = 100
    lines: list[LogLine] = []
    """Oldest first."""
    gaps: list[str] = []
