import datetime as dt
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, model_validator

from functions.workspace.models import Item, ItemFilter, ItemUpdate, NewItem, Relation, Stub
from shared.domain.models import (
    KEEP,
    Body,
    ById,
    ContentType,
    Count,
    Handle,
    Input,
    Output,
    Paging,
    Position,
    Title,
)
from shared.domain.validation import NOT_BLANK

Aliases = Annotated[list[Title], Field(max_length=200)]


class Page(Item):
    TYPE = "page"

    project_id: UUID | None
    parent_id: UUID | None
    slug: str
    title: str
    aliases: list[str] = []
    """Other names that wikilinks find it by, such as its earlier titles."""
    body_md: str
    revision: int = 1
    position: float | None = None
    """Its place among its parent's children. Those without one follow, by title."""


class PageLink(Input):
    type: ContentType = "resource"
    id: str
    """Or a resource's slug."""
    relation: Relation = "related"
    """Such as `runbook` or `about`."""


class CreatePage(NewItem):
    title: Title
    """Unique in its space, whatever the letter case."""
    body_md: Body = ""
    parent: Handle | None = None
    """The parent page's id, title or slug."""
    aliases: Aliases = []
    links: Annotated[list[PageLink], Field(max_length=100)] = []
    """Links from the new page to other things."""


class WithBaseRevision(ById):
    base_revision: Count | None = None
    """The revision that the change was made from. If the page has changed, the reply is a conflict."""


class UpdatePage(ItemUpdate, WithBaseRevision):
    title: Title = KEEP
    """Wikilinks to the old title are rewritten."""
    body_md: Body = KEEP
    parent: Handle | None = None
    """The new parent page's id, title or slug; null for the top level."""
    aliases: Aliases = KEEP
    position: Position | None = None


class EditSection(WithBaseRevision):
    heading: Title
    """The heading's text. Where it occurs twice, give its path: `Install > Debian`."""
    body_md: Body = ""
    """The section's text, without its heading."""
    mode: Literal["replace", "append", "remove"] = "replace"
    """`replace` and `remove` take in the subsections too. `append` adds the section if it is missing."""


class MergePages(WithBaseRevision):
    into: UUID
    body_md: Body | None = None
    """The merged text. By default the duplicate's text is added at the end, unless it is there already."""


class ListPages(ItemFilter):
    parent: UUID | None = None
    """Only this page's children."""
    top_level: bool = False
    journal: bool | None = None
    """Only journal days, or none of them."""
    title: Title | None = None
    """Only titles that contain this."""
    order: Literal["updated", "title", "position"] = "updated"


class PageSummary(Output):
    """A page without its text, for trees and pickers."""

    id: UUID
    space_id: UUID
    project_id: UUID | None
    parent_id: UUID | None
    slug: str
    title: str
    tags: list[str]
    updated_at: dt.datetime


class Surroundings(Output):
    ancestors: list[Stub]
    """From the top down."""
    children: list[Stub]
    links: list[Stub]
    """The pages and resources that its wikilinks lead to."""
    backlinks: list[Stub]


class ByResource(Input):
    id: Handle


class Preview(Input):
    body_md: Body
    space: Handle | None = None
    """Where its wikilinks are looked up first."""


class RenderedHtml(Output):
    html: str


class RevisionSummary(Output):
    revision: int
    title: str
    author_kind: str
    author_id: UUID | None
    author_name: str
    approved_by: str | None
    created_at: dt.datetime
    erased_at: dt.datetime | None
    """Set once the owner has erased its title and text."""


class Revision(RevisionSummary):
    body_md: str


class ByRevision(ById):
    revision: Count


class RestoreRevision(ByRevision, WithBaseRevision):
    pass


class ErasedRevision(Output):
    revision: int
    still_in: list[int]
    """Other revisions with text that this one added, or that the page has lost since."""
    still_in_current: bool
    """The current revision is among them."""
    message: str
    """Says where the text still appears."""


class CompareRevisions(ById):
    to_revision: Count | None = None
    """By default the newest."""
    from_revision: Count | None = None
    """By default the last one before `to_revision` that is not erased; 0 is the empty page."""


class Comparison(Output):
    from_revision: int
    to_revision: int
    from_title: str
    to_title: str
    diff: str
    """A unified diff of the text."""


class JournalDay(Input):
    space: Handle | None = None
    date: dt.date = KEEP
    """By default today, on the server's clock."""

    @model_validator(mode="before")
    @classmethod
    def _default_to_today(cls, raw: Any) -> Any:
        # Set as if given, so that a draft approved tomorrow still lands on the day it was written.
        return raw | {"date": raw.get("date") or dt.date.today()} if isinstance(raw, dict) else raw


class AppendJournal(JournalDay):
    text: Annotated[Body, NOT_BLANK]


class FindDuplicates(Paging):
    min_similarity: float = Field(0.5, ge=0.2, le=1)


class NearDuplicate(Output):
    first: Stub
    second: Stub
    similarity: float
    """The estimated share of word triples that the two have in common."""
