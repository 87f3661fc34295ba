"""Follows up a command: verifies health, starts a provision's next step, or ends one whose job died."""

import functions_framework
from cloudevents.http.event import CloudEvent
from pydantic import RootModel

from functions.execution.models.jobs import ExecutionJob, FollowUpJob
from functions.execution.operations import health, lifecycle, provision_steps
from shared import jobs
from shared.jobs import FailedJob, Job


class _Payload(RootModel[FollowUpJob | FailedJob]):
    pass


@functions_framework.cloud_event
def follow_up(event: CloudEvent) -> None:
    jobs.handle_each(event, _Payload, _run_follow_up)


def _run_follow_up(job: Job[_Payload]) -> None:
    with jobs.finish_transaction(job, "executions.follow_up") as (ctx, won):
        if not won:
            return
        match task := job.payload.root:
            case FailedJob():
                lifecycle.abandon_execution(ctx, ExecutionJob(**task.payload).id, task.error)
            case FollowUpJob(kind="health"):
                health.verify_health(ctx, task.id, task.look)
            case FollowUpJob():
                provision_steps.advance_provision(ctx, task.id)
