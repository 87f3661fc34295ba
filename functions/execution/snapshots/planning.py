"""Decides which snapshot a request means, and adds it to the gate's verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from uuid import UUID

from functions.execution.models.policy import Policy
from functions.execution.models.requests import Request
from functions.execution.operations import evaluation
from functions.execution.operations.evaluation import Evaluation
from functions.execution.policy import classify, highest_risk
from functions.execution.reach import InventoryEntry
from functions.execution.snapshots import store
from functions.execution.snapshots.models import KEPT_FOR, Snapshot
from functions.execution.store import gate_facts
from shared.context import Context
from shared.domain.targets import Hop
from shared.errors import Invalid, NotFound
from shared.store import targets


def plan_snapshot(ctx: Context, request: Request, choice: bool | str) -> UUID | None:
    """Store the snapshot that a request asks for. It is taken when the request starts."""
    if not choice:
        return None
    fields = ctx.new_entity_fields() | request.shared_fields()
    place = _proxmox_place(ctx, request.resource_id) if choice is True else _zfs_place(ctx, request, choice)
    snapshot = Snapshot(**fields, **place, name=f"void_{ctx.now:%Y%m%d}_{str(fields['id'])[:8]}")
    # This says what is missing, if the host cannot be reached.
    targets.get_target(ctx.db, snapshot.host_id)
    store.put(ctx.db, snapshot)
    return snapshot.id


def with_snapshot_verdict(
    ctx: Context, policy: Policy, judged: Evaluation, snapshot_id: UUID | None
) -> Evaluation:
    """Pass the snapshot's command through the gate on its own host. The stricter verdict holds."""
    if (snapshot := store.find(ctx.db, snapshot_id)) is None:
        return judged
    try:
        own = evaluation.evaluate_command(ctx, policy, snapshot.host_id, classify(snapshot.take_command))
    except (Invalid, NotFound, KeyError):
        return replace(judged, verdict="deny", reasons=["The snapshot's host cannot be reached any more."])
    note = f"Void takes a snapshot first, and removes it after {KEPT_FOR.days} days."
    if judged.verdict == "deny" or own.verdict in ("run", judged.verdict):
        return replace(judged, reasons=[*judged.reasons, note])
    reasons = [f"For the snapshot: {own.reasons[0]}", note]
    return replace(judged, verdict=own.verdict, risk=highest_risk(judged.risk, own.risk), reasons=reasons)


def snapshot_commands(ctx: Context, snapshot_id: UUID | None) -> list[str]:
    """Return the snapshot's part of an approval's commands."""
    return [snapshot.take_command] if (snapshot := store.find(ctx.db, snapshot_id)) else []


def current_host_id(ctx: Context, snapshot: Snapshot) -> UUID:
    """Return the machine that has the snapshot now. A guest takes its snapshots along to another node."""
    places = gate_facts.load_inventory(ctx.db, snapshot.resource_id)
    guests = (it for it in _walk_down(places, snapshot.resource_id) if it.vmid == snapshot.subject)
    return next((guest.runs_on[0] for guest in guests if guest.runs_on), snapshot.host_id)


def is_in_proxmox_guest(ctx: Context, resource_id: UUID) -> bool:
    """Tell whether Void can reach a node that could take a snapshot of this resource."""
    try:
        targets.get_target(ctx.db, _proxmox_place(ctx, resource_id)["host_id"])
    except (Invalid, NotFound):
        return False
    return True


def _proxmox_place(ctx: Context, resource_id: UUID) -> dict[str, Any]:
    for place in _walk_down(gate_facts.load_inventory(ctx.db, resource_id), resource_id):
        if place.vmid and len(place.runs_on) == 1 and {"lxc", "vm"} & {*place.lineage}:
            hop = Hop("qm" if "vm" in place.lineage else "pct", place.vmid)
            return {"host_id": place.runs_on[0], "program": hop.kind, "subject": hop.id}
    raise Invalid(
        "snapshot: the target is not in an LXC or VM that has a `vmid` and runs on a node. "
        "For a ZFS snapshot, give the dataset's name."
    )


def _zfs_place(ctx: Context, request: Request, dataset: str) -> dict[str, Any]:
    """ZFS belongs to the nearest machine that has a kernel of its own."""
    places = list(_walk_down(gate_facts.load_inventory(ctx.db, request.resource_id), request.resource_id))
    host = next((it for it in places if {"vm", "host"} & {*it.lineage}), places[-1])
    return {"host_id": host.id, "program": "zfs", "subject": dataset}


def _walk_down(places: dict[UUID, InventoryEntry], start: UUID) -> Iterator[InventoryEntry]:
    """Yield a resource and what it runs on, nearest first."""
    place = places.pop(start, None)
    while place:
        yield place
        place = places.pop(place.runs_on[0], None) if len(place.runs_on) == 1 else None
