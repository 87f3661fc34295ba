"""Waits for the workers, so that a front door answers a read or an edit in one call."""

from collections.abc import Mapping
from typing import Any

from functions.edits.models import FileContent, FileEdit
from functions.edits.operations import edits, reads
from functions.edits.rules.masked_text import revision_of
from functions.execution import polling
from functions.execution.models.executions import ExecutionDetail
from functions.execution.models.values import LONGEST_WAIT_S
from functions.execution.operations import executions
from shared.domain.rights import Actor
from shared.errors import Forbidden, Invalid, NotFound, Permanent, VoidError
from shared.operation import Operation, run_without_draft

_ERRORS: dict[str, type[VoidError]] = {"no_file": NotFound, "key_file": Forbidden}
READ_EXIT_CODES = {"unreadable": 1, "no_file": 2, "key_file": 3}
"""How a read's execution records why it failed."""


def read_file(actor: Actor, raw: Mapping[str, Any]) -> FileContent:
    """Read a file. There is no content yet if the gate asks the owner."""
    request = run_without_draft(reads.request_file, actor, **raw)
    wait = {"id": request.id, "wait": LONGEST_WAIT_S}
    read = polling.poll_until(_has_ended_or_waits, executions.get_execution, actor, wait)
    if read.status == "denied":
        raise Forbidden(read.error or "", code="denied")
    if read.status == "succeeded":
        found = {"content": read.output, "revision": revision_of(read.output)}
        return request.model_copy(update={"status": read.status, **found})
    if not read.finished:
        return request.model_copy(update={"status": read.status, "approval_id": read.approval_id})
    if code := next((name for name, number in READ_EXIT_CODES.items() if number == read.exit_code), None):
        raise _ERRORS.get(code, Invalid)(read.error or "", code=code)
    raise Permanent(read.error or "", code="not_connected")


def submit_edit(operation: Operation[Any, FileEdit], actor: Actor, raw: Mapping[str, Any]) -> FileEdit:
    """Run `create_edit` or `undo_edit`, and wait for the diff."""
    return wait_for_diff(actor, run_without_draft(operation, actor, **raw))


def wait_for_diff(actor: Actor, edit: FileEdit) -> FileEdit:
    """Wait until the files are read and the gate has decided. Raises an error if the edit does not fit them."""
    wait = {"id": edit.id, "wait": LONGEST_WAIT_S}
    edit = polling.poll_until(lambda found: found.step != "prepare", edits.get_edit, actor, wait)
    if code := edit.error_code:
        raise _ERRORS.get(code, Invalid)(edit.error or "", code=code, id=str(edit.id))
    return edit


def _has_ended_or_waits(read: ExecutionDetail) -> bool:
    return read.finished or read.held or read.status == "awaiting_approval"
