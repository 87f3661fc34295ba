"""Runs one read on many targets. Each target gets its own execution, and so passes the gate by itself."""

from collections import defaultdict
from contextlib import suppress
from uuid import UUID, uuid4

from functions.execution import output
from functions.execution.models.executions import Batch, BatchResult, Execution, Run, RunBatch
from functions.execution.models.requests import ByIdWithWait
from functions.execution.operations import executions
from functions.execution.policy import classify
from functions.execution.store import executions as store
from functions.execution.store import output as output_store
from functions.inventory.models import ListResources, Resource
from functions.inventory.operations import resources
from shared.context import Context
from shared.domain.models import ById
from shared.errors import Conflict, Invalid, NotFound
from shared.operation import command, query
from shared.store import targets

_MAX_TARGETS = 50
_MAX_APPROVALS = 5
_OUTPUT_LENGTH = 16_000


@command("batches.run", gated=True, runs_reads=True)
def run_batch(ctx: Context, args: RunBatch) -> Batch:
    """Run one read on every resource with a tag or of a type, at most 50."""
    if (found := classify(args.command)).risk != "read_only":
        raise Invalid(f"command: only a read can run on many targets. {found.reasons[0]}")
    batch_id, waiting = uuid4(), []
    for resource in _chosen_resources(ctx, args):
        if _submit_to_target(ctx, args, resource, batch_id).status == "awaiting_approval":
            waiting.append(resource.slug)
        if len(waiting) > _MAX_APPROVALS:
            raise Invalid(
                f"Nothing has run, because more than {_MAX_APPROVALS} targets would each need approval: "
                f"{', '.join(waiting)}. Choose fewer. A preflight says why one asks.",
                code="too_many_approvals",
            )
    return get_batch(ctx, ByIdWithWait(id=batch_id))


@query("batches.get")
def get_batch(ctx: Context, args: ByIdWithWait) -> Batch:
    """Read the results of a read on many targets. Targets with equal results are listed together."""
    if not (members := store.list_batch(ctx.db, ctx.actor, args.id)):
        raise NotFound(f"There is no batch {args.id}.")
    groups: dict[tuple[object, ...], list[Execution]] = defaultdict(list)
    texts = {it.id: output_store.read_text(ctx.db, it)[0] if it.finished else "" for it in members}
    for it in members:
        groups[it.status, it.held, it.exit_code, it.error, texts[it.id]].append(it)
    results = [_shared_result(group, texts[group[0].id]) for group in groups.values()]
    return Batch(
        id=args.id,
        command=members[0].command,
        purpose=members[0].purpose,
        finished=all(it.finished for it in members),
        results=sorted(results, key=lambda result: -len(result.targets)),
    )


@command("batches.cancel", gated=True, runs_reads=True)
def cancel_batch(ctx: Context, args: ById) -> Batch:
    """Withdraw or stop a read on all the targets where it has not ended."""
    for member in store.list_batch(ctx.db, ctx.actor, args.id):
        with suppress(Conflict):  # It has ended already.
            executions.cancel_execution(ctx, ById(id=member.id))
    return get_batch(ctx, ByIdWithWait(id=args.id))


def _chosen_resources(ctx: Context, args: RunBatch) -> list[Resource]:
    choice = args.model_dump(include={"tag", "type", "space"}, exclude_none=True)
    found = resources.list_resources(ctx, ListResources(**choice, retired=False, limit=_MAX_TARGETS))
    described = " and ".join(f"the {name} `{value}`" for name, value in choice.items())
    if not found.total:
        raise NotFound(f"No resource has {described}.")
    if found.total > _MAX_TARGETS:
        raise Invalid(f"{found.total} resources have {described}. A read can run on at most {_MAX_TARGETS}.")
    return found.items


def _submit_to_target(ctx: Context, args: RunBatch, resource: Resource, batch_id: UUID) -> Execution:
    """Submit the read for one target. One that cannot be reached fails alone, and shows in the results."""
    request = args.model_dump(include={"command", "purpose", "timeout_s"})
    try:
        targets.get_target(ctx.db, resource.id)
    except Invalid as error:
        unsent = Execution(
            **ctx.new_entity_fields() | request,
            resource_id=resource.id,
            target=resource.slug,
            space_id=resource.space_id,
            runs_as="",
            agent_id=ctx.actor.id,
            requested_by=ctx.actor.name,
            risk="read_only",
            batch_id=batch_id,
            status="failed",
            error=error.message,
            finished_at=ctx.now,
        )
        return executions.save_execution(ctx, None, unsent)
    return executions.submit_command(ctx, Run(target=str(resource.id), **request), batch_id)


def _shared_result(group: list[Execution], text: str) -> BatchResult:
    return BatchResult(
        **group[0].model_dump(include={"status", "held", "exit_code", "error"}),
        targets=[it.target for it in group],
        execution_ids=[it.id for it in group],
        output=output.shorten_middle(text, _OUTPUT_LENGTH),
    )
