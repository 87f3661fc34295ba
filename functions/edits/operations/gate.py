"""Gets the gate's verdicts on an edit. `ctx` is always the requester's."""

from dataclasses import replace
from datetime import timedelta
from typing import Literal

from functions.edits import store
from functions.edits.models import FileEdit
from functions.edits.rules.classification import classify_edit
from functions.execution.models.policy import Policy
from functions.execution.operations import evaluation
from functions.execution.operations.evaluation import Evaluation
from functions.execution.policy import classify
from functions.execution.policy.file_reads import classify_file_read
from functions.execution.snapshots.planning import with_snapshot_verdict
from functions.recorder import recorded_state
from shared.context import Context

VisiblePart = Literal["all", "changed_lines", "nothing"]

_READ_COUNTS_FOR = timedelta(days=1)


def evaluate_edit(ctx: Context, policy: Policy, edit: FileEdit, *, restart_loop: bool = False) -> Evaluation:
    found = classify_edit(edit)
    judged = evaluation.evaluate_command(ctx, policy, edit.resource_id, found, restart_loop=restart_loop)
    return with_snapshot_verdict(ctx, policy, judged, edit.snapshot_id)


def allowed_restart(ctx: Context, policy: Policy, edit: FileEdit, judged: Evaluation) -> str | None:
    """Return the edit's fallback restart, unless the gate is stricter with it than with the edit."""
    if not edit.restart_command:
        return None
    verdict = evaluation.evaluate_command(
        ctx, policy, edit.resource_id, classify(edit.restart_command)
    ).verdict
    is_approved = bool(edit.approval_id) or judged.verdict == "ask"
    return edit.restart_command if verdict == "run" or (verdict == "ask" and is_approved) else None


def visible_part(ctx: Context, policy: Policy, edit: FileEdit) -> VisiblePart:
    """Return how much of the diff the requester sees before approval. An edit must not be a way to read a file."""
    if _may_read_files(ctx, policy, edit):
        return "all"
    inspector = replace(ctx.actor, capabilities=ctx.actor.capabilities | {"inspect"})
    is_plain_read = _may_read_files(ctx.acting_as(inspector, ctx.operation), policy, edit)
    return "changed_lines" if is_plain_read else "nothing"


def _may_read_files(ctx: Context, policy: Policy, edit: FileEdit) -> bool:
    if not ctx.actor.is_agent:
        return True
    machine_id = recorded_state.get_machine_id(ctx.db, edit.resource_id)
    seen = set(store.list_paths_read(ctx.db, edit, ctx.now - _READ_COUNTS_FOR))
    if machine_id and "read" in ctx.actor.capabilities:
        seen |= recorded_state.file_texts(ctx.db, machine_id, [it.real_path for it in edit.files]).keys()
    return all(
        evaluation.evaluate_command(ctx, policy, edit.resource_id, classify_file_read(path)).verdict == "run"
        for file in edit.files
        if not seen & {file.path, file.real_path}
        for path in {file.path, file.real_path}
    )
