"""What waits on a machine, and the runs that apply it."""

from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from functions.execution.models.values import ShortNote, SnapshotChoice
from functions.inventory.models import Node
from functions.recorder.models.updates import DueReboot, PackageChange, PackageUpdates
from functions.search.models import Hit
from shared.domain.models import Handle, Input, Output

OLD_LISTS = timedelta(days=14)
"""From this age on, package lists that show no updates say little."""

Result = Literal["applied", "checks_failed", "failed", "unknown"]
RunStatus = Literal["awaiting_approval", "queued", "running", "checking", Result, "not_run"]


class ImageLookup(Output):
    """What a registry said of one build of an image."""

    image: str
    image_id: str
    tag_digest: str | None = None
    """What its tag pointed to."""
    has_newer_build: bool = False
    """That is another build for the machine's platform."""
    newer_tag: str | None = None
    """The highest version of the same series, if the tag is a version."""
    error: str | None = None
    checked_at: datetime
    since: datetime
    """When Void first saw something newer."""

    @property
    def is_outdated(self) -> bool:
        return self.has_newer_build or self.newer_tag is not None


class ContainerImage(Output):
    container: str
    image: str
    lookup: ImageLookup | None
    """Null if no registry has been asked."""
    compose_files: list[str]
    revision: str | None
    """Set if Void can apply the newer build. Send it along, to be sure of applying what you saw."""


class FailingCheck(Output):
    id: UUID
    name: str
    resource_name: str
    space_id: UUID
    message: str
    failed_before: bool


class Outcome(Output):
    result: Result
    summary: str
    failing_checks: list[FailingCheck] = []
    at: datetime


class UpdateRun(Output):
    id: UUID
    """Also the id of its execution, which has the command and the output."""
    resource_id: UUID
    title: str
    container: str | None
    image_id: str | None
    """The container's image before the update."""
    changes: list[PackageChange]
    status: RunStatus
    approval_id: UUID | None
    snapshot_id: UUID | None
    error: str | None
    outcome: Outcome | None
    created_at: datetime


class MachineUpdates(Output):
    resource_id: UUID
    """The machine. A service shows the updates of the machine that it runs on."""
    packages: PackageUpdates | None
    revision: str | None
    """Set if Void can apply the package updates. Send it along, to be sure of applying what you saw."""
    reboot: DueReboot | None
    images: list[ContainerImage]
    ask_registries: bool | None
    dependents: list[Node]
    """What fails if the machine does, nearest first."""
    passages: list[Hit]
    """What your library says of the packages and images. Those that name a new version come first."""
    snapshot: bool | str
    """The snapshot that Void would take first: true for Proxmox, a ZFS dataset, or false."""
    runs: list[UpdateRun]
    """The latest, newest first."""


class PackageSummary(Output):
    resource_id: UUID
    name: str
    space_id: UUID
    count: int
    security: list[str]
    """The packages with a security update."""
    lists_at: datetime | None
    error: str | None
    since: datetime


class OutdatedImages(Output):
    resource_id: UUID
    name: str
    space_id: UUID
    containers: list[str]
    since: datetime


class AllUpdates(Output):
    packages: list[PackageSummary]
    """Each machine whose package manager Void can ask."""
    images: list[OutdatedImages]
    ask_registries: bool | None
    """Null until the owner has decided."""


class SetRegistryConsent(Input):
    ask_registries: bool
    """Asking for newer images tells each registry which of its images you run."""


class ApplyUpdate(Input):
    id: Handle
    container: str | None = None
    """The container whose image to update. Without it, the machine's packages are updated."""
    revision: str | None = None
    """As you saw it. If other updates are waiting by now, the request is refused."""
    snapshot: SnapshotChoice | None = None
    """True for Proxmox, a ZFS dataset, or false. By default Void takes one where it can."""
    purpose: ShortNote = ""


class LookUpImagesJob(Input):
    """A job of the queue `image_lookup`."""

    older_than: datetime | None = None
    """Ask again about all that was checked before then, and not only about what is due."""
