"""Looks at a waiting push, to see whether its CI has passed and the deploy before it has ended."""

import functions_framework
from cloudevents.http.event import CloudEvent

from functions.execution.operations import deploys
from functions.execution.store import pushes, webhooks
from functions.execution.webhooks import forges
from functions.execution.webhooks.models import PushJob, Webhook
from functions.execution.webhooks.rules import CiVerdict, judge_ci
from shared import jobs
from shared.adapters.fetch import FetchFailed
from shared.db import transaction
from shared.errors import Unavailable, VoidError
from shared.jobs import Job


@functions_framework.cloud_event
def check_waiting_pushes(event: CloudEvent) -> None:
    jobs.handle_each(event, PushJob, _check_push)


def _check_push(job: Job[PushJob]) -> None:
    with transaction() as db:
        push = pushes.find(db, job.payload.id)
        hook = webhooks.find(db, str(job.payload.webhook_id))
    verdict = _ask_forge(hook, push.after) if hook and push and push.status == "waiting_for_ci" else None
    with jobs.finish_transaction(job, "webhooks.check") as (ctx, won):
        if won:
            deploys.advance_push(ctx, job.payload, verdict)


def _ask_forge(hook: Webhook, commit: str) -> CiVerdict:
    try:
        return judge_ci(forges.read_checks(hook, commit), hook.ci_checks)
    except VoidError as error:
        may_pass = isinstance(error, Unavailable | FetchFailed)
        return CiVerdict("pending" if may_pass else "failed", f"CI's results cannot be read: {error.message}")
