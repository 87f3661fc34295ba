from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from functions.execution.models.requests import Request, RequestFilter

KEPT_FOR = timedelta(days=7)


class Snapshot(Request):
    """A snapshot that Void takes before a command or an edit. Its resource is that request's target."""

    TYPE = "snapshot"

    host_id: UUID
    """The machine that takes it."""
    program: Literal["pct", "qm", "zfs"]
    subject: str
    """A guest's id, or a dataset."""
    name: str
    status: Literal["planned", "taking", "taken", "failed", "removed"] = "planned"
    """`taking` also stays if the host's answer was lost."""
    error: str | None = None
    remove_at: datetime | None = None

    def label(self) -> str:
        return f"{self.target}: {self.name}"

    @property
    def take_command(self) -> str:
        if self.program == "zfs":
            return f"zfs snapshot {self.subject}@{self.name}"
        return (
            f"{self.program} snapshot {self.subject} {self.name} --description 'Void removes this by itself.'"
        )

    def rollback_command(self, sudo: str) -> str:
        """Proxmox stops a guest to roll it back. ZFS refuses if there are later snapshots, and they are kept."""
        if self.program == "zfs":
            return f"zfs rollback {self.subject}@{self.name}"
        program = sudo + self.program
        return f"{program} rollback {self.subject} {self.name} && {program} start {self.subject}"

    @property
    def remove_command(self) -> str:
        if self.program == "zfs":
            return f"zfs destroy {self.subject}@{self.name}"
        return f"{self.program} delsnapshot {self.subject} {self.name}"


class ListSnapshots(RequestFilter):
    pass


class RemoveSnapshotJob(BaseModel):
    """A job of the queue `snapshot_removal`."""

    id: UUID
