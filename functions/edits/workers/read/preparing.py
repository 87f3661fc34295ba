"""Makes an edit's diff from the real files, proposes its commands, and hands it to the gate."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from functions.edits import store
from functions.edits.host import files
from functions.edits.host.connection import connect
from functions.edits.models import EditedFile, EditPlan, FileEdit, FileState
from functions.edits.operations import gate, saving, submission
from functions.edits.rules import planning, programs
from functions.edits.rules.key_files import refuse_key_file
from functions.edits.rules.planning import Proposal
from functions.edits.rules.text import decode_file
from functions.edits.workers.masking import load_masker
from functions.edits.workers.read import recorded
from functions.execution.execute.remote import known_secrets
from functions.execution.operations import evaluation
from functions.execution.store import policy
from functions.recorder.masking import Masker
from shared import jobs
from shared.context import Context
from shared.domain.masking import mask_secrets
from shared.domain.rights import SYSTEM
from shared.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable, VoidError
from shared.operation import open_context

_OPERATION = "file_edits.prepare"
_KERNEL_FILES = ("/proc/", "/sys/")
_NO_DETAILS = (
    "The edit does not fit the file: each `old` must occur exactly once, and secrets must stay masked. "
    "Void says no more, because you may not read this file without approval. Read it first."
)


@dataclass(frozen=True)
class _Prepared:
    edit_fields: dict[str, Any]
    plan: EditPlan


def prepare_edit(job: jobs.Job[Any], edit_id: UUID) -> None:
    result: _Prepared | VoidError | None
    try:
        result = _prepare(edit_id)
    except Unavailable:
        raise
    except VoidError as error:
        result = error
    with jobs.finish_transaction(job, _OPERATION) as (ctx, won):
        rules = policy.get_with_shared_lock(ctx.db)
        if not (won and result and (edit := store.lock(ctx.db, edit_id)) and edit.step == "prepare"):
            return
        try:
            if isinstance(result, VoidError):
                raise result
            requester, target = evaluation.revalidate_request(ctx, edit)
        except VoidError as error:
            _end_unprepared(ctx, edit, error)
        else:
            store.put_plan(ctx.db, edit_id, result.plan)
            submission.submit_to_gate(requester, rules, edit, edit.with_changes(**result.edit_fields), target)


def _prepare(edit_id: UUID) -> _Prepared | None:
    secrets = known_secrets()
    with open_context(SYSTEM, _OPERATION) as ctx:
        edit, plan = store.lock(ctx.db, edit_id), store.get_plan(ctx.db, edit_id)
        if not (edit and plan and edit.step == "prepare"):
            return None
        _, target = evaluation.revalidate_request(ctx, edit)
        masker, users = load_masker(ctx.db, edit.resource_id, secrets), recorded.units_by_file(ctx.db, edit)
        compose_calls = recorded.compose_calls_by_file(ctx.db, edit)
        earlier = {
            it.path: recorded.load_version(ctx.db, edit, it.path, it.version)
            for it in plan.changes
            if it.path and it.version
        }
    paths = [file.path for file in edit.files]
    with connect(target) as host:
        found, facts = files.read_files(host, paths, *programs.programs_and_units(paths, users))
    visible = _check_real_files(edit, found)
    masker.learn(decode_file(file.data).text for file in found if file.data)
    if plan.files:
        proposals = [
            _propose_undo(file, it.before, it.after, masker)
            for file, it in zip(found, plan.files, strict=True)
        ]
    else:
        proposals = list(_propose_changes(edit, plan, found, earlier, masker, may_read=visible == "all"))
    edited = [_edited_file(it) for it in proposals]
    usual = programs.propose_commands(edited, facts, users, compose_calls)
    commands = usual | plan.given_commands
    units = programs.restarted_units(commands["reload_command"]) if facts.is_root else []
    has_secrets = any(it.pointers for it in proposals) or any(
        masker.find(decode_file(side.data).text) for it in proposals for _, side in it.file if side.data
    )
    fields = {
        "files": edited,
        "diff": "".join(it.diff for it in proposals),
        "requester_diff": None if visible == "all" else "".join(_own_diff(it, visible) for it in proposals),
        "secret_uses": [use for it in proposals for use in it.secret_uses],
        "pointers": [pointer for it in proposals for pointer in it.pointers],
        "restart_command": programs.restart_command(units) if units else None,
        # A command of the requester's own could print a secret in a form that no masker knows.
        "output_is_private": has_secrets and any(commands[name] not in (None, usual[name]) for name in usual),
    }
    return _Prepared(
        fields | commands, EditPlan(files=[it.file for it in proposals], given_commands=plan.given_commands)
    )


def _check_real_files(edit: FileEdit, found: list[FileState]) -> gate.VisiblePart:
    """Refuse what the paths turn out to lead to. Return how much of the files the requester may see."""
    if len({file.real_path for file in found}) < len(found):
        raise Invalid("A file is in the edit twice.")
    for file in found:
        refuse_key_file(file)
        if file.real_path.startswith(_KERNEL_FILES):
            raise Invalid(
                f"{file.path} is one of the kernel's files, which cannot be put back. Use a command."
            )
    edit = edit.with_changes(files=[EditedFile(path=it.path, real_path=it.real_path) for it in found])
    with open_context(SYSTEM, _OPERATION) as ctx:
        requester, _ = evaluation.revalidate_request(ctx, edit)
        rules = policy.get_with_shared_lock(ctx.db)
        if (judged := gate.evaluate_edit(requester, rules, edit)).verdict == "deny":
            raise Conflict(judged.reasons[0], code="denied")
        return gate.visible_part(requester, rules, edit)


def _propose_changes(
    edit: FileEdit,
    plan: EditPlan,
    found: list[FileState],
    earlier: dict[str, FileState],
    masker: Masker,
    *,
    may_read: bool,
) -> Iterator[Proposal]:
    for file, change in zip(found, plan.changes, strict=True):
        with _errors_about(file, may_read=may_read or all(it.data is None for it in found)):
            if change.version:
                planning.require_revision(file, change, masker)
                yield planning.plan_restore(file, earlier[file.path], masker)
            elif change.delete:
                planning.require_revision(file, change, masker)
                yield planning.plan_delete(file, masker)
            else:
                yield planning.plan_change(file, change, masker, by_agent=bool(edit.agent_id))


def _propose_undo(file: FileState, expected: FileState, earlier: FileState, masker: Masker) -> Proposal:
    if (file.data, file.real_path) != (expected.data, expected.real_path):
        raise Conflict(f"{file.path} has changed since the edit. Restore a recorded version, or edit it.")
    return planning.plan_restore(file, earlier, masker)


@contextmanager
def _errors_about(file: FileState, *, may_read: bool) -> Iterator[None]:
    try:
        yield
    except VoidError as error:
        if isinstance(error, Invalid) and not may_read:
            raise Invalid(_NO_DETAILS, code="no_match") from None
        error.message = f"{file.path}: {error.message}"
        raise


def _own_diff(proposal: Proposal, visible: gate.VisiblePart) -> str:
    if visible == "changed_lines" or proposal.file.before.data is None:
        return proposal.own_diff
    return f"\\ Only the owner is shown the changes to {proposal.file.before.path}, until they are approved\n"


def _edited_file(proposal: Proposal) -> EditedFile:
    before, after = proposal.file.before, proposal.file.after
    file = EditedFile(path=before.path, real_path=before.real_path)
    if before.data is None or after.data is None:
        file.action = "create" if before.data is None else "delete"
    return file


def _end_unprepared(ctx: Context, edit: FileEdit, error: VoidError) -> None:
    message = mask_secrets(error.message)
    if isinstance(error, Conflict):
        saving.end_edit(ctx, edit, "conflict" if error.code == "conflict" else "denied", message)
    elif isinstance(error, Invalid | NotFound | Forbidden):
        saving.end_edit(ctx, edit, "failed", message, error_code=error.code)
    else:
        saving.end_edit(ctx, edit, "failed", f"Nothing was written. {message}")
