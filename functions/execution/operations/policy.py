from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from functions.execution.models.jobs import EditJob
from functions.execution.models.policy import Classify, CommandClassification, Policy, SetMode, SetPolicy
from functions.execution.operations import edit_jobs, executions
from functions.execution.policy import classify
from functions.execution.store import executions as execution_store
from functions.execution.store import gate_facts
from functions.execution.store import policy as store
from shared import audit
from shared.context import Context
from shared.domain.changes import Change
from shared.domain.models import Input
from shared.operation import command, query
from shared.store import resolve


@query("policy.classify")
def classify_command(ctx: Context, args: Classify) -> CommandClassification:
    """Say how risky a command is, and why, without a target."""
    return CommandClassification(**asdict(classify(args.command)))


@query("policy.get", owner_only=True)
def get_policy(ctx: Context, args: Input) -> Policy:
    """Read the modes, the owner's rules and the pause switch."""
    return store.get(ctx.db)


@command("policy.set", owner_only=True)
def set_policy(ctx: Context, args: SetPolicy) -> Policy:
    """Change the policy. Parts that are left out stay. Lifting the pause starts what it held."""
    with _audited_policy_change(ctx) as before:
        after = before.model_copy(update=args.provided_fields("mode", "rules", "paused", "approval_ttl_s"))
        store.put(ctx.db, after)
        if args.resources is not None:
            store.clear_modes(ctx.db)
            for handle, mode in args.resources.items():
                store.set_mode(ctx.db, resolve.resource_id(ctx.db, handle), mode)
    for held in [] if after.paused else execution_store.lock_held(ctx.db):
        executions.enqueue_execution(ctx, held, held)
    for edit_id in [] if after.paused else gate_facts.list_held_edit_ids(ctx.db):
        edit_jobs.queue_edit(ctx, EditJob(kind="edit", id=edit_id))
    return store.get(ctx.db)


@command("policy.set_mode", owner_only=True)
def set_mode(ctx: Context, args: SetMode) -> Policy:
    """Give one resource a mode of its own, or take it away."""
    with _audited_policy_change(ctx):
        store.set_mode(ctx.db, resolve.resource_id(ctx.db, args.resource), args.mode)
    return store.get(ctx.db)


@contextmanager
def _audited_policy_change(ctx: Context) -> Iterator[Policy]:
    policy_id = store.lock(ctx.db)
    before = store.get(ctx.db)
    yield before
    sides = before.model_dump(), store.get(ctx.db).model_dump()
    audit.record_change(ctx, Change("policy", policy_id, "Execution policy", None, *sides), "update")
