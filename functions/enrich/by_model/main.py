import functions_framework
from cloudevents.http.event import CloudEvent

from functions.capture.models import RecordSummary
from functions.capture.operations.results import record_summary
from functions.conversations import models as conversation_models
from functions.conversations import operations as conversations
from functions.enrich import store, tags
from functions.enrich.by_model import chapters, summaries
from functions.enrich.by_model.model_session import ModelSession
from functions.enrich.models import QUEUE, EnrichJob
from functions.workspace.models import TagEntity
from functions.workspace.operations.tags import tag_entity
from shared import jobs, queue
from shared.db import Db, transaction
from shared.model_settings import model_settings

Job = jobs.Job[EnrichJob]


@functions_framework.cloud_event
def enrich_by_model(event: CloudEvent) -> None:
    jobs.handle_each(event, EnrichJob, _run_enrichment_job, park_all=True)


def _run_enrichment_job(job: Job) -> None:
    with transaction() as db:
        # Jobs left from before the model was disconnected end here. Catching up would bring them back.
        if not (model_settings().summary_model and _needs_summary(db, job.payload)):
            return
        ref = store.find_ref_to_summarise(db, job.payload.id)
    if job.payload.type == "conversation":
        _summarise_conversation(job)
    elif ref:
        (_summarise_ref if job.payload.step == "summary" else _add_chapters)(job, ref)


def _needs_summary(db: Db, work: EnrichJob) -> bool:
    return bool(store.ids_needing_summary(db, [work.id], again=work.again))


def _summarise_ref(job: Job, ref: store.RefToSummarise) -> None:
    ref_id, text = job.payload.id, "\n\n".join(section.text for section in ref.sections)
    model = ModelSession(job, ref.title)
    with transaction() as db:
        known = store.known_tags(db, ref.space_id)
    answer = summaries.summarise_document(model, text, tags.tags_for_prompt(known, f"{ref.title}\n{text}"))
    with jobs.finish_transaction(job, "enrichment.record") as (ctx, won):
        is_wanted = won and _needs_summary(ctx.db, job.payload)
        if not is_wanted or store.get_ref_read_at(ctx.db, ref_id) != ref.read_at:
            return
        summary = RecordSummary(id=ref_id, read_at=ref.read_at, summary=answer.summary, model=model.name)
        record_summary(ctx, summary)
        names = [tag.name for tag in store.known_tags(ctx.db, ref.space_id)]
        removed, retired = store.removed_tags(ctx.db, ref_id), store.retired_tags(ctx.db)
        if chosen := tags.accept_tags(answer.tags, names, removed, retired):
            tag_entity(ctx, TagEntity(entity_type="ref", entity_id=ref_id, add=chosen))
        if _lacks_chapters(ref):
            next_step = EnrichJob(type="ref", id=ref_id, step="chapters", again=True)
            queue.send(ctx.db, QUEUE, next_step, bulk=job.bulk)


def _lacks_chapters(ref: store.RefToSummarise) -> bool:
    return not ref.own_chapters and bool(chapters.text_by_second(ref.sections))


def _add_chapters(job: Job, ref: store.RefToSummarise) -> None:
    if _lacks_chapters(ref):
        model = ModelSession(job, ref.title)
        found = chapters.generate_chapters(model, chapters.text_by_second(ref.sections))
        result = RecordSummary(
            id=job.payload.id, read_at=ref.read_at, summary="", model=model.name, chapters=found
        )
        jobs.finish(job, record_summary, result)


def _summarise_conversation(job: Job) -> None:
    with transaction() as db:
        title = store.get_conversation_title(db, job.payload.id)
        messages = store.idle_conversation_messages(db, job.payload.id)
    if messages:
        text = "\n\n".join(f"{message.author}: {message.body}" for message in messages)
        summary = summaries.summarise_conversation(ModelSession(job, title), text)
        result = conversation_models.RecordSummary(
            id=job.payload.id, summary=summary, kind="model", last_message_id=messages[-1].id
        )
        jobs.finish(job, conversations.record_summary, result)
