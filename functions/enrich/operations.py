"""Reports the progress of enrichment by a model, and queues more of it."""

from functions.capture.operations.refs import audit_capture_step, get_ref
from functions.enrich import store
from functions.enrich.models import (
    NO_MODEL,
    QUEUE,
    CatchUp,
    EnrichJob,
    EnrichmentStatus,
    QueuedCount,
    ReadEnrichment,
)
from shared import queue
from shared.context import Context
from shared.domain.models import ById
from shared.errors import Conflict
from shared.model_settings import model_settings
from shared.operation import command, query
from shared.store.resolve import space_id


@query("enrichment.read", owner_only=True)
def read_enrichment(ctx: Context, args: ReadEnrichment) -> EnrichmentStatus:
    """Count what a model has summarised and what it has not, and report any problem."""
    model = model_settings().summary_model
    return store.enrichment_status(ctx.db, space_id(ctx.db, args.space), model)


@command("enrichment.catch_up", owner_only=True)
def enqueue_missing_summaries(ctx: Context, args: CatchUp) -> QueuedCount:
    """Have the model summarise all that has only an extractive summary, as bulk work."""
    model = _require_model_name()
    ctx.db.lock("enrichment")
    wanted = store.missing_jobs(ctx.db, space_id(ctx.db, args.space), model if args.other_models else None)
    queue.send_bulk(ctx.db, QUEUE, wanted)
    return QueuedCount(queued=len(wanted))


@command("enrichment.redo", owner_only=True)
def redo_summary(ctx: Context, args: ById) -> QueuedCount:
    """Have the model summarise and tag a reference again. The current summary stays until then."""
    ref, model = get_ref(ctx, args), _require_model_name()
    if not store.ids_needing_summary(ctx.db, [ref.id], again=True):
        raise Conflict(f"“{ref.title}” has too little text to summarise.", code="no_text")
    ctx.db.lock("enrichment")
    if not store.is_being_redone(ctx.db, ref.id):
        queue.send(ctx.db, QUEUE, EnrichJob(type="ref", id=ref.id, again=True))
        audit_capture_step(ctx, ref, "summarise", {"model": model})
    return QueuedCount(queued=1)


def _require_model_name() -> str:
    if not (model := model_settings().summary_model):
        raise Conflict(NO_MODEL, code="not_connected")
    return model
