"""Takes and removes snapshots over SSH, for a worker. Both can be repeated after a crash."""

import asyncio
import re
import shlex
from datetime import timedelta
from typing import Any
from uuid import UUID

from functions.execution.operations import evaluation
from functions.execution.policy import classify
from functions.execution.snapshots import planning, store
from functions.execution.snapshots.models import KEPT_FOR, RemoveSnapshotJob, Snapshot
from functions.execution.store import policy
from functions.monitoring.operations import notify
from shared import alarms, audit
from shared.adapters.ssh import CommandResult, NotConnected, SshClient
from shared.context import Context
from shared.domain.masking import mask_secrets
from shared.domain.models import one_line
from shared.domain.rights import SYSTEM
from shared.domain.targets import SshTarget
from shared.errors import Invalid, NotFound, VoidError
from shared.operation import open_context
from shared.store import targets

_QUEUE = "snapshot_removal"
_TIMEOUT_S = 300
_RETRY = timedelta(days=1)
_ALREADY_TAKEN = re.compile(r"snapshot name '.*' already used|dataset already exists")
_ALREADY_GONE = re.compile(
    r"snapshot '.*' does not exist|could not find any snapshots|dataset does not exist"
)
_NO_GUEST_HERE = re.compile(r"Configuration file '.*' does not exist")
_NO_SNAPSHOTS = "snapshot feature is not available"
_NO_SNAPSHOTS_HINT = (
    "Proxmox takes none of a guest that has a bind mount, a passed-through disk, or a disk on storage "
    "without snapshots. Ask again without one."
)


class NoSnapshot(VoidError):
    status, code = 502, "no_snapshot"


def take_snapshot(snapshot_id: UUID | None) -> None:
    """Take the snapshot that a request asked for, if any. Raises `NoSnapshot`, and the request must then not run."""
    if snapshot_id is None:
        return
    with open_context(SYSTEM, "snapshots.take") as ctx:
        if (snapshot := store.find(ctx.db, snapshot_id)) is None or snapshot.status == "taken":
            return
        try:
            target = targets.get_target(ctx.db, snapshot.host_id)
        except (Invalid, NotFound) as gone:
            raise NoSnapshot(f"The snapshot could not be taken. {gone.message}") from None
        # The removal is scheduled first, so that no crash leaves a snapshot behind for ever.
        remove_at, job = ctx.now + KEPT_FOR, RemoveSnapshotJob(id=snapshot.id)
        alarms.schedule(ctx.db, _QUEUE, snapshot.id, remove_at, job, again_s=int(_RETRY.total_seconds()))
        # An attempt that was cut off may still be running, and its lock then makes this one fail.
        is_first_attempt = snapshot.status != "taking"
        snapshot = _save_snapshot(ctx, snapshot, status="taking", remove_at=remove_at)
    error, is_certain = _run_command(target, snapshot.take_command, _ALREADY_TAKEN)
    if error and _NO_SNAPSHOTS in error:
        error = f"{error}. {_NO_SNAPSHOTS_HINT}"
    with open_context(SYSTEM, "snapshots.take") as ctx:
        status = "taken" if not error else "failed" if is_certain and is_first_attempt else "taking"
        _save_snapshot(ctx, snapshot, status=status, error=error)
    if error:
        raise NoSnapshot(f"The snapshot could not be taken. {error}")


def remove_snapshot(snapshot_id: UUID) -> None:
    """Remove a snapshot whose time is over. If that fails or is not allowed now, its alarm tries again."""
    with open_context(SYSTEM, "snapshots.remove") as ctx:
        snapshot = store.find(ctx.db, snapshot_id)
        if snapshot is None or snapshot.status not in ("taken", "taking"):
            alarms.cancel(ctx.db, _QUEUE, snapshot_id)
            return
        if (target := _target_for_removal(ctx, snapshot)) is None:
            return
    error, _ = _run_command(target, snapshot.remove_command, _ALREADY_GONE)
    if error and _NO_GUEST_HERE.search(error) and _is_guest_destroyed(target, snapshot.subject):
        error = None
    with open_context(SYSTEM, "snapshots.remove") as ctx:
        if error:
            _report_not_removed(ctx, snapshot, error)
        else:
            alarms.cancel(ctx.db, _QUEUE, snapshot_id)
            _save_snapshot(ctx, snapshot, status="removed", error=None)


def _is_guest_destroyed(target: SshTarget, vmid: str) -> bool:
    """A node says the same of a guest that has moved as of one that is gone. Only the second has a free id."""
    return _run_command(target, f"pvesh get /cluster/nextid --vmid {vmid}")[0] is None


def _target_for_removal(ctx: Context, snapshot: Snapshot) -> SshTarget | None:
    """The request's approval covers the removal. The pause, observe mode and a deny rule still stop it."""
    rules, host_id = policy.get_with_shared_lock(ctx.db), planning.current_host_id(ctx, snapshot)
    try:
        target = targets.get_target(ctx.db, host_id)
    except (Invalid, NotFound) as gone:
        _report_not_removed(ctx, snapshot, gone.message)
        return None
    judged = evaluation.evaluate_command(ctx, rules, host_id, classify(snapshot.remove_command))
    if judged.verdict == "deny" and not rules.paused:
        _report_not_removed(ctx, snapshot, judged.reasons[0])
    return None if judged.verdict == "deny" else target


def _report_not_removed(ctx: Context, snapshot: Snapshot, error: str) -> None:
    if error != snapshot.error:
        title = f"Could not remove the snapshot {snapshot.name} of {snapshot.target}"
        notify.queue_announcement(ctx, title, f"{error}\nVoid tries again every day.", "warning")
        _save_snapshot(ctx, snapshot, error=error)


def _run_command(
    target: SshTarget, command: str, already_done: re.Pattern[str] | None = None
) -> tuple[str | None, bool]:
    """Return the error, if any, and whether the outcome is certain."""
    if not command.startswith("zfs "):
        command = shlex.join(target.root_arguments(shlex.split(command)))

    async def run() -> CommandResult:
        async with SshClient() as ssh:
            return await ssh.run(target, command, timeout_s=_TIMEOUT_S)

    try:
        result = asyncio.run(run())
    except NotConnected as error:
        return mask_secrets(error.message), True
    if result.exit_code == 0 or (already_done and already_done.search(result.output)):
        return None, True
    if result.ending != "exited":
        return "The host did not answer in time, or the connection was lost.", False
    return one_line(mask_secrets(result.output))[-500:] or f"The exit code was {result.exit_code}.", True


def _save_snapshot(ctx: Context, before: Snapshot, **changes: Any) -> Snapshot:
    after = before.with_changes(updated_at=ctx.now, **changes)
    store.put(ctx.db, after)
    audit.record(ctx, before, after, after.status)
    return after
