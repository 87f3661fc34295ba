"""Reacts when a command has ended or a signal has changed. The order of the two does not matter."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from functions.execution.models.executions import GetExecution
from functions.execution.operations import executions
from functions.learning.operations import notes, outcomes, triggers
from functions.learning.store import incidents
from functions.learning.store import outcomes as store
from functions.monitoring.operations import signals
from shared.context import Context
from shared.domain.models import ById
from shared.errors import NotFound


def handle_finished_command(ctx: Context, execution_id: UUID) -> None:
    store.lock_learning(ctx.db)
    _assess_execution_by_id(ctx, execution_id)
    for signal_id in incidents.related_signal_ids(ctx.db, execution_id):
        handle_signal_change(ctx, signal_id)


def handle_signal_change(ctx: Context, signal_id: UUID) -> None:
    store.lock_learning(ctx.db)
    with _ignore_not_found(ctx):
        signal = signals.get_signal(ctx, ById(id=signal_id))
        for outcome in store.list_for_signal(ctx.db, signal.id) if signal.resolved_at else ():
            _assess_execution_by_id(ctx, outcome.id)
        triggers.trigger_skills(ctx, signal)
        notes.draft_incident_note(ctx, signal)


def _assess_execution_by_id(ctx: Context, execution_id: UUID) -> None:
    with _ignore_not_found(ctx):
        outcomes.assess_execution(ctx, executions.get_execution(ctx, GetExecution(id=execution_id)))


@contextmanager
def _ignore_not_found(ctx: Context) -> Iterator[None]:
    """Undo the block silently if something is not found. The resource may be in the trash by now."""
    with suppress(NotFound), ctx.db.savepoint():
        yield
