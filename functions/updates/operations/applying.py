"""Asks the gate for an update. It runs as one command, which `outcome` follows up."""

from dataclasses import dataclass, field
from textwrap import shorten
from uuid import UUID

from functions.execution.models.executions import Run
from functions.execution.operations.executions import submit_command
from functions.recorder.models.facts import Container
from functions.recorder.models.updates import PackageChange, PackageUpdates
from functions.recorder.store import facts
from functions.updates import commands, store
from functions.updates.images import store as images
from functions.updates.models import ApplyUpdate, UpdateRun
from functions.updates.operations import waiting
from shared.context import Context
from shared.domain.models import ById
from shared.domain.wording import format_count
from shared.errors import Conflict, NotFound
from shared.operation import command, parse_input, query
from shared.store import targets

LONGEST_RUN_S = 7200
_PURPOSE_LENGTH = 1400
_NOTE_LENGTH = 500


@dataclass(frozen=True)
class _Plan:
    title: str
    details: str
    command: str
    revision: str
    changes: list[PackageChange] = field(default_factory=list)
    image_id: str | None = None


@command("updates.apply", gated=True)
def apply_update(ctx: Context, args: ApplyUpdate) -> UpdateRun:
    """Ask to install a machine's package updates, or a container's newer image. It passes the gate as one command."""
    machine_id = waiting.get_machine_id(ctx, args.id)
    plan = _plan_image(ctx, machine_id, args.container) if args.container else _plan_packages(ctx, machine_id)
    if args.revision not in (None, plan.revision):
        raise Conflict("Other updates are waiting than those that you saw. Review them again.", code="stale")
    ctx.db.lock(f"updates {machine_id}")
    if store.has_unfinished_run(ctx.db, machine_id, args.container or None):
        raise Conflict("This update is already waiting for approval, or running.", code="under_way")
    purpose = [shorten(f"{plan.title}. {plan.details}", _PURPOSE_LENGTH), shorten(args.purpose, _NOTE_LENGTH)]
    request = {
        "target": str(machine_id),
        "command": plan.command,
        "purpose": " ".join(purpose).strip(),
        "timeout_s": LONGEST_RUN_S,
        "snapshot": waiting.default_snapshot(ctx, machine_id) if args.snapshot is None else args.snapshot,
    }
    execution = submit_command(ctx, parse_input(Run, request), is_update=True)
    store.add_run(
        ctx.db,
        execution.id,
        plan.changes,
        title=plan.title,
        container=args.container or None,
        image_id=plan.image_id,
    )
    return store.get_run(ctx.db, ctx.actor, execution.id)


@query("updates.get_run")
def get_run(ctx: Context, args: ById) -> UpdateRun:
    """Read how far an update is, and its outcome. An agent sees its own."""
    return waiting.as_seen(ctx, store.get_run(ctx.db, ctx.actor, args.id))


def _plan_packages(ctx: Context, machine_id: UUID) -> _Plan:
    updates = facts.load(ctx.db, machine_id, PackageUpdates).get("updates")
    if not (updates and updates.changes):
        raise Conflict("The last look found no package updates on this machine.", code="no_update")
    if (revision := commands.package_revision(updates)) is None:
        raise Conflict(
            f"Void applies only apt's updates. Run {updates.manager} as a command.", code="unsupported"
        )
    target = targets.get_target(ctx.db, machine_id)
    groups = {
        "It removes": [it.name for it in updates.changes if not it.available],
        "It adds": [it.name for it in updates.changes if not it.installed],
        "It upgrades": [
            f"{it.name} to {it.available}" for it in updates.changes if it.installed and it.available
        ],
    }
    return _Plan(
        title=f"Update {format_count(updates.count, 'package')}",
        details=" ".join(f"{verb} {', '.join(names)}." for verb, names in groups.items() if names),
        command=commands.package_command(revision, is_root=target.user == "root" or bool(target.hops)),
        revision=revision,
        changes=updates.changes,
    )


def _plan_image(ctx: Context, machine_id: UUID, name: str) -> _Plan:
    container = facts.load(ctx.db, machine_id, Container, [name]).get(name)
    if container is None or container.state != "running":
        raise NotFound(f"The last look found no running container {name} on this machine.")
    lookup = images.load_lookups(ctx.db, [container.image]).get((container.image, container.image_id))
    if not (lookup and lookup.has_newer_build):
        raise Conflict(f"Void knows of no newer build of {container.image}.", code="no_update")
    if (digest := commands.image_revision(container, lookup)) is None:
        raise Conflict(f"Compose did not create {name}, so Void cannot create it anew.", code="unsupported")
    return _Plan(
        title=f"Update the container {name}",
        details=f"It is created anew from a newer build of {container.image}.",
        command=commands.image_command(container, digest),
        revision=digest,
        image_id=container.image_id,
    )
