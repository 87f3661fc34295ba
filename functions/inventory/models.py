from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, StringConstraints

from functions.inventory.ontology import Name
from functions.inventory.values import Attributes, Host, HostKey, Port, Url, User, Version
from functions.monitoring.models.values import Status
from functions.workspace.models import Item, ItemFilter, ItemUpdate, NewItem, Trashable
from shared.domain.models import KEEP, Handle, Input, Note, Output, Paging, Slug, Title
from shared.domain.pointers import Pointer

Credentials = Annotated[dict[Name, Pointer | None], Field(max_length=100)]
Handles = Annotated[list[Handle], Field(max_length=200)]


class SshAccess(Output):
    user: str = "root"
    port: int = 22
    key: str | None = None
    """A pointer to the private key."""
    host_key: str | None = None
    """The pinned public key line."""


class Resource(Item):
    TYPE = "resource"
    DERIVED = frozenset({"lineage", "status"})

    project_id: UUID | None = None
    slug: str
    name: str
    type: str
    lineage: list[str] = []
    """Its type, then those above it in the ontology."""
    description: str = ""
    lifecycle: str
    host: str | None = None
    url: str | None = None
    version: str | None = None
    attributes: dict[str, Any] = {}
    ssh: SshAccess | None = None
    credentials: dict[str, str] = {}
    """Names to pointers, never to values."""
    protected: bool = False
    """No command runs on it without approval."""
    retired_at: datetime | None = None
    merged_into: UUID | None = None
    status: str = "unknown"
    """Its health: `running`, `stopped`, `down` or `unknown`."""

    def values(self) -> dict[str, Any]:
        """Return the attributes and fields that the ontology can require."""
        return {**self.attributes, "host": self.host, "url": self.url, "version": self.version}


class SshChange(Input):
    user: User = KEEP
    """By default `root`."""
    port: Port = KEEP
    """By default 22."""
    key: Pointer | None = None
    """A pointer to the private key, such as `file:/path`. Only the owner can set it."""
    host_key: HostKey | None = None
    """The host's public key line. No other key is accepted from it."""


class Details(Input):
    """The fields that creating and updating a resource have in common."""

    description: Note = ""
    host: Host | None = None
    url: Url | None = None
    version: Version | None = None
    attributes: Attributes = {}
    """Such as `vmid`, `container`, `port`, `pool`, `mount` or `backup_path`. Null removes one; the rest stay."""
    ssh: SshChange | None = None
    """Parts that are left out stay."""
    credentials: Credentials = {}
    """Names to pointers, such as `env:NAME`. Null removes one. Only the owner can set them."""
    protected: bool = False


class _Edges(Input):
    runs_on: Handle | None = None
    """Replaces what it ran on. Null says that it runs on nothing."""
    needs: Handles = []
    """Added to what it needs."""


class CreateResource(_Edges, Details, NewItem):
    name: Title = KEEP
    """By default the slug."""
    slug: Slug | None = None
    """By default made from the name."""
    type: Name = "service"
    lifecycle: Name | None = None


class ByResource(Input):
    id: Handle


class UpdateResource(_Edges, Details, ItemUpdate):
    id: Handle  # type: ignore[assignment]
    name: Title = KEEP
    slug: Slug = KEEP
    type: Name = KEEP
    lifecycle: Name = KEEP


class ListResources(ItemFilter):
    type: Name | None = None
    """With the types below it."""
    status: Status | None = None
    lifecycle: Name | None = None
    retired: bool | None = None
    q: Annotated[str, StringConstraints(max_length=200)] | None = None
    """Part of a name, slug, host or URL."""


class Retire(ByResource):
    with_guests: bool = False
    """Retire all that runs on it too."""


class Merge(ByResource):
    into: Handle


class Dependency(Trashable):
    TYPE = "dependency"
    DERIVED = frozenset({"resource_name", "depends_on_name", "space_id", "propagates"})

    resource_id: UUID
    resource_name: str
    depends_on_id: UUID
    depends_on_name: str
    kind: str
    propagates: bool = True
    """Whether a failure of `depends_on` takes the resource down."""
    space_id: UUID
    """The resource's space."""

    def label(self) -> str:
        return f"{self.resource_name} {self.kind.replace('_', ' ')} {self.depends_on_name}"


class AddDependency(ByResource):
    depends_on: Handle
    kind: Name = "needs"
    replace: bool = False
    """Remove its other dependencies of this kind, as when a guest has moved."""


class ListDependencies(Paging):
    resource: Handle | None = None
    """Those with this at either end."""
    kind: Name | None = None


class ResourcePaging(Paging, ByResource):
    pass


class Node(Output):
    """A resource, in brief."""

    id: UUID
    space_id: UUID
    slug: str
    name: str
    type: str
    status: str
    lifecycle: str
    protected: bool


class Reached(Node):
    depth: int
    """1 for a direct neighbour."""
    via: UUID
    """The resource before it on a shortest path."""


class BlastRadius(Output):
    resource: Node
    affected: list[Reached]
    """What fails with it, nearest first."""
    total: int


class GraphQuery(Input):
    resource: Handle | None = None
    """Without one, the whole graph."""
    space: Handle | None = None
    direction: Literal["dependencies", "dependents", "both"] = "both"
    depth: int | None = Field(None, ge=1, le=1000)
    kind: Annotated[list[Name], Field(max_length=200)] = []


class Graph(Output):
    nodes: list[Node]
    edges: list[Dependency]


class Runbook(Output):
    type: str
    id: UUID
    title: str
    updated_at: datetime
    link_id: UUID


class HistoryEntry(Output):
    id: UUID
    actor_kind: str
    actor_name: str
    approved_by: str | None
    reason: str | None
    entity_type: str
    entity_id: UUID
    title: str
    action: str
    diff: dict[str, Any]
    occurred_at: datetime


GapKind = Literal[
    "no_checks", "no_runbook", "stale_runbook", "dangling_link", "dangling_dependency", "unplaced"
]


class Gap(Output):
    kind: GapKind
    resource_id: UUID
    resource: str
    """Its slug."""
    resource_name: str
    space_id: UUID
    detail: str
    about_id: UUID | None
    """The stale runbook, the trashed end of the link, or the dependency."""


class ListGaps(Paging):
    kind: GapKind | None = None
    resource: Handle | None = None
