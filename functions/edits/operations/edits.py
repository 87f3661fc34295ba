"""Operations that request an edit and read its progress. The workers' side is in `submission` and `lifecycle`."""

from typing import Any

from functions.edits import store
from functions.edits.models import (
    CreateEdit,
    EditedFile,
    EditOptions,
    EditPlan,
    FileEdit,
    ListEdits,
    PlannedFile,
    UndoEdit,
)
from functions.edits.operations import gate, saving
from functions.edits.rules.key_files import refuse_key_path
from functions.execution.models.jobs import EditJob
from functions.execution.models.requests import ByIdWithWait
from functions.execution.operations import approval_requests, edit_jobs, evaluation, executions
from functions.execution.snapshots.planning import plan_snapshot
from functions.execution.store import policy, requests
from shared import queue
from shared.context import Context
from shared.domain.models import ById, Listing
from shared.errors import Conflict
from shared.operation import command, query


@command("file_edits.create", gated=True)
def create_edit(ctx: Context, args: CreateEdit) -> FileEdit:
    """Change files under one approval. Void makes the diff, validates, reloads, and puts them back if that fails."""
    paths = [change.path for change in args.changes if change.path]
    for path in paths:
        refuse_key_path(path)
    for text in filter(None, args.given_commands().values()):
        executions.refuse_masked_command(text)
    plan = EditPlan(changes=args.changes, given_commands=args.given_commands())
    return _request_edit(ctx, args.target, paths, plan, args)


@command("file_edits.undo", gated=True)
def undo_edit(ctx: Context, args: UndoEdit) -> FileEdit:
    """Ask for the edit that takes this one back. It ends as a conflict if a file has changed since."""
    edit = store.get(ctx.db, ctx.actor, args.id)
    if edit.status not in ("applied", "interrupted"):
        raise Conflict(
            f"Only an applied edit can be undone, and this is `{edit.status}`.", code="not_undoable"
        )
    if (done := store.get_plan(ctx.db, edit.id)) is None:
        raise Conflict("The old files were lost in a restore without the recovery key.", code="not_undoable")
    plan = EditPlan(
        files=[PlannedFile(before=file.after, after=file.before) for file in done.files],
        given_commands=done.given_commands | args.given_commands(),
    )
    args = args.model_copy(update={"purpose": args.purpose or f"Undo the edit of {edit.file_names}."})
    return _request_edit(
        ctx, str(edit.resource_id), [it.path for it in edit.files], plan, args, undo_of=edit.id
    )


@query("file_edits.list")
def list_edits(ctx: Context, args: ListEdits) -> Listing[FileEdit]:
    """List edits, newest first. An agent sees its own."""
    return store.listing(ctx.db, ctx.actor, args)


@query("file_edits.get")
def get_edit(ctx: Context, args: ByIdWithWait) -> FileEdit:
    """Read an edit, with its diff and what Void saw."""
    return store.get(ctx.db, ctx.actor, args.id)


@command("file_edits.cancel", gated=True)
def cancel_edit(ctx: Context, args: ById) -> FileEdit:
    """Withdraw an edit that has not begun, or have a running one put back."""
    before = store.lock(ctx.db, store.get(ctx.db, ctx.actor, args.id).id)
    assert before is not None
    if before.approval_id:
        requests.lock_row(ctx.db, "approvals", before.approval_id)
    if (seen := store.get(ctx.db, ctx.actor, args.id)).finished:
        raise Conflict(f"This edit has already ended: it is `{seen.status}`.", code="finished")
    if before.status == "running":
        saving.save_edit(ctx, before, before.with_changes(cancel_requested=True), "cancel")
    else:
        approval_requests.withdraw_approval(ctx, before.approval_id)
        saving.end_edit(ctx, before, "cancelled", f"Cancelled by {ctx.actor.name} before it ran.")
    return store.get(ctx.db, ctx.actor, args.id)


def _request_edit(
    ctx: Context, handle: str, paths: list[str], plan: EditPlan, args: EditOptions, **fields: Any
) -> FileEdit:
    """Store an edit, and have a worker read its files. One that the gate denies never reaches the host."""
    resource, target = evaluation.resolve_target(ctx, handle)
    approval_requests.check_pending_limit(ctx)
    fields |= evaluation.new_request_fields(ctx, resource, target, args.purpose) | plan.given_commands
    edit = FileEdit(
        **fields,
        **args.model_dump(include={"timeout_s", "grace_s", "confirm_s"}),
        status="queued",
        step="prepare",
        files=[EditedFile(path=path, real_path=path) for path in paths],
    )
    edit = edit.with_changes(snapshot_id=plan_snapshot(ctx, edit, args.snapshot))
    judged = gate.evaluate_edit(ctx, policy.get_with_shared_lock(ctx.db), edit)
    edit = saving.save_edit(ctx, None, edit.with_changes(risk=judged.risk), "request")
    if judged.verdict == "deny":
        return saving.end_edit(ctx, edit, "denied", judged.reasons[0], reasons=judged.reasons)
    store.put_plan(ctx.db, edit.id, plan)
    queue.send(ctx.db, edit_jobs.READS, EditJob(id=edit.id, kind="edit"), on_dead=edit_jobs.EDITS)
    return edit
