from datetime import date, datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, StringConstraints

from shared.domain.models import (
    KEEP,
    Body,
    ById,
    ContentType,
    Entity,
    Handle,
    Input,
    ItemType,
    Note,
    Output,
    Paging,
    Position,
    Slug,
    Tag,
    Tags,
    Title,
)
from shared.domain.settable import Settable, create_fields, update_fields
from shared.domain.validation import LOWER_CASE_NAME

Theme = Literal["ember", "gold", "jade", "sky", "violet", "rose", "ash"]
ProjectStatus = Literal["idea", "active", "paused", "done", "abandoned"]
TaskStatus = Literal["todo", "doing", "blocked", "done"]
OPEN_TASKS: list[TaskStatus] = ["todo", "doing", "blocked"]
Priority = Literal["low", "normal", "high", "urgent"]
Relation = Annotated[str, LOWER_CASE_NAME, StringConstraints(max_length=50)]


class Trashable(Entity):
    deleted_at: datetime | None = None
    """Set while it is in the trash."""


class Item(Trashable):
    """Something that lives in a space, carries tags and is found by search."""

    space_id: UUID
    tags: list[str] = []

    def project(self) -> UUID | None:
        return getattr(self, "project_id", None)

    def search_fields(self) -> dict[str, Any]:
        """Return what a search can filter this type by, besides what every item has."""
        return {}


class NewItem(Input):
    space: Handle | None = None
    """By default the project's space, or else the inbox."""
    project: Handle | None = None
    tags: Tags = []


class ItemUpdate(ById):
    space: Handle = KEEP
    """Moves it, and out of its project unless `project` names one there."""
    project: Handle | None = None
    tags: Tags = KEEP


class ItemFilter(Paging):
    project: Handle | None = None
    tag: Tag | None = None


class Space(Trashable):
    TYPE = "space"

    slug: str
    name: str
    description: str
    theme: Theme | None
    default_agent_id: UUID | None
    position: float

    def owning_space_id(self) -> UUID:
        return self.id


class CreateSpace(Input):
    name: Title
    slug: Slug | None = None
    """By default made from the name."""
    description: Note = ""
    theme: Theme | None = None
    default_agent: Handle | None = None
    """Only the owner can set this."""


class BySpace(Input):
    id: Handle


class UpdateSpace(BySpace):
    name: Title = KEEP
    slug: Slug = KEEP
    description: Note = KEEP
    theme: Theme | None = None
    default_agent: Handle | None = None
    position: Position = KEEP


class Project(Item):
    TYPE = "project"

    slug: str
    name: str
    description: str
    status: ProjectStatus
    start_date: date | None
    end_date: date | None
    position: float

    def project(self) -> UUID:
        return self.id


class CreateProject(Input):
    name: Title
    space: Handle | None = None
    slug: Slug | None = None
    description: Body = ""
    status: ProjectStatus = "active"
    start_date: date | None = None
    end_date: date | None = None
    tags: Tags = []


class UpdateProject(ById):
    name: Title = KEEP
    slug: Slug = KEEP
    description: Body = KEEP
    status: ProjectStatus = KEEP
    start_date: date | None = None
    end_date: date | None = None
    position: Position = KEEP
    tags: Tags = KEEP


class ListProjects(Paging):
    status: ProjectStatus | None = None
    tag: Tag | None = None


class Task(Item):
    TYPE = "task"

    project_id: UUID | None
    title: Annotated[str, Settable(Title)]
    body: Annotated[str, Settable(Body, default="")]
    status: Annotated[TaskStatus, Settable(default="todo")]
    priority: Annotated[Priority, Settable(default="normal")]
    due_date: Annotated[date | None, Settable(default=None)]
    position: float
    completed_at: datetime | None = None


class CreateTask(create_fields(Task, NewItem)):  # type: ignore[misc]
    position: Position | None = None


class UpdateTask(update_fields(Task, ItemUpdate)):  # type: ignore[misc]
    position: Position = KEEP


class ListTasks(ItemFilter):
    status: list[TaskStatus] = []
    due_by: date | None = None
    """Only tasks due on or before this day."""


class Stub(Output):
    """Any entity, in brief."""

    type: ContentType
    id: UUID
    title: str
    space_id: UUID


class TagCount(Output):
    name: str
    count: int


class TagEntity(Input):
    entity_type: ItemType
    entity_id: UUID
    add: Tags = []
    remove: Tags = []


class TaggedEntity(Stub):
    tags: list[str]


class MergeTags(Input):
    tags: Annotated[Tags, Field(min_length=1)]
    into: Tag
    """An existing tag, or a new name."""


class DeleteTag(Input):
    name: Tag


class RetagResult(Output):
    changed: int
    """How many things had their tags changed."""


class Link(Trashable):
    TYPE = "link"
    DERIVED = frozenset({"from_title", "to_title", "space_id"})

    from_type: ContentType
    from_id: UUID
    from_title: str
    to_type: ContentType
    to_id: UUID
    to_title: str
    relation: str
    space_id: UUID
    """The space of the `from` end."""

    def label(self) -> str:
        return f"{self.from_title} → {self.to_title}"


class CreateLink(Input):
    from_type: ContentType
    from_id: UUID
    to_type: ContentType
    to_id: UUID
    relation: Relation = "related"
    """Such as `related`, `about`, `runbook`, `blocks` or `attachment`."""


class UpdateLink(ById):
    relation: Relation


class ListLinks(Paging):
    entity_id: UUID | None = None
    """Links with this at either end."""
    from_id: UUID | None = None
    to_id: UUID | None = None
    relation: Relation | None = None
