from collections.abc import Iterator

import functions_framework
from cloudevents.http.event import CloudEvent

from functions.capture.models import RecordSummary
from functions.capture.operations.results import record_summary
from functions.conversations import models as conversation_models
from functions.conversations import operations as conversations
from functions.enrich import extractive, store
from functions.enrich.models import QUEUE, EnrichJob
from functions.search.models import Ready
from shared import jobs, queue
from shared.db import Db, transaction
from shared.model_settings import model_settings

_READ_LENGTH = 100_000


@functions_framework.cloud_event
def summarise_refs(event: CloudEvent) -> None:
    jobs.handle_batch(event, Ready, _summarise_batch)


def _summarise_batch(batch: list[jobs.Job[Ready]]) -> None:
    """Store extractive summaries, which stay until a model has written one."""
    # Lock in a fixed order, so that two batches never wait for each other's rows.
    ready = sorted((job.payload for job in batch), key=lambda each: each.id)
    with transaction() as db:
        of_refs, of_conversations = list(_ref_summaries(db, ready)), list(_conversation_summaries(db, ready))
    with jobs.finish_transaction(batch, record_summary.name) as (ctx, won):
        ours = {job.payload.id: job for job in won}
        for summary in (each for each in of_refs if each.id in ours):
            record_summary(ctx, summary)
        for of_idle in (each for each in of_conversations if each.id in ours):
            conversations.record_summary(ctx, of_idle)
        wanting = store.ids_needing_summary(ctx.db, list(ours)) if model_settings().summary_model else set()
        for job in (job for job in ours.values() if job.payload.id in wanting):
            queue.send(ctx.db, QUEUE, EnrichJob(**job.payload.model_dump()), bulk=job.bulk)


def _ref_summaries(db: Db, ready: list[Ready]) -> Iterator[RecordSummary]:
    for opening in store.load_ref_openings(db, [each.id for each in ready], _READ_LENGTH):
        summary = extractive.summarise(opening.text)
        yield RecordSummary(id=opening.id, read_at=opening.read_at, summary=summary)


def _conversation_summaries(db: Db, ready: list[Ready]) -> Iterator[conversation_models.RecordSummary]:
    for idle in (each for each in ready if each.type == "conversation"):
        if messages := store.idle_conversation_messages(db, idle.id):
            summary = extractive.summarise("\n\n".join(message.body for message in messages)[:_READ_LENGTH])
            yield conversation_models.RecordSummary(
                id=idle.id, summary=summary, kind="extractive", last_message_id=messages[-1].id
            )
