"""Lists the snapshots that Void has taken, and rolls back to one."""

from functions.execution.models.executions import ExecutionDetail, Run
from functions.execution.operations import executions
from functions.execution.snapshots import planning, store
from functions.execution.snapshots.models import ListSnapshots, Snapshot
from shared.context import Context
from shared.domain.models import ById, Listing
from shared.errors import Conflict
from shared.operation import command, query
from shared.store import targets

_ROLLBACK_TIMEOUT_S = 1800


@query("snapshots.list")
def list_snapshots(ctx: Context, args: ListSnapshots) -> Listing[Snapshot]:
    """List the snapshots that Void took before commands and edits, newest first. An agent sees its own."""
    return store.listing(ctx.db, ctx.actor, args)


@query("snapshots.get")
def get_snapshot(ctx: Context, args: ById) -> Snapshot:
    """Read a snapshot, with the time at which Void removes it."""
    return store.get(ctx.db, ctx.actor, args.id)


@command("snapshots.roll_back", gated=True)
def roll_back(ctx: Context, args: ById) -> ExecutionDetail:
    """Ask to roll back to a snapshot, which loses all that was written since. It always needs approval."""
    snapshot = store.get(ctx.db, ctx.actor, args.id)
    if snapshot.status not in ("taken", "taking"):
        raise Conflict(f"This snapshot does not exist on its host: it is `{snapshot.status}`.")
    host_id = planning.current_host_id(ctx, snapshot)
    request = Run(
        target=str(host_id),
        command=snapshot.rollback_command(targets.get_target(ctx.db, host_id).sudo_prefix),
        purpose=f"Roll {snapshot.target} back to the snapshot {snapshot.name}. All later changes are lost.",
        declared_risk="destructive",
        timeout_s=_ROLLBACK_TIMEOUT_S,
    )
    return executions.run_command(ctx, request)
