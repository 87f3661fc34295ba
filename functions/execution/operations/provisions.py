"""Operations that request a new guest or an evacuation. `provision_steps` runs what the owner approves."""

from contextlib import suppress
from typing import Any
from uuid import UUID, uuid4

from functions.execution import reach
from functions.execution.models.requests import ByIdWithWait
from functions.execution.operations import approval_requests, evaluation, executions, provision_steps
from functions.execution.plans import proxmox
from functions.execution.plans.models import Evacuate, ListProvisions, NewGuest, Provision
from functions.execution.policy import highest_risk
from functions.execution.store import executions as execution_store
from functions.execution.store import gate_facts, policy
from functions.execution.store import provisions as store
from functions.inventory.models import ByResource, Resource
from functions.inventory.operations import resources
from shared.context import Context
from shared.domain.models import ById, Listing
from shared.errors import Conflict, Invalid, NotFound
from shared.operation import command, query
from shared.store import resolve

_ALWAYS_ASKS = "Making or moving guests always needs approval."
_VMID = "`$VMID` is the id that the first step finds."


@query("provisions.list")
def list_provisions(ctx: Context, args: ListProvisions) -> Listing[Provision]:
    """List new guests and evacuations, newest first. An agent sees its own."""
    return store.listing(ctx.db, ctx.actor, args)


@query("provisions.get")
def get_provision(ctx: Context, args: ByIdWithWait) -> Provision:
    """Read a provision, with its steps."""
    return store.get(ctx.db, ctx.actor, args.id)


@command("provisions.create", gated=True)
def create_provision(ctx: Context, args: NewGuest) -> Provision:
    """Ask to make an LXC, or a VM from a cloud-init template, and to add it to the inventory."""
    node, target = evaluation.resolve_target(ctx, args.target)
    space = resolve.space_id(ctx.db, args.space) or node.space_id
    with suppress(NotFound, Invalid):
        existing_id = resolve.resource_id(ctx.db, args.name, space)
        if resources.get_resource(ctx, ByResource(id=str(existing_id))).space_id == space:
            raise Conflict(f"There is already a resource “{args.name}”.", code="already_exists")
    fields = evaluation.new_request_fields(ctx, node, target, args.purpose)
    plan = Provision(
        **fields,
        kind=args.kind,
        title=f"Create the {args.kind.upper()} {args.name} on {node.slug}",
        status="awaiting_approval",
        spec=args.model_dump(mode="json", exclude={"purpose"}) | {"space": str(space)},
        steps=proxmox.creation_steps(args, fields["id"], target.sudo_prefix),
        vmid=args.vmid,
    )
    return _submit_for_approval(ctx, plan, [] if args.vmid else [_VMID], [])


@command("provisions.evacuate", gated=True)
def create_evacuation(ctx: Context, args: Evacuate) -> Provision:
    """Ask to move a node's guests to another: VMs live, containers with a restart, protected ones last."""
    node, target = evaluation.resolve_target(ctx, args.target)
    to = resources.get_resource(ctx, ByResource(id=args.to))
    if to.id == node.id or to.retired_at or "host" not in to.lineage:
        raise Invalid("to: should be another host, and one that is in service")
    guests, own = _guests_to_move(ctx, node)
    plan = Provision(
        **evaluation.new_request_fields(ctx, node, target, args.purpose),
        kind="evacuation",
        title=f"Move the guests of {node.slug} to {to.slug}",
        status="awaiting_approval",
        spec={"to": str(to.id), "from_node": _node_name(node), "to_node": _node_name(to)},
        steps=proxmox.evacuation_steps(guests, own, _node_name(to), args.storage, target.sudo_prefix),
    )
    restarting = ", ".join(guest.slug for guest in guests if "vm" not in guest.lineage)
    reasons = [f"Containers cannot move live, so these restart: {restarting}."] if restarting else []
    return _submit_for_approval(ctx, plan, reasons, [guest.id for guest in guests])


@command("provisions.cancel", gated=True)
def cancel_provision(ctx: Context, args: ById) -> Provision:
    """Withdraw it, or stop it once the command that is running has ended. Nothing is undone."""
    before = _lock_provision(ctx, args.id)
    if before.finished:
        raise Conflict(f"This has already ended: it is `{before.status}`.", code="finished")
    if before.status == "awaiting_approval":
        approval_requests.withdraw_approval(ctx, before.approval_id)
        return provision_steps.save_provision(ctx, before, before.with_changes(status="cancelled"))
    step = before.step
    current = execution_store.lock(ctx.db, step.execution_id) if step and step.execution_id else None
    if current and current.status == "queued":
        executions.cancel_execution(ctx, ById(id=current.id))
    return provision_steps.save_provision(ctx, before, before.with_changes(cancel_requested=True), "cancel")


@command("provisions.resume", owner_only=True)
def resume_provision(ctx: Context, args: ById) -> Provision:
    """Continue from the step that failed. What that step did is checked before it runs again."""
    before = _lock_provision(ctx, args.id)
    if before.status != "failed":
        raise Conflict(f"Only what has failed can be resumed, and this is `{before.status}`.")
    evaluation.revalidate_request(ctx, before)
    return provision_steps.retry_failed_step(ctx, before)


def _submit_for_approval(ctx: Context, plan: Provision, reasons: list[str], touches: list[UUID]) -> Provision:
    if store.is_in_progress(ctx.db, plan.resource_id, plan.title):
        raise Conflict(f"“{plan.title}” has already been asked for.", code="under_way")
    commands = [*dict.fromkeys(text for step in plan.steps for text in (step.command, step.check) if text)]
    rules = policy.get_with_shared_lock(ctx.db)
    judged = [
        evaluation.evaluate_command(ctx, rules, plan.resource_id, evaluation.classify_step(text))
        for text in commands
    ]
    if refusal := next((each for each in judged if each.verdict == "deny"), None):
        return provision_steps.save_provision(
            ctx, None, plan.with_changes(status="denied", error=refusal.reasons[0])
        )
    approval_requests.check_pending_limit(ctx)
    approval_id = uuid4()
    plan = provision_steps.save_provision(ctx, None, plan.with_changes(approval_id=approval_id))
    shown: dict[str, Any] = {"title": plan.title, "commands": commands, "reasons": [_ALWAYS_ASKS, *reasons]}
    risk = highest_risk(*(each.risk for each in judged))
    approval_requests.open_approval(
        ctx, plan, approval_id, provision_id=plan.id, risk=risk, touches=touches, **shown
    )
    return plan


def _guests_to_move(
    ctx: Context, node: Resource
) -> tuple[list[reach.InventoryEntry], list[reach.InventoryEntry]]:
    """Return a node's guests, and those among them in which Void may be running."""
    places = gate_facts.load_inventory(ctx.db, node.id)
    found = [p for p in places.values() if node.id in p.runs_on and p.is_guest and p.vmid]
    seen = [guest for guest in found if ctx.actor.scopes.sees("resource", guest.space_id)]
    if not (guests := sorted(seen, key=lambda guest: int(guest.vmid or 0))):
        raise Invalid(f"The inventory has no LXC or VM with a `vmid` that runs on {node.slug}.")
    return guests, [
        g for g in guests if any(p.protected for p in (g, *reach.resources_running_on(places, [g])))
    ]


def _node_name(host: Resource) -> str:
    return str(host.attributes.get("node") or host.slug)


def _lock_provision(ctx: Context, provision_id: UUID) -> Provision:
    plan = store.lock(ctx.db, store.get(ctx.db, ctx.actor, provision_id).id)
    assert plan is not None
    return plan
