"""Grants, which let one agent do more on one resource for a while. The gate says what they cover."""

from datetime import timedelta

from functions.execution.models.approvals import Approval, GrantTerms, ListGrants, TemporaryGrant
from functions.execution.operations import executions
from functions.execution.store import executions as execution_store
from functions.execution.store import grants as store
from functions.execution.store import policy
from functions.inventory.models import ByResource
from functions.inventory.operations import resources
from shared import audit
from shared.context import Context
from shared.domain.models import ById, Listing
from shared.errors import Conflict, Invalid
from shared.operation import command, query


@query("grants.list")
def list_grants(ctx: Context, args: ListGrants) -> Listing[TemporaryGrant]:
    """List grants: the active ones, then the others, each newest first. An agent sees its own."""
    return store.listing(ctx.db, ctx.actor, args)


@command("grants.end", owner_only=True)
def end_grant(ctx: Context, args: ById) -> TemporaryGrant:
    """End a grant now, and cancel the commands that are queued under it. Running commands continue."""
    policy.lock(ctx.db)
    before = store.get(ctx.db, ctx.actor, args.id)
    if before.status != "active":
        raise Conflict(f"This grant has already {before.status}.", code="already_ended")
    for queued in execution_store.lock_queued_under_grant(ctx.db, before.id):
        executions.end_execution(ctx, queued, "cancelled", error="The owner ended its grant before it ran.")
    return close_grant(ctx, before)


def create_grant(ctx: Context, approval: Approval, terms: GrantTerms) -> TemporaryGrant:
    """Give the approval's agent a grant on its target, in place of any that it has there.

    The caller holds the policy's lock.
    """
    if approval.agent_id is None:
        raise Invalid("grant: only an agent can be given one, and you asked for this yourself.")
    if resources.get_resource(ctx, ByResource(id=str(approval.resource_id))).protected:
        raise Invalid(f"grant: {approval.target} is protected, so everything on it needs its own approval.")
    if earlier := store.find_active(ctx.db, approval.agent_id, approval.resource_id):
        close_grant(ctx, earlier)
    grant = TemporaryGrant(
        **ctx.new_entity_fields() | approval.shared_fields(),
        agent_name=approval.requested_by,
        approval_id=approval.id,
        up_to=terms.up_to,
        expires_at=ctx.now + timedelta(minutes=terms.minutes),
    )
    store.put(ctx.db, grant)
    audit.record(ctx, None, grant, "grant")
    return grant


def close_grant(ctx: Context, before: TemporaryGrant) -> TemporaryGrant:
    after = before.with_changes(status="ended", ended_at=ctx.now, updated_at=ctx.now)
    store.put(ctx.db, after)
    audit.record(ctx, before, after, "end")
    return after
