"""Reads one file, and stores its masked text as an execution's output."""

from typing import Any
from uuid import UUID

from functions.edits.host import files
from functions.edits.host.connection import connect
from functions.edits.models import FileState
from functions.edits.rules.key_files import refuse_key_file
from functions.edits.rules.planning import shown_content
from functions.edits.waiting import READ_EXIT_CODES
from functions.edits.workers.masking import load_masker
from functions.execution import output
from functions.execution.execute.remote import known_secrets
from functions.execution.models.executions import Execution
from functions.execution.operations import evaluation, lifecycle
from functions.execution.policy.file_reads import classify_file_read
from functions.execution.store import output as output_store
from functions.execution.store import policy
from functions.recorder.masking import Masker
from shared import jobs
from shared.domain.masking import mask_secrets
from shared.domain.rights import SYSTEM
from shared.domain.targets import SshTarget
from shared.errors import Invalid, NotFound, Unavailable, VoidError
from shared.operation import open_context


def read_for_execution(job: jobs.Job[Any], execution_id: UUID) -> None:
    secrets = known_secrets()
    with open_context(SYSTEM, "executions.start") as ctx:
        is_ours = jobs.lock_if_still_leased(ctx.db, job)
        if not (started := is_ours and lifecycle.start_execution(ctx, execution_id)):
            return
        masker = load_masker(ctx.db, started[0].resource_id, secrets)
    text, error = "", None
    try:
        text = _read_masked(*started, masker)
    except Unavailable:
        raise
    except VoidError as refusal:
        error = refusal
    with jobs.finish_transaction(job, "executions.finish") as (ctx, won):
        if won and error:
            code, message = READ_EXIT_CODES.get(error.code), mask_secrets(error.message)
            lifecycle.finish_execution(ctx, execution_id, "failed", exit_code=code, error=message)
        elif won:
            output_store.write_chunk(ctx.db, execution_id, output.OutputChunk(0, text))
            lifecycle.finish_execution(ctx, execution_id, "succeeded", exit_code=0)


def _read_masked(execution: Execution, target: SshTarget, masker: Masker) -> str:
    assert execution.file_path
    with connect(target) as host:
        (file,), _ = files.read_files(host, [execution.file_path])
    if file.data is None:
        raise NotFound(f"There is no file {file.path} on {execution.target}.", code="no_file")
    refuse_key_file(file)
    if file.real_path != file.path:
        _refuse_stricter_path(execution, file)
    if len(text := shown_content(file.data, masker)) > output.HEAD + output.TAIL:
        raise Invalid(f"{file.path} is too large to show.", code="unreadable")
    return text


def _refuse_stricter_path(execution: Execution, file: FileState) -> None:
    """Refuse a link to a file that the gate would not have let this request read."""
    with open_context(SYSTEM, "executions.start") as ctx:
        requester, _ = evaluation.revalidate_request(ctx, execution)
        rules = policy.get_with_shared_lock(ctx.db)
        asked, real = (
            evaluation.evaluate_command(requester, rules, execution.resource_id, classify_file_read(path))
            for path in (file.path, file.real_path)
        )
    if real.verdict != "run" and not set(real.reasons) <= set(asked.reasons):
        raise Invalid(f"{file.path} leads to {file.real_path}. Ask for that path.", code="unreadable")
