"""Runs queued commands, each at most once."""

import time
from contextlib import suppress
from dataclasses import dataclass

import functions_framework
from cloudevents.http.event import CloudEvent

from functions.execution.execute import remote
from functions.execution.models.executions import Execution
from functions.execution.models.jobs import ExecutionJob
from functions.execution.models.values import Status
from functions.execution.operations import lifecycle
from functions.execution.snapshots.remote import NoSnapshot, take_snapshot
from shared import jobs
from shared.adapters.ssh import CommandResult, NotConnected
from shared.domain.masking import StreamMasker, mask_secrets
from shared.domain.rights import SYSTEM
from shared.errors import Unavailable
from shared.jobs import Job
from shared.operation import open_context

_RECORD_TRIES = 8


@dataclass(frozen=True)
class _Outcome:
    status: Status
    exit_code: int | None = None
    error: str | None = None


@functions_framework.cloud_event
def run_commands(event: CloudEvent) -> None:
    jobs.handle_each(event, ExecutionJob, _run_queued_command)


def _run_queued_command(job: Job[ExecutionJob]) -> None:
    # Secret stores can be slow, so they are read first: nothing comes between the last check and the command.
    masker = StreamMasker(remote.known_secrets())
    with open_context(SYSTEM, "executions.start") as ctx:
        # A worker that lost its lease while paused would mistake its successor's `running` for a crash.
        started = (
            lifecycle.start_execution(ctx, job.payload.id) if jobs.lock_if_still_leased(ctx.db, job) else None
        )
    if started is None:
        return
    execution, target = started
    transcript = remote.OutputBuffer(execution, masker)
    try:
        take_snapshot(execution.snapshot_id)
        outcome = _outcome_from_result(execution, remote.run_over_ssh(execution, target, transcript))
    except (NotConnected, NoSnapshot) as error:
        outcome = _Outcome("failed", error=f"It was not run. {mask_secrets(error.message)}")
    # Nobody else will ever know this outcome, so it is worth waiting for the database.
    for _ in range(_RECORD_TRIES):
        with suppress(Unavailable):
            _record_outcome(job, transcript, outcome)
            return
        time.sleep(1)
    _record_outcome(job, transcript, outcome)


def _outcome_from_result(execution: Execution, result: CommandResult) -> _Outcome:
    if result.ending == "exited":
        return _Outcome("succeeded" if result.exit_code == 0 else "failed", result.exit_code)
    errors = {
        "timed_out": f"It was stopped after {execution.timeout_s:g} s.",
        "cancelled": "It was stopped on request.",
        "interrupted": f"The connection was lost, or a stop could not be confirmed. {lifecycle.UNKNOWN_OUTCOME}",
    }
    return _Outcome(result.ending, error=errors[result.ending])


def _record_outcome(job: Job[ExecutionJob], transcript: remote.OutputBuffer, outcome: _Outcome) -> None:
    with jobs.finish_transaction(job, "executions.finish") as (ctx, won):
        transcript.save(ctx.db)
        if won:
            lifecycle.finish_execution(
                ctx, job.payload.id, outcome.status, exit_code=outcome.exit_code, error=outcome.error
            )
