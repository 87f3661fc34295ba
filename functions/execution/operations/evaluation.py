"""Gathers what the gate needs to know about a command, and gets its verdict."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from functions.execution.models.approvals import TemporaryGrant
from functions.execution.models.policy import Policy
from functions.execution.models.requests import Request
from functions.execution.policy import ANY, Classification, Mode, Risk, classify
from functions.execution.policy.gate import GateInput, OwnerRule, Verdict, decide_verdict
from functions.execution.reach import CommandReach, InventoryEntry, command_reach
from functions.execution.store import executions, gate_facts, grants
from functions.inventory.models import ByResource, Node, Resource
from functions.inventory.operations import graph, resources
from shared.context import Context
from shared.domain.rights import MAY_ASK_TO_RUN, OWNER
from shared.domain.targets import SshTarget
from shared.errors import Conflict, Invalid, NotFound
from shared.store import targets, tokens

_LOOP_WINDOW = timedelta(minutes=15)
_MAX_SAME_RESTARTS = 3
_MAX_TOTAL_RESTARTS = 10


@dataclass(frozen=True)
class Evaluation:
    verdict: Verdict
    risk: Risk
    reasons: list[str]
    mode: Mode
    touches: list[UUID]
    """The resources that it acts on, whether or not the actor can see them."""
    watched: list[UUID]
    """The resources whose checks show whether it worked."""
    grant_id: UUID | None = None
    """The grant without which it would have asked."""


def resolve_target(ctx: Context, handle: str) -> tuple[Resource, SshTarget]:
    resource = resources.get_resource(ctx, ByResource(id=handle))
    return resource, targets.get_target(ctx.db, resource.id)


def new_request_fields(ctx: Context, resource: Resource, target: SshTarget, purpose: str) -> dict[str, Any]:
    where = {"resource_id": resource.id, "target": resource.slug, "space_id": resource.space_id}
    who = {"agent_id": ctx.actor.id, "requested_by": ctx.actor.name, "purpose": purpose}
    return (
        ctx.new_entity_fields()
        | where
        | who
        | {"runs_as": target.describe(), "target_digest": target.digest()}
    )


def revalidate_request(ctx: Context, request: Request) -> tuple[Context, SshTarget]:
    """Return the requester's context, with their current rights, and the target.

    Raises `Conflict` if the requester or the target has changed.
    """
    actor = tokens.agent_as_actor(ctx.db, request.agent_id) if request.agent_id else OWNER
    if actor is None:
        raise Conflict(f"{request.requested_by}, who asked for this, has been removed.", code="stale")
    if not actor.may_start(MAY_ASK_TO_RUN, owner_only=False):
        raise Conflict(f"{actor.name} may no longer ask for commands.", code="stale")
    inner = ctx.acting_as(actor, ctx.operation)
    try:
        target = targets.get_target(inner.db, request.resource_id)
    except (Invalid, NotFound) as error:
        raise Conflict(
            f"{request.target} cannot be reached any more: {error.message}", code="stale"
        ) from None
    if target.digest() != request.target_digest:
        raise Conflict(f"The way to {request.target} has changed since this was asked for.", code="stale")
    return inner, target


def classify_step(command: str) -> Classification:
    """Classify a provision's command, in which `$VMID` is the new guest and not just any guest."""
    found = classify(command)
    return replace(found, guests=[guest for guest in found.guests if guest != ANY])


def evaluate_command(
    ctx: Context,
    policy: Policy,
    resource_id: UUID,
    found: Classification,
    declared_risk: Risk | None = None,
    *,
    restart_loop: bool = False,
) -> Evaluation:
    places = gate_facts.load_inventory(ctx.db, resource_id)
    within = command_reach(places, targets.get_route(ctx.db, resource_id), found)
    visible = {place for place in places.values() if ctx.actor.scopes.sees("resource", place.space_id)}
    addresses = {address for place in visible for address in place.addresses}
    # A guest beyond an agent's scopes is closed to it through the host too.
    names_unseen = not visible.issuperset([*within.named, *within.any_of])
    mode = within.effective_mode(policy.mode)
    grant = _find_grant(ctx, resource_id)
    decision = decide_verdict(
        GateInput(
            found,
            mode,
            declared_risk,
            may_execute=not ctx.actor.is_agent or "execute" in ctx.actor.capabilities,
            protected=names_unseen or any(place.protected for place in within.exposed_resources),
            outside_hosts=[host for host in found.hosts if host not in addresses],
            open_signals=gate_facts.count_open_signals(ctx.db, _resource_ids([*within.shell, *within.named])),
            restart_loop=restart_loop,
            paused=policy.paused,
            rules=[OwnerRule(**rule.model_dump()) for rule in policy.rules],
            may_inspect="inspect" in ctx.actor.capabilities,
            granted=grant.up_to if grant else None,
            leaves_target=within.leaves_target(places),
        )
    )
    reasons = [*decision.reasons, *found.reasons]
    watched = [resource_id, *_resource_ids([place for place in within.named if place in visible])]
    touches = _touched_resource_ids(within, decision.risk)
    grant_id = grant.id if grant and decision.by_grant else None
    return Evaluation(decision.verdict, decision.risk, reasons, mode, touches, watched, grant_id)


def is_in_restart_loop(ctx: Context, target: SshTarget) -> bool:
    counts = executions.restart_counts(ctx.db, target.digest(), ctx.now - _LOOP_WINDOW)
    return max(counts, default=0) >= _MAX_SAME_RESTARTS or sum(counts) >= _MAX_TOTAL_RESTARTS


def visible_blast_radius(ctx: Context, resource_id: UUID, touches: list[UUID]) -> list[Node]:
    nodes: dict[UUID, Node] = {}
    for start in touches:
        if start in nodes:
            continue
        try:
            radius = graph.get_blast_radius(ctx, ByResource(id=str(start)))
        except NotFound:
            continue
        nodes |= {node.id: node for node in (radius.resource, *radius.affected)}
    return [node for node in nodes.values() if node.id != resource_id]


def _find_grant(ctx: Context, resource_id: UUID) -> TemporaryGrant | None:
    """Return the actor's grant on a resource, unless the resource now leads to another login or guest."""
    grant = grants.find_active(ctx.db, ctx.actor.id, resource_id) if ctx.actor.id else None
    if grant and grant.target_digest == targets.get_target(ctx.db, resource_id).digest():
        return grant
    return None


def _touched_resource_ids(within: CommandReach, risk: Risk) -> list[UUID]:
    # A restart stays with its service. Anything more may take the service's whole machine along.
    own = within.shell if risk in ("config_mutation", "destructive") else within.shell[:1]
    return _resource_ids([*([] if within.only_guests else own), *within.named, *within.any_of])


def _resource_ids(places: list[InventoryEntry]) -> list[UUID]:
    return [place.id for place in places]
