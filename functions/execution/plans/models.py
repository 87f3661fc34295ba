from ipaddress import IPv4Address, IPv4Interface
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import (
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from functions.execution.models.requests import Request, RequestFilter
from functions.execution.models.values import ShortNote
from shared.domain.models import Handle, Input, Output
from shared.domain.validation import matching

Kind = Literal["lxc", "vm", "evacuation"]
Status = Literal["awaiting_approval", "running", "succeeded", "failed", "cancelled", "denied"]
StepKind = Literal["next_id", "create", "configure", "start", "survey", "move", "move_own"]
StepStatus = Literal["pending", "running", "checking", "waiting", "done", "failed"]

# Proxmox splits option values at commas and equals signs, which quoting does not prevent.
ProxmoxName = Annotated[
    str,
    matching(
        r"^[A-Za-z][A-Za-z0-9_.-]*$",
        "should start with a letter, and hold only letters, digits and _ . -",
        max_length=64,
    ),
]
GuestId = Annotated[int, Field(ge=100, le=999_999_999)]
_HostName = Annotated[
    str,
    matching(
        r"^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$",
        "should be up to 63 lower-case letters, digits and dashes, with no dash at either end",
    ),
]
_Template = Annotated[
    str,
    matching(
        r"^([A-Za-z][\w.-]*:vztmpl/[\w.+~-]+|[1-9][0-9]{2,8})$",
        "should be a container template, such as local:vztmpl/debian.tar.zst, or a VM template's number",
        max_length=255,
    ),
]
_PublicKey = Annotated[
    str,
    matching(
        r"^(ssh|ecdsa|sk)-[a-z0-9@.-]+ [A-Za-z0-9+/]+=*( [ -~]*)?$",
        "should be one public SSH key, such as the line in id_ed25519.pub",
        strip_whitespace=True,
        max_length=1500,
    ),
]


class NewGuest(Input):
    target: Handle
    """The Proxmox node, by slug or id."""
    kind: Literal["lxc", "vm"]
    name: _HostName
    """Its host name, and its slug in the inventory."""
    template: _Template | GuestId
    """For an LXC, such as `local:vztmpl/debian-13.tar.zst`. For a VM, the id of a cloud-init template."""
    purpose: ShortNote = ""
    space: Handle | None = None
    """By default the node's."""
    vmid: GuestId | None = None
    """By default the next free one."""
    cores: int = Field(1, ge=1, le=512)
    memory_mb: int = Field(1024, ge=16, le=2**24)
    disk_gb: int | None = Field(None, ge=1, le=2**20)
    """By default 8 for an LXC. For a VM, the size to grow `scsi0` to."""
    storage: ProxmoxName | None = None
    """By default `local-lvm` for an LXC, and the template's for a VM."""
    bridge: ProxmoxName | None = None
    """By default `vmbr0` for an LXC, and the template's for a VM."""
    vlan: int | None = Field(None, ge=1, le=4094)
    ip: IPv4Interface | None = None
    """Such as `192.168.1.50/24`. By default DHCP."""
    gateway: IPv4Address | None = None
    ssh_keys: Annotated[list[_PublicKey], Field(max_length=8)] = []
    """Public key lines that may sign in."""
    user: ProxmoxName | None = None
    """For a VM: the user that cloud-init makes."""
    nesting: bool = False
    """For an LXC: let it run Docker, with `keyctl`. Nesting itself is always on."""
    onboot: bool = True

    @field_validator("template", mode="wrap")
    @classmethod
    def _explain_template(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise ValueError("an LXC needs STORAGE:vztmpl/FILE, and a VM the id of a template") from None

    @model_validator(mode="after")
    def _check_options_match(self) -> Self:
        if str(self.template).isdigit() != (self.kind == "vm"):
            raise ValueError("template: an LXC needs STORAGE:vztmpl/FILE, and a VM the id of a template")
        if self.ip and self.ip.network.prefixlen == 32 and not self.gateway:
            raise ValueError("ip: give the length of the prefix too, as in 192.168.1.50/24")
        if self.gateway and not self.ip:
            raise ValueError("gateway: goes with a fixed `ip`; DHCP names its own")
        if self.user and self.kind == "lxc":
            raise ValueError("user: is for a VM; an LXC's keys are root's")
        if self.nesting and self.kind == "vm":
            raise ValueError("nesting: is for an LXC")
        return self


class Evacuate(Input):
    target: Handle
    """The Proxmox node to empty, by slug or id."""
    to: Handle
    """The node that takes its guests."""
    purpose: ShortNote = ""
    storage: ProxmoxName | None = None
    """For local disks on that node. By default the storage of the same name."""


class Step(Output):
    kind: StepKind
    title: str
    command: str
    check: str | None = None
    """A command that reads what happened. It runs before the step's command is ever repeated."""
    timeout_s: int = 120
    guest_id: UUID | None = None
    vmid: int | None = None
    status: StepStatus = "pending"
    execution_id: UUID | None = None
    """The latest run of its command or its check."""
    runs: int = 0
    looks: int = 0
    """How many checks ran since its command, or since it was resumed."""
    resumed: bool = False
    """The owner lets it run again, if its check shows that it had no effect."""
    error: str | None = None


class Provision(Request):
    """Steps that run one after another under one approval."""

    TYPE = "provision"

    kind: Kind
    title: str
    status: Status
    approval_id: UUID | None = None
    error: str | None = None
    cancel_requested: bool = False
    spec: dict[str, Any]
    steps: list[Step]
    vmid: int | None = None
    """The new guest's id, which its steps know as `$VMID`."""
    notes: list[str] = []
    """What the owner still has to do."""
    created_id: UUID | None = None
    """The new resource."""

    @property
    def finished(self) -> bool:
        return self.status not in ("awaiting_approval", "running")

    @property
    def step(self) -> Step | None:
        """The first step that is not done."""
        return next((step for step in self.steps if step.status != "done"), None)

    def with_step_changes(self, **changes: Any) -> Self:
        current = self.step
        return self.with_changes(
            steps=[s.model_copy(update=changes) if s is current else s for s in self.steps]
        )


class ListProvisions(RequestFilter):
    status: Status | None = None
