"""Reads what Void itself knows of an outage: the symptom, the resources beneath it, and what was done to them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from functions.diagnosis.inputs import Action, Inputs, Resource, Symptom
from functions.diagnosis.store import history as store
from functions.inventory import walk
from functions.inventory.operations import graph
from functions.monitoring.models.checks import Check
from functions.monitoring.models.signals import Signal
from functions.monitoring.operations import checks
from functions.monitoring.rules.faults import AVAILABILITY_KINDS
from shared.context import Context
from shared.domain.masking import mask_secrets
from shared.errors import Invalid, NotFound
from shared.store import targets

_MAX_RESOURCES = 60
_LOOK_BACK = timedelta(minutes=30)
_ADDRESS_AND_CHECK_FIELDS = ("params", "kind", "timeout_s", "host", "url", "attributes")
_GUEST_TYPES = {"lxc", "vm", "container"}


def read_stored_inputs(ctx: Context, signal: Signal, resource_id: UUID) -> Inputs:
    """Return the inputs of the ranking, as yet without anything from the machines."""
    needs = [(dependent, dependency) for dependency, dependent in graph.failure_paths(ctx)]
    reached = list(walk.reachable_from(resource_id, needs).items())[:_MAX_RESOURCES]
    depths = {resource_id: 0} | {id_: step.depth for id_, step in reached}
    failing_checks = checks.list_failing_checks(ctx, list(depths))
    symptom = _symptom(ctx, signal, resource_id, failing_checks)
    resources = _resources(ctx, depths, failing_checks)
    beneath = [(dependent, dependency) for dependent, dependency in needs if dependent in depths]
    for resource in resources:
        resource.depends_on = [id_ for id_ in walk.reachable_from(resource.id, beneath) if id_ in depths]
    well_at = symptom.well_at or symptom.failed_at
    since = well_at - _LOOK_BACK
    symptom.earlier_outages = store.earlier_outages(ctx.db, depths, since, well_at)
    actions = sorted(_actions(ctx, [it.id for it in resources], since), key=lambda action: action.at)
    return Inputs(now=ctx.now, symptom=symptom, resources=resources, actions=actions)


def _symptom(ctx: Context, signal: Signal, resource_id: UUID, failing_checks: list[Check]) -> Symptom:
    """Take the times from the signal's check that failed first."""
    symptom = Symptom(
        resource_id=resource_id,
        kind=signal.kind,
        message=mask_secrets(signal.message),
        failed_at=signal.created_at,
    )
    own = [it for it in failing_checks if it.resource_id == resource_id and it.changed_at]
    own = [
        it for it in own if (it.id == signal.check_id if signal.check_id else it.kind in AVAILABILITY_KINDS)
    ]
    if (check := min(own, key=lambda it: it.changed_at or ctx.now, default=None)) is None:
        return symptom
    # A degraded result is stored as a pass, so the results that made it degraded are skipped.
    skipped = timedelta(seconds=check.interval_s * (check.failures - 0.5) * (check.status == "degraded"))
    well_at, failed_at = store.last_pass(ctx.db, check.id, (check.changed_at or ctx.now) - skipped)
    symptom.well_at, symptom.failed_at = well_at, failed_at or signal.created_at
    return symptom


def _resources(ctx: Context, depths: dict[UUID, int], failing_checks: list[Check]) -> list[Resource]:
    routes = {id_: _route(ctx, id_) for id_ in depths}
    depths = {id_: depths[own] + 1 for own, route in routes.items() for id_ in route} | depths
    rows = {row.id: row for row in store.list_resources(ctx.db, depths)}
    nodes = graph.nodes_by_id(ctx, list(rows))
    ports: dict[UUID, set[int]] = defaultdict(set)
    for id_, settings in [
        *store.check_params(ctx.db, rows),
        *((it.id, it.attributes | {"url": it.url}) for it in rows.values()),
    ]:
        ports[id_] |= _ports(settings)
    found = [
        Resource(
            id=row.id,
            name=row.name,
            slug=row.slug,
            depth=depths[row.id],
            is_machine=_is_machine(row),
            machine_id=_machine_of(
                row, [rows[id_] for id_ in routes.get(row.id) or _route(ctx, row.id) if id_ in rows]
            ),
            unit=_text(row, "unit"),
            container=_text(row, "container"),
            guest_id=_text(row, "vmid"),
            is_recorded=row.is_recorded,
            ports=sorted(ports[row.id]),
            status=nodes[row.id].status,
            failure=mask_secrets(
                "\n".join(f"{it.name}: {it.message}" for it in failing_checks if it.resource_id == row.id)
            ),
        )
        for row in rows.values()
        if row.id in nodes
    ]
    return sorted(found, key=lambda resource: (resource.depth, resource.name))


def _route(ctx: Context, resource_id: UUID) -> list[UUID]:
    """List the resource and what it is reached through. The list is empty if no login reaches it."""
    try:
        targets.get_target(ctx.db, resource_id)
    except (Invalid, NotFound):
        return []
    return targets.get_route(ctx.db, resource_id)


def _is_machine(row: store.ResourceRow) -> bool:
    return bool(
        row.ssh or _GUEST_TYPES.intersection(row.lineage) or {"host", "machine"}.intersection(row.lineage)
    )


def _machine_of(row: store.ResourceRow, route: list[store.ResourceRow]) -> UUID | None:
    """Return the machine on which its process runs. One with a login of its own is its own machine."""
    beneath = route[1:] or route
    return next((it.id for it in beneath if _is_machine(it)), None)


def _text(row: store.ResourceRow, attribute: str) -> str | None:
    value = row.attributes.get(attribute)
    return str(value) if value else None


def _ports(settings: dict[str, Any]) -> set[int]:
    """Return the ports that a check or a resource names. A URL without one may lead to a proxy elsewhere."""
    found = {settings.get("port")}
    with suppress(ValueError):
        found.add(urlsplit(str(settings.get("url") or "")).port)
    return {port for port in found if isinstance(port, int)}


def _actions(ctx: Context, resource_ids: list[UUID], since: datetime) -> Iterator[Action]:
    for ran in store.list_commands(ctx.db, resource_ids, since):
        text = mask_secrets(ran.command)[:1_000]
        yield Action(
            kind="command",
            resource_id=ran.resource_id,
            at=ran.started_at,
            ended_at=ran.finished_at or ctx.now,
            who=ran.requested_by,
            text=text,
        )
    for edit in store.list_edits(ctx.db, resource_ids, since):
        lines = [
            f"{sign}{name}: {json.dumps(edit.diff[name].get(side), ensure_ascii=False)}"
            for name in _ADDRESS_AND_CHECK_FIELDS
            if name in edit.diff
            for sign, side in (("-", "before"), ("+", "after"))
        ]
        if lines:
            title = f"The check “{edit.title}”" if edit.entity_type == "check" else edit.title
            yield Action(
                kind="edit",
                resource_id=edit.resource_id,
                at=edit.occurred_at,
                who=edit.actor_name,
                title=title,
                text=mask_secrets("\n".join(lines)),
            )
