"""Passes an edit whose diff is made through the gate, and queues it or asks the owner."""

from uuid import uuid4

from functions.edits.models import FileEdit
from functions.edits.operations import gate, saving
from functions.execution.models.jobs import EditJob
from functions.execution.models.policy import Policy
from functions.execution.operations import approval_requests, evaluation
from functions.execution.operations.edit_jobs import queue_edit
from functions.execution.operations.evaluation import Evaluation
from functions.execution.snapshots.planning import snapshot_commands
from shared.context import Context
from shared.domain.targets import SshTarget

_RESTART_NOTE = "The last command runs only if a service stays down after the old files are put back."


def submit_to_gate(ctx: Context, policy: Policy, before: FileEdit, edit: FileEdit, target: SshTarget) -> None:
    """`ctx` is the requester's."""
    judged = gate.evaluate_edit(ctx, policy, edit, restart_loop=evaluation.is_in_restart_loop(ctx, target))
    restart = gate.allowed_restart(ctx, policy, edit, judged)
    edit = edit.with_changes(step=None, risk=judged.risk, reasons=judged.reasons, restart_command=restart)
    if judged.verdict == "deny":
        saving.end_edit(ctx, saving.save_edit(ctx, before, edit, "prepare"), "denied", judged.reasons[0])
    elif judged.verdict == "ask":
        request_approval(ctx, before, edit, judged)
    else:
        saving.save_edit(ctx, before, edit.with_changes(queued_at=ctx.now))
        queue_edit(ctx, EditJob(id=edit.id, kind="edit"))


def request_approval(ctx: Context, before: FileEdit, edit: FileEdit, judged: Evaluation) -> None:
    approval_id = uuid4()
    waiting = edit.with_changes(
        status="awaiting_approval", approval_id=approval_id, reasons=judged.reasons, queued_at=None
    )
    waiting = saving.save_edit(ctx, before, waiting)
    commands = [*snapshot_commands(ctx, edit.snapshot_id), edit.validate_command, edit.reload_command]
    approval_requests.open_approval(
        ctx,
        waiting,
        approval_id,
        edit_id=edit.id,
        title=f"{'Undo the edit of' if edit.undo_of else 'Edit'} {edit.file_names} on {edit.target}",
        diff=edit.diff,
        commands=[text for text in (*commands, edit.restart_command) if text],
        risk=judged.risk,
        reasons=[*judged.reasons, *([_RESTART_NOTE] if edit.restart_command else [])],
        touches=judged.touches,
    )
