"""Carries out approved edits. A job that is delivered again goes on from what its host reports."""

from contextlib import suppress

import functions_framework
from cloudevents.http.event import CloudEvent
from pydantic import RootModel

from functions.edits.operations import lifecycle
from functions.edits.workers.apply.edit_run import EditRun
from functions.edits.workers.apply.progress import Progress, Superseded
from functions.execution.models.jobs import EditJob
from shared import jobs
from shared.jobs import FailedJob, Job


class _Payload(RootModel[EditJob | FailedJob]):
    pass


@functions_framework.cloud_event
def apply_edits(event: CloudEvent) -> None:
    jobs.handle_each(event, _Payload, _run_job)


def _run_job(job: Job[_Payload]) -> None:
    if isinstance(task := job.payload.root, FailedJob):
        with jobs.finish_transaction(job, "file_edits.apply") as (ctx, won):
            if won:
                lifecycle.handle_dead_job(ctx, EditJob(**task.payload), task.error)
        return
    with suppress(Superseded):
        if progress := Progress.start(job, task):
            EditRun(progress).run()
