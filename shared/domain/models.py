"""The base of every operation's input and output."""

import re
from datetime import datetime
from typing import Annotated, Any, ClassVar, Generic, Literal, Self, TypeVar
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from shared.domain.validation import SLUG

T = TypeVar("T")

ItemType = Literal["project", "task", "page", "ref", "conversation", "resource", "source_doc"]
"""What lives in a space and carries tags. The other lists of type names are derived from this one."""
ContentType = Literal["space", ItemType, "doc_page"]


def normalise_text(text: str) -> str:
    """Make a file's text fit to store, with `\\n` at its line ends."""
    return re.sub(r"\r\n?", "\n", strip_unstorable(text))


def strip_unstorable(value: Any) -> Any:
    """Drop NUL and lone surrogates, which Postgres refuses, from every string inside `value`."""
    if isinstance(value, str):
        return value.replace("\0", "").encode(errors="ignore").decode()
    if isinstance(value, dict):
        return {strip_unstorable(key): strip_unstorable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [strip_unstorable(item) for item in value]
    return value


def one_line(text: str) -> str:
    """Collapse all whitespace, line ends included, into single spaces."""
    return " ".join(text.split())


def fit_title(text: str | None) -> str | None:
    """Make any text into a title that can be stored, or return None if it is blank."""
    return one_line(strip_unstorable(text or ""))[:TITLE_LENGTH].strip() or None


def _require_nonblank_line(text: str) -> str:
    if not (line := one_line(text)):
        raise ValueError("must not be blank")
    return line


def _normalise_tag(text: str) -> str:
    return _require_nonblank_line(text.strip().lstrip("#")).lower()


TITLE_LENGTH = 500
TAG_LENGTH = 100
MAX_TAGS = 200
BODY_LENGTH = 5_000_000

UUID_PATTERN = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

Title = Annotated[
    str, StringConstraints(min_length=1, max_length=TITLE_LENGTH), AfterValidator(_require_nonblank_line)
]
Body = Annotated[str, StringConstraints(max_length=BODY_LENGTH)]
Note = Annotated[str, StringConstraints(max_length=10_000)]
Slug = Annotated[str, SLUG, StringConstraints(max_length=100)]
Handle = Annotated[
    str, StringConstraints(min_length=1, max_length=500), Field(description="A slug or an id.")
]
Tag = Annotated[str, StringConstraints(min_length=1, max_length=TAG_LENGTH), AfterValidator(_normalise_tag)]
Tags = Annotated[list[Tag], Field(max_length=MAX_TAGS), AfterValidator(lambda tags: sorted(set(tags)))]
Position = Annotated[float, Field(ge=-1e12, le=1e12, description="Lower comes first; fractions fit between.")]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]

KEEP: Any = Field(default_factory=lambda: None)
"""The default of a field in an update that may be left out, but not set to null."""


# A worker uses few of the models that it imports, so each is built on first use.
_LAZY = ConfigDict(defer_build=True, use_attribute_docstrings=True)


class Input(BaseModel):
    """Whatever comes from outside, a request or a parsed file, enters through one of these."""

    model_config = _LAZY | ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _strip_unstorable_input(cls, raw: Any) -> Any:
        return strip_unstorable(raw)

    def provided_fields(self, *names: str) -> dict[str, Any]:
        """Return those of the named fields that the caller sent."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


class Output(BaseModel):
    model_config = _LAZY | ConfigDict(json_schema_serialization_defaults_required=True)

    SECRET: ClassVar[bool] = False
    """Shown once, and stored nowhere."""


class ById(Input):
    id: UUID


class Paging(Input):
    limit: int = Field(50, ge=1, le=1000)
    offset: Count = 0
    space: Handle | None = None


class PagingById(Paging, ById):
    """Asks for a list that belongs to one thing, such as a page's revisions."""


class JobOrFailure(Input):
    """The payload of a queue that is its own `on_dead` queue: a job's `id`, or the fields of a `jobs.FailedJob`."""

    id: UUID | None = None
    payload: dict[str, Any] = {}
    error: str | None = None
    code: str | None = None


class Listing(Output, Generic[T]):
    # pydantic would search every loaded module for the source of each `Listing[X]`: a tenth of a second apiece.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[T]
    total: int


class Entity(Output):
    """A row whose changes are audited."""

    TYPE: ClassVar[str]
    DERIVED: ClassVar[frozenset[str]] = frozenset()
    """Fields that follow from others or from background work, and so are no part of a change."""

    id: UUID
    created_at: datetime
    updated_at: datetime

    def with_changes(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def state(self) -> dict[str, Any]:
        """Return the fields that the audit log compares, as JSON values."""
        return self.model_dump(mode="json", exclude={"id", "created_at", "updated_at", *self.DERIVED})

    def label(self) -> str:
        return str(getattr(self, "title", None) or getattr(self, "name", self.TYPE))

    def owning_space_id(self) -> UUID | None:
        return getattr(self, "space_id", None)
