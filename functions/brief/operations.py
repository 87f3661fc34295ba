"""The brief of a resource or a signal."""

from datetime import datetime, timedelta
from uuid import UUID

from functions.brief import passages, store, wording
from functions.brief.incident import Incident
from functions.brief.models import Attempt, Brief, GetResourceBrief, GetSignalBrief, RecentChange, State
from functions.diagnosis.models import Diagnosis
from functions.diagnosis.operations import find_diagnosis
from functions.edits import store as edit_store
from functions.execution.operations import executions
from functions.inventory.models import Node
from functions.inventory.operations import graph
from functions.learning.models.patterns import Fix
from functions.learning.operations import fixes, outcomes
from functions.monitoring.operations import signals
from shared.context import Context
from shared.domain.models import ById
from shared.operation import query
from shared.store import resolve

_CHANGES_LOOKBACK = timedelta(days=1)
_ATTEMPTS_LOOKBACK = timedelta(minutes=15)
_MAX_CHANGES = 20
_MAX_CAUSES = 3
"""Passages and fixes are looked up for at most this many root causes."""


@query("brief.resource")
def resource_brief(ctx: Context, args: GetResourceBrief) -> Brief:
    """What is wrong with a resource and why, what changed, what its runbooks say, and what fixed it before."""
    return _build_brief(ctx, Incident(ctx, resolve.resource_id(ctx.db, args.id)), args.affected_limit)


@query("brief.signal")
def signal_brief(ctx: Context, args: GetSignalBrief) -> Brief:
    """The brief of a signal's resource, about that signal. For a resolved one, what happened at the time."""
    signal = signals.get_signal(ctx, ById(id=args.id))
    if signal.resource_id:
        return _build_brief(ctx, Incident(ctx, signal.resource_id, signal), args.affected_limit)
    if signal.resolved_at:
        return Brief(
            state="over", headline=wording.resolved_headline(signal), signal=signal, since=signal.created_at
        )
    return Brief(
        state="failing", headline=signal.title, signal=signal, since=signal.created_at, signals=[signal]
    )


def _build_brief(ctx: Context, incident: Incident, affected_limit: int | None) -> Brief:
    affected, signal = incident.affected_resources(affected_limit), incident.signal
    state, headline = _state_and_headline(incident)
    diagnosis = _find_diagnosis(ctx, incident)
    cause = diagnosis.likely_cause
    at_fault = graph.nodes_by_id(ctx, [cause.resource_id]).values() if cause else ()
    about: dict[UUID, Node] = {
        it.id: it for it in (*at_fault, *incident.root_causes[:_MAX_CAUSES], incident.resource)
    }
    since, ended = incident.since, signal.resolved_at if signal else None
    span = since or ctx.now - _ATTEMPTS_LOOKBACK, ended
    tried = executions.list_recent_attempts(ctx, incident.resource_ids, *span)
    results = outcomes.outcomes_by_execution(ctx, [execution.id for execution in tried])
    return Brief(
        state=state,
        headline=wording.with_cause(headline, cause),
        investigating=diagnosis.investigating,
        causes=diagnosis.causes,
        blind_spots=diagnosis.blind_spots,
        resource=incident.resource,
        signal=signal or next(iter(incident.cause_signals), None),
        since=since,
        root_causes=incident.root_causes,
        cause_hidden=incident.cause_hidden or diagnosis.has_hidden_cause,
        affected=affected.items,
        affected_total=affected.total,
        signals=incident.related_signals(affected.items),
        failing_checks=incident.failing_checks(),
        recent_changes=_recent_changes(ctx, incident.resource_ids, since or ctx.now, ended or ctx.now),
        attempts=[Attempt(execution=execution, outcome=results.get(execution.id)) for execution in tried],
        edits=edit_store.list_attempts(ctx.db, ctx.actor, incident.resource_ids, *span),
        passages=passages.find_passages(
            ctx,
            list(about.values()),
            wording.failure_keywords(incident.cause_signals or [*filter(None, [signal])]),
            wording.cause_keywords(cause) if cause else "",
        ),
        past_fixes=_past_fixes(ctx, incident),
    )


def _find_diagnosis(ctx: Context, incident: Incident) -> Diagnosis:
    """Return the diagnosis of the resource's own signal, or else that of the signal beneath it."""
    signal = incident.signal or next(iter(incident.cause_signals), None)
    return find_diagnosis(ctx, signal) if signal else Diagnosis()


def _state_and_headline(incident: Incident) -> tuple[State, str]:
    resource, signal = incident.resource, incident.signal
    if signal and incident.is_resolved:
        return "over", wording.resolved_headline(signal)
    if incident.root_causes:
        return "failing", wording.failing_headline(
            resource, signal, incident.root_causes, incident.cause_signals
        )
    if resource.status == "running":
        return "well", f"{resource.name} is running"
    return "unwatched", f"Nothing is known of the health of {resource.name}"


def _recent_changes(ctx: Context, ids: list[UUID], began: datetime, ended: datetime) -> list[RecentChange]:
    """List what changed around the start. Each side has its own limit, so later changes hide no earlier one."""
    before = (began - _CHANGES_LOOKBACK, began, _MAX_CHANGES)
    found = [*store.list_changes(ctx.db, ids, *before), *store.list_commands(ctx.db, ctx.actor, ids, *before)]
    found.sort(key=lambda change: change.occurred_at, reverse=True)
    return [*store.list_changes(ctx.db, ids, began, ended, _MAX_CHANGES), *found[:_MAX_CHANGES]]


def _past_fixes(ctx: Context, incident: Incident) -> list[Fix]:
    if not incident.root_causes:
        return fixes.suggest_fixes(ctx, incident.resource.id, None, None)
    if incident.cause_hidden:
        return []
    found = []
    for cause in incident.root_causes[:_MAX_CAUSES]:
        to_fix = incident.signals_to_fix(cause.id)
        diagnosed = find_diagnosis(ctx, to_fix[0]).likely_cause if to_fix else None
        found += fixes.suggest_fixes(ctx, cause.id, [it.kind for it in to_fix], incident.since, diagnosed)
    return found
