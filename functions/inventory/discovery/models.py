from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from functions.inventory.models import ByResource, Resource
from functions.inventory.ontology import Name
from functions.inventory.values import Attributes, Host, Port, User
from shared.domain.models import KEEP, Handle, Input, Output, Slug, Title
from shared.domain.pointers import Pointer
from shared.domain.validation import matching

Fingerprint = Annotated[
    str,
    matching(
        r"^SHA256:[A-Za-z0-9+/]{43}$",
        "should be SHA256: and 43 more characters, as ssh-keygen -l prints it",
        strip_whitespace=True,
    ),
    Field(
        description="The one that the owner confirmed, as `ssh-keygen -l` prints it. No other key is pinned."
    ),
]


class Sighting(Input):
    """Something that was seen on a host."""

    type: Literal["host", "lxc", "vm", "container", "storage", "service"]
    name: Title
    host: Host | None = None
    attributes: Attributes = {}
    protected: bool = False
    resource: UUID | None = None
    """The resource that it is, where that is known."""


Chain = Annotated[list[Sighting], Field(min_length=1, max_length=10)]


class Adopt(Input):
    space: Handle
    chain: Chain
    """The new thing, then what it runs on, and so on. Those that the inventory lacks are added with it."""


class Drift(ByResource):
    name: Title = KEEP
    host: Host = KEEP
    attributes: Attributes = {}
    runs_on: Chain | None = None
    gone: bool = False
    was: dict[Name, Any] = {}
    """The values that it replaces. If one has since become something else, nothing is changed."""


class Discover(BaseModel):
    """The payload of the queue `discover`."""

    resource_id: UUID


class Discovery(Output):
    resource_id: UUID
    state: Literal["never", "queued", "done", "failed"] = "never"
    requested_at: datetime | None = None
    finished_at: datetime | None = None
    error: str | None = None
    seen: int = 0
    proposed: int = 0
    """How many drafts it put in the inbox."""
    notes: list[str] = []
    """What it could not look at."""


class MakeKey(Input):
    name: Slug = "void"
    """Hosts share the key of that name."""


class Key(Output):
    key: str
    """The pointer to the private key."""
    authorized_keys_line: str


class Scan(Input):
    host: Host
    port: Port = 22


class OfferedKey(Output):
    host_key: str
    fingerprint: str


class AddHost(Scan):
    fingerprint: Fingerprint
    user: User = "root"
    key: Pointer | None = None
    """By default Void's own key."""
    space: Handle | None = None
    slug: Slug | None = None
    """By default the machine's own name. A resource with this slug and no SSH login gets the login."""
    name: Title | None = None
    type: Name = "host"
    discover: bool = True
    """Look for guests and containers now, and every hour."""


class Repin(ByResource):
    fingerprint: Fingerprint


class HostTest(Output):
    resource: Resource
    ok: bool
    message: str
    runs_void: bool = False
    """It is the machine that Void itself runs on, and so is protected."""
