"""Reads files from hosts, to show them or to make an edit's diff. Nothing here writes to a host."""

import functions_framework
from cloudevents.http.event import CloudEvent
from pydantic import RootModel

from functions.edits.workers.read import preparing, reading
from functions.execution.models.jobs import EditJob, ExecutionJob
from shared import jobs
from shared.jobs import Job


class _Payload(RootModel[EditJob | ExecutionJob]):
    pass


@functions_framework.cloud_event
def read_files(event: CloudEvent) -> None:
    jobs.handle_each(event, _Payload, _run_job)


def _run_job(job: Job[_Payload]) -> None:
    match task := job.payload.root:
        case ExecutionJob():
            reading.read_for_execution(job, task.id)
        case EditJob():
            preparing.prepare_edit(job, task.id)
