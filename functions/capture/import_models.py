"""Models for importing references from another program."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AwareDatetime, StringConstraints, model_validator

from functions.capture.highlights.models import IncomingHighlight
from functions.capture.models import StoredFile, Url
from functions.search.models import ReadingState
from shared.domain.models import Body, Handle, Input, Note, Output, Tags, Title
from shared.domain.validation import NOT_BLANK, SLUG

Key = Annotated[str, StringConstraints(min_length=1, max_length=500)]
SourceKind = Annotated[str, SLUG, StringConstraints(max_length=50)]


class RefContent(Input):
    """One of `url`, `text` and `file`; or `url` with a saved copy of its page in `file`."""

    external_id: Key | None = None
    """The source's own id. By default, the identity by which duplicates are recognised."""
    url: Url | None = None
    text: Annotated[Body, NOT_BLANK] | None = None
    file: StoredFile | None = None
    file_key: Key | None = None
    """The source's name for the file. While that stays the same, the file need not be sent again."""
    title: Title | None = None
    """Used until a title is found in the content."""
    given_title: Title | None = None
    note: Note = ""
    summary: Annotated[str, StringConstraints(max_length=20_000)] | None = None
    tags: Tags = []
    highlights: list[IncomingHighlight] = []
    created_at: AwareDatetime | None = None
    reading_state: ReadingState | None = None
    """Null where the source has no such state."""
    favourite: bool = False
    attachment: bool = False
    """It is only attached to another item, and stays out of the reading list."""

    @model_validator(mode="after")
    def _require_content(self) -> Self:
        if not (self.url or self.text or self.file or (self.file_key and self.external_id)):
            raise ValueError("give `url`, `text` or `file`")
        if self.text and (self.url or self.file):
            raise ValueError("`text` goes with neither `url` nor `file`")
        return self


class IncomingRef(RefContent):
    project_id: UUID | None = None
    """A project in the same space."""


class ImportRefs(Input):
    space_id: UUID
    source_kind: SourceKind | None = None
    """With it, Void records what was imported: a rerun finds what has moved, and undoes no edit made here."""
    items: list[IncomingRef]
    fetch: bool = True
    """Fetch the URLs that have no copy and have never been fetched."""
    fetch_despite_copy: bool = False
    bulk: bool = True
    default_state: ReadingState = "unread"
    """For the new items that bring no reading state."""
    by_owner: bool = True
    """False where others chose the URLs, even if the owner starts the import: the LAN is then closed to them."""
    mirrored: bool = False
    """The source's ids are unique across spaces, what it removes is removed here, and deleted items stay deleted."""


class SourceFields(Output):
    """A reference's fields as the source last sent them."""

    tags: list[str] = []
    note: str = ""
    given_title: str | None = None
    summary: str | None = None
    project_id: UUID | None = None
    file_key: str | None = None
    text_hash: str | None = None
    highlights: dict[str, str] = {}
    reading_state: ReadingState | None = None
    favourite: bool = False


class RefImportResult(Output):
    id: UUID | None
    outcome: Literal["created", "updated", "unchanged", "skipped"]
    reason: str | None = None


class ImportedRefs(Output):
    items: list[RefImportResult]
    """In the order given."""


class FetchLinks(Input):
    space: Handle | None = None
    project: Handle | None = None


class LinkCount(Output):
    total: int
