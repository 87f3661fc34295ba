import functions_framework
from cloudevents.http.event import CloudEvent
from pydantic import RootModel

from functions.execution.models.jobs import FinishedExecutionJob
from functions.learning.operations import events
from functions.monitoring.models.signals import SignalChangeJob
from shared import jobs
from shared.jobs import Job


class _Payload(RootModel[FinishedExecutionJob | SignalChangeJob]):
    pass


@functions_framework.cloud_event
def learn_from_events(event: CloudEvent) -> None:
    jobs.handle_each(event, _Payload, _handle_learning_event)


def _handle_learning_event(job: Job[_Payload]) -> None:
    with jobs.finish_transaction(job, "learning.learn") as (ctx, won):
        if not won:
            return
        match news := job.payload.root:
            case FinishedExecutionJob():
                events.handle_finished_command(ctx, news.execution_id)
            case SignalChangeJob():
                events.handle_signal_change(ctx, news.signal_id)
