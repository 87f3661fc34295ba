"""Records the start of an edit, just before a worker sends it, and how it ended."""

from typing import Any
from uuid import UUID

from functions.edits import store
from functions.edits.models import FileEdit, Status
from functions.edits.operations import gate, saving, submission
from functions.execution.models.jobs import EditJob
from functions.execution.models.policy import Policy
from functions.execution.operations import evaluation
from functions.execution.operations.edit_jobs import queue_edit
from functions.execution.operations.lifecycle import has_waited_too_long
from functions.execution.store import approvals
from functions.monitoring.operations import checks, notify
from functions.recorder.operations.looks import queue_looks
from functions.recorder.store import machines
from shared.context import Context
from shared.errors import Conflict

_BUSY_WAIT_S = 1
_MOST_DEATHS = 3
_DEATH_WAIT_S = 5
_UNKNOWN_OUTCOME = "Each file is whole, and is the old one or the new one. Read them to see which."
_TITLES = {
    "rolled_back": "Rolled back",
    "failed": "Failed",
    "interrupted": "Interrupted",
    "conflict": "Not applied",
}


def start_edit(ctx: Context, policy: Policy, job: EditJob) -> FileEdit | None:
    """Return the edit if it is running, or may run now. Only then may the caller go to its host."""
    edit = store.lock(ctx.db, job.id)
    if edit is None or edit.finished:
        return None
    if edit.status == "running" and edit.step is None:
        requeue_edit(ctx, edit)
        return None
    if edit.status == "awaiting_approval":
        edit = _record_decision(ctx, edit)
    if edit.status != "queued":
        return edit if edit.status == "running" else None
    if policy.paused:
        saving.save_edit(ctx, edit, edit.with_changes(held=True), "held")
    elif edit.queued_at and has_waited_too_long(ctx.now - edit.queued_at, policy):
        saving.end_edit(ctx, edit, "cancelled", "It waited too long to be started. Ask for it again.")
    elif store.must_wait_for_turn(ctx.db, edit):
        # One at a time, so that a check that fails points to one edit. In order, since one may need another.
        queue_edit(ctx, job, _BUSY_WAIT_S)
    else:
        return _start_if_still_allowed(ctx, policy, edit)
    return None


def requeue_edit(ctx: Context, edit: FileEdit) -> None:
    """Begin again, with the gate, an edit that was cut off before it reached its host."""
    if edit.cancel_requested:
        saving.end_edit(ctx, edit, "cancelled", "It was cancelled before it was written.")
    else:
        saving.save_edit(ctx, edit, edit.with_changes(status="queued", step=None))
        queue_edit(ctx, EditJob(id=edit.id, kind="edit"))


def finish_edit(ctx: Context, before: FileEdit, status: Status, error: str | None, **fields: Any) -> None:
    """End a running edit, and tell the owner if it was not applied."""
    edit = saving.end_edit(ctx, before, status, error, **fields)
    if status == "applied" and edit.undo_of and (undone := store.lock(ctx.db, edit.undo_of)):
        saving.save_edit(ctx, undone, undone.with_changes(status="undone"))
    if status in _TITLES:
        title = f"{_TITLES[status]}: the edit of {edit.file_names} on {edit.target}"
        notify.queue_announcement(ctx, title, error or "", "warning", f"/file-edits/{edit.id}")
    if status == "rolled_back":
        for resource_id in edit.watched:
            checks.make_checks_due(ctx, resource_id)
    machine_id = machines.get_machine_id(ctx.db, edit.resource_id)
    if status == "applied" and machine_id and machines.get(ctx.db, machine_id).looked_at:
        queue_looks(ctx, [machine_id])


def interrupt_edit(ctx: Context, edit: FileEdit, cause: str) -> None:
    finish_edit(ctx, edit, "interrupted", f"{cause} {_UNKNOWN_OUTCOME}")


def handle_dead_job(ctx: Context, job: EditJob, cause: str) -> None:
    """Go on with an edit whose job has died, since its host knows what happened. Give up if that keeps dying."""
    if (edit := store.lock(ctx.db, job.id)) is None or edit.finished:
        return
    if edit.step != "prepare" and job.deaths < _MOST_DEATHS:
        queue_edit(ctx, job.model_copy(update={"deaths": job.deaths + 1}), _DEATH_WAIT_S)
    elif edit.status == "running":
        interrupt_edit(ctx, edit, f"Void lost track of it: {cause}")
    else:
        saving.end_edit(ctx, edit, "failed", f"It could not be started: {cause}")


def interrupt_unfinished(ctx: Context) -> int:
    """End the edits that a restored backup shows as unfinished, and return how many there were."""
    cause = "Void was restored from a backup that was taken before this ended."
    edits = [edit for id_ in store.list_unfinished_ids(ctx.db) if (edit := store.lock(ctx.db, id_))]
    for edit in edits:
        saving.end_edit(ctx, edit, "interrupted", f"{cause} {_UNKNOWN_OUTCOME}")
    return len(edits)


def _record_decision(ctx: Context, edit: FileEdit) -> FileEdit:
    approval = approvals.find(ctx.db, edit.approval_id)
    if approval and approval.status == "approved":
        return saving.save_edit(ctx, edit, edit.with_changes(status="queued", queued_at=approval.decided_at))
    if approval and approval.status == "rejected":
        return saving.end_edit(ctx, edit, "denied", f"The owner rejected it. {approval.note or ''}".strip())
    return edit


def _start_if_still_allowed(ctx: Context, policy: Policy, edit: FileEdit) -> FileEdit | None:
    try:
        requester, _ = evaluation.revalidate_request(ctx, edit)
    except Conflict as stale:
        saving.end_edit(ctx, edit, "denied", stale.message)
        return None
    judged = gate.evaluate_edit(requester, policy, edit)
    if judged.verdict == "deny":
        saving.end_edit(ctx, edit, "denied", judged.reasons[0], reasons=judged.reasons)
        return None
    if judged.verdict == "ask" and not edit.approval_id:
        submission.request_approval(requester, edit, edit, judged)
        return None
    running = edit.with_changes(
        status="running",
        held=False,
        started_at=ctx.now,
        grant_id=None if edit.approval_id else judged.grant_id,
        restart_command=gate.allowed_restart(requester, policy, edit, judged),
        watched=_watched_ids(ctx, edit, judged.touches),
    )
    return saving.save_edit(ctx, edit, running)


def _watched_ids(ctx: Context, edit: FileEdit, touches: list[UUID]) -> list[UUID]:
    """Return all that the edit could take down, also what its requester cannot see."""
    return [
        edit.resource_id,
        *(it.id for it in evaluation.visible_blast_radius(ctx, edit.resource_id, touches)),
    ]
