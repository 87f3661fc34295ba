import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, Field, model_validator

from functions.capture.formats.base import FileKind
from functions.search.filters import site_of
from functions.search.models import QueryText, ReadingState, Section
from functions.workspace.models import Item, ItemUpdate, NewItem
from shared.bulk import BulkResult, Selection
from shared.domain.models import (
    KEEP,
    Body,
    ById,
    ContentType,
    Handle,
    Input,
    Note,
    Output,
    Paging,
    Tag,
    Tags,
    Title,
)
from shared.domain.urls import parse_url
from shared.domain.validation import NOT_BLANK, matching

Kind = Literal["url", "text", "pdf", "image", "video", "audio", "file"]
SummaryKind = Literal["extractive", "model", "imported"]
Status = Literal["ingested", "indexed", "enriched", "failed"]
Url = Annotated[str, AfterValidator(parse_url), Field(examples=["https://example.com/guide"])]
Sha256 = Annotated[
    str, matching(r"^[0-9a-f]{64}$", "should be a SHA-256 hash, as 64 lower-case hexadecimal digits")
]

FETCH_ERRORS = [
    "blocked",
    "certificate",
    "fetch_failed",
    "http_error",
    "no_recording",
    "not_allowed",
    "too_large",
]
"""The codes of a link that cannot be fetched."""


class Ref(Item):
    TYPE = "ref"
    DERIVED = frozenset(
        {"kind", "title", "status", "error", "error_code", "warnings", "metadata"}
        | {"sha256", "media_type", "size", "has_thumbnail", "body_text", "summary", "summary_kind"}
        | {"summary_model", "chapters", "chapters_model", "reading_position", "reading_minutes"}
        | {"has_cover", "has_icon"}
    )

    project_id: UUID | None
    kind: Kind
    title: str
    given_title: str | None = None
    """A title that someone chose, which wins over the one found in the content."""
    note: str = ""
    source_url: str | None = None
    """As it was given, tracking parameters and all."""
    filename: str | None = None
    sha256: str | None = None
    media_type: str | None = None
    size: int | None = None
    has_thumbnail: bool = False
    has_cover: bool = False
    has_icon: bool = False
    status: Status = "ingested"
    error: str | None = None
    """Why the latest attempt failed. Unless the status is `failed`, a retry is due or an earlier copy is kept."""
    error_code: str | None = None
    """Such as `blocked`, `locked`, `damaged`, `too_large`, `not_allowed` or `http_error`."""
    warnings: list[str] = []
    metadata: dict[str, Any] = {}
    summary: str | None = None
    summary_kind: SummaryKind | None = None
    """`extractive`: sentences picked from the text.
    `model`: written by `summary_model`. `imported`: from an import.
    """
    summary_model: str | None = None
    reading_state: ReadingState | None = None
    """Null for a file that is only a page's picture or an attachment, and so is not in the reading list."""
    favourite: bool = False
    reading_position: float | None = None
    """Where the owner stopped, from 0 to 1."""
    reading_minutes: int | None = None
    """An estimate for a text, and a recording's length."""
    merged_into: UUID | None = None
    """Set only in the audit log and in drafts, for a duplicate that a move has merged."""

    def search_fields(self) -> dict[str, Any]:
        site = site_of(self.source_url)
        return {"site": site, "reading_state": self.reading_state, "favourite": self.favourite}

    def merge_ref(self, duplicate: "Ref") -> Self:
        """Return the reference with what a stored duplicate adds to it."""
        merged = self.merge_duplicate(
            duplicate.tags, duplicate.project_id, duplicate.given_title, duplicate.note
        )
        return merged.with_changes(
            reading_state=self.reading_state or duplicate.reading_state,
            favourite=self.favourite or duplicate.favourite,
        )

    def merge_duplicate(self, tags: list[str], project_id: UUID | None, title: str | None, note: str) -> Self:
        """Return the reference with what a duplicate adds to it. Nothing of its own is lost."""
        return self.with_changes(
            tags=sorted({*self.tags, *tags}),
            project_id=self.project_id or project_id,
            given_title=self.given_title or title,
            note=merge_notes(self.note, note),
        )


def merge_notes(note: str, more: str, instead_of: str = "") -> str:
    """Add `more` to a note that lacks it. Whole words are compared: "Port 2222" does not contain "Port 22"."""
    if instead_of.strip() and (old := _find_whole_words(instead_of, note)):
        return f"{note[: old.start()]}{more.strip()}{note[old.end() :]}".strip()
    return note if not more.strip() or _find_whole_words(more, note) else f"{note}\n\n{more}".strip()


def _find_whole_words(part: str, note: str) -> re.Match[str] | None:
    return re.search(rf"(?<!\w){re.escape(part.strip())}(?!\w)", note)


class Chapter(Input):
    title: str
    seconds: float | None = None
    page: int | None = None


class Chapters(Output):
    chapters: list[Chapter]
    chapters_model: str | None
    """The model that made the chapters. Null where they are the source's own."""


class RefDetail(Ref, Chapters):
    body_text: str
    """The main text. A web page's is Markdown."""


class RefText(Output):
    sections: list[Section]


class NewRef(NewItem):
    title: Title | None = None
    note: Note = ""
    bulk: bool = False
    """Part of a large batch, which gives way to single captures."""
    reading_list: bool = True
    """False for a page's picture or an attachment. Otherwise it starts as unread."""


class Capture(NewRef):
    url: Url | None = None
    text: Annotated[Body, NOT_BLANK] | None = None
    """Pasted text. A text that is only a URL is captured as that URL."""
    recapture: bool = False
    """If the URL is already here, fetch it again and keep a new snapshot."""

    @model_validator(mode="after")
    def _require_url_or_text(self) -> Self:
        if (self.url is None) == (self.text is None):
            raise ValueError("give either `url` or `text`, or upload a `file` as multipart/form-data")
        return self


class StoredFile(Input):
    sha256: Sha256
    size: int
    format: FileKind
    media_type: str
    filename: str | None = None

    def ref_kind(self, url: str | None) -> Kind:
        """Return the kind of reference that this file makes, if it came from that URL."""
        if self.format == "html":
            return "url" if url else "file"
        return self.format


class CaptureFile(NewRef):
    file: StoredFile


class AttachmentTarget(Input):
    entity_type: ContentType
    entity_id: UUID


class Attach(AttachmentTarget):
    file: StoredFile


class ListAttachments(Paging):
    entity_id: UUID


class UpdateRef(ItemUpdate):
    title: Title | None = None
    """Null goes back to the title found in the content."""
    note: Note = KEEP
    reading_state: ReadingState | None = None
    """Null takes it out of the reading list."""
    favourite: bool = KEEP


class SetReadingPosition(ById):
    position: float | None = Field(ge=0, le=1)


class RefFilter(Input):
    space: Handle | None = None
    project: Handle | None = None
    tag: Tag | None = None
    kind: Kind | None = None
    status: Status | None = None
    reading_state: ReadingState | None = None
    favourite: bool | None = None
    reading_list: bool | None = None
    """True leaves out pages' pictures and attachments."""
    q: QueryText = ""
    """The filters of a search, and words that must all be in the title, address, file name, tags or note."""


class ListRefs(RefFilter, Paging):
    pass


class TriageRefs(Selection):
    matching: RefFilter | None = None
    add_tags: Tags = []
    remove_tags: Tags = []
    space: Handle | None = None
    """Moves them. One that the space already holds is merged with its duplicate."""
    project: Handle | None = None
    reading_state: ReadingState = KEEP
    favourite: bool = KEEP
    retry: bool = False
    """Fetch or read again those that failed or were never fetched. This cannot be undone."""
    trash: bool = False

    @model_validator(mode="after")
    def _require_action(self) -> Self:
        actions = (self.add_tags, self.remove_tags, self.space, self.project, self.reading_state, self.retry)
        if not (any(actions) or self.trash or self.favourite is not None):
            raise ValueError("say what to do: tags to add or remove, a place, a state, `retry` or `trash`")
        return self


class TriageResult(BulkResult):
    merged: int
    """How many were merged with a duplicate in the space that they went to."""


class Snapshot(Output):
    id: UUID
    url: str | None
    """Where the fetch ended, after redirects."""
    page: int = 1
    """An article in several pages has a snapshot of each."""
    sha256: str
    media_type: str
    size: int
    created_at: datetime


class GetFile(ById):
    snapshot: UUID | None = None
    """By default the newest."""


class RefFile(Output):
    sha256: str
    media_type: str
    filename: str
    url: str | None = None


class RefJob(Input):
    """The payload of the capture queues."""

    id: UUID


class RefWorkState(Output):
    """What a worker needs to know about a reference."""

    source_url: str | None
    typed_by_owner: bool
    sha256: str | None
    media_type: str | None
    kind: Kind
    filename: str | None = None
    was_read: bool


class ReadJob(RefJob):
    sha256: str | None = None
    """The file to read. Without it, whichever the reference has."""
    only_if_deep: bool = False
    """Read it only if it is a deeply nested page. Migration 0034 queues such jobs."""
    detect_again: bool = False
    """Detect its type anew, and read it only if an earlier release could not. A migration queues such jobs."""
    offline: bool = False
    """Fetch none of its pictures."""

    def sha256_to_read(self, work: RefWorkState) -> str | None:
        """Return the file to read, or None if it was replaced. The new one has its own job."""
        return work.sha256 if self.sha256 in (None, work.sha256) else None


class ExtractedText(Input):
    """What was read from one stored file."""

    sha256: Sha256 | None
    """None for a pasted text, and for a video of which only the captions were taken."""
    title: str | None = None
    sections: list[Section] = []
    chapters: list[Chapter] = []
    metadata: dict[str, Any] = {}
    warnings: list[str] = []
    thumbnail_sha256: Sha256 | None = None
    attachments: list[StoredFile] = []
    has_pictures: bool = False


class RecordText(ById):
    text: ExtractedText
    bulk: bool = False
    offline: bool = False


class LaterPage(Input):
    url: str
    file: StoredFile


class RecordMediaType(ById):
    sha256: Sha256
    media_type: str


class RecordDownload(ById):
    url: str
    file: StoredFile
    text: ExtractedText | None = None
    """Absent where another queue does the reading."""
    later_pages: list[LaterPage] = []
    lan_address: str | None = None
    bulk: bool = False


class RecordFailure(ById):
    error: str
    code: str


class RecordSummary(ById):
    summary: str
    read_at: datetime
    """When the summarised text was read, so that a newer text is not marked as done."""
    model: str | None = None
    """The model that wrote it. Without one it is extractive."""
    chapters: list[Chapter] = []
    """The model's chapters. The source's own chapters take precedence."""
