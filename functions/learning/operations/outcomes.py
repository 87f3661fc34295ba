"""Records what each command did for the signal that was open when it ran."""

from datetime import timedelta
from uuid import UUID

from functions.diagnosis.operations import find_diagnosis
from functions.execution.models.executions import Execution, GetExecution
from functions.execution.operations import executions
from functions.execution.policy import classify
from functions.inventory.models import ByResource
from functions.inventory.operations import resources
from functions.learning.models.patterns import GiveFeedback, ListOutcomes, Outcome, Pattern
from functions.learning.operations import notes, patterns
from functions.learning.operations.causes import cause_key
from functions.learning.rules import credit
from functions.learning.store import incidents
from functions.learning.store import outcomes as store
from functions.learning.store import patterns as pattern_store
from functions.monitoring.models.signals import Signal
from functions.monitoring.operations import checks, signals
from functions.monitoring.probes import KINDS
from shared import audit
from shared.auth import owner_token
from shared.context import Context
from shared.domain.masking import mask_secrets
from shared.domain.models import ById, Listing
from shared.errors import Conflict
from shared.operation import command, query
from shared.store import resolve

_SEEN_FROM_BENEATH = timedelta(seconds=90)
"""How long after a command on its host or a dependency a service's recovery counts: a usual check's turn, and more."""


@query("outcomes.list", owner_only=True)
def list_outcomes(ctx: Context, args: ListOutcomes) -> Listing[Outcome]:
    """List what commands did for signals, newest first."""
    space = resolve.space_id(ctx.db, args.space)
    resource = resolve.resource_id(ctx.db, args.resource, space) if args.resource else None
    return store.listing(ctx.db, args, space, resource)


@query("outcomes.get", owner_only=True)
def get_outcome(ctx: Context, args: ById) -> Outcome:
    """Read an execution's outcome, by the execution's id."""
    return store.get(ctx.db, args.id)


@command("outcomes.feedback", owner_only=True)
def give_feedback(ctx: Context, args: GiveFeedback) -> Outcome:
    """Say whether an execution helped. That counts in place of what the checks showed."""
    execution = executions.get_execution(ctx, GetExecution(id=args.id))
    if (before := assess_execution(ctx, execution)) is None:
        raise Conflict(
            _reason_not_to_learn(execution) or "No signal was open when it ran.", code="nothing_to_learn"
        )
    if args.feedback == "harmed" and (pattern := pattern_store.get(ctx.db, before.pattern_id)).ruling:
        patterns.save(ctx, pattern, pattern.with_changes(ruling=None))
    after = _save_outcome(ctx, before, before.with_changes(feedback=args.feedback, note=args.note))
    notes.draft_incident_note(ctx, signals.get_signal(ctx, ById(id=after.signal_id)))
    return after


def outcomes_by_execution(ctx: Context, ids: list[UUID]) -> dict[UUID, Outcome]:
    return store.get_by_execution_ids(ctx.db, ids)


def assess_execution(ctx: Context, execution: Execution) -> Outcome | None:
    """Judge an execution by the current records, and store its outcome. It is safe to repeat."""
    store.lock_learning(ctx.db)
    if _reason_not_to_learn(execution):
        return None
    before = store.get_by_execution_ids(ctx.db, [execution.id]).get(execution.id)
    signal_id = before.signal_id if before else incidents.likeliest_signal_id(ctx.db, execution)
    if signal_id is None:
        return None
    signal = signals.get_signal(ctx, ById(id=signal_id))
    if before:
        evidence = _gather_evidence(ctx, execution, signal, pattern_store.get(ctx.db, before.pattern_id))
        verdict, reason = credit.verdict_and_reason(evidence)
        return _save_outcome(ctx, before, before.with_changes(verdict=verdict, reason=reason))
    resource = resources.get_resource(ctx, ByResource(id=str(signal.resource_id)))
    if resource.id not in execution.watched and not signal.resolved_at:
        checks.make_checks_due(ctx, resource.id)
    cause = cause_key(ctx, find_diagnosis(ctx, signal).likely_cause, resource)
    pattern = patterns.pattern_for_command(
        ctx, signal.kind, resource, execution.resource_id, execution.command, cause
    )
    pattern = pattern_store.find_duplicate(ctx.db, pattern) or patterns.save(ctx, None, pattern)
    verdict, reason = credit.verdict_and_reason(_gather_evidence(ctx, execution, signal, pattern))
    outcome = Outcome(
        id=execution.id,
        created_at=execution.started_at or ctx.now,
        updated_at=ctx.now,
        pattern_id=pattern.id,
        signal_id=signal.id,
        resource_id=resource.id,
        resource_name=resource.name,
        space_id=resource.space_id,
        target_id=execution.resource_id,
        command=execution.command,
        verdict=verdict,
        reason=reason,
    )
    return _save_outcome(ctx, None, outcome)


def _reason_not_to_learn(execution: Execution) -> str | None:
    if not execution.finished or execution.verifying:
        return "It has not ended, or its checks are still being run again."
    if not execution.started_at or (execution.status == "failed" and execution.exit_code is None):
        return "It was never sent."
    # Not its `risk`, which the caller may have declared higher.
    if classify(execution.command).risk == "read_only":
        return "It only reads, so it cannot have fixed anything."
    if mask_secrets(execution.command, [owner_token()]) != execution.command:
        return "It seems to hold a secret, and a learnt fix is shown to agents."
    return None


def _gather_evidence(ctx: Context, execution: Execution, signal: Signal, pattern: Pattern) -> credit.Evidence:
    checked_until, ended = execution.updated_at, signal.resolved_at
    is_watched = signal.resource_id in execution.watched
    is_checked = is_watched and bool(execution.health_after)
    if not is_watched:
        checked_until = max(checked_until, (execution.finished_at or checked_until) + _SEEN_FROM_BENEATH)
        # A command on a host may be about anything there, so it is blamed only if it is known as a fix.
        is_checked = ended is not None and (ended <= checked_until or pattern.successes > 0)
    # From down to degraded is a recovery too, though the signal stays open.
    is_back = is_watched and bool(execution.recovered) and signal.kind == "availability"
    until = min(ended or checked_until, checked_until) if is_back else ended or checked_until
    return credit.Evidence(
        status=execution.status,
        checked=is_checked and not (signal.kind in KINDS and KINDS[signal.kind].passive),
        ended_after=ended - (execution.finished_at or ended) if ended else None,
        ended_while_checking=is_back or bool(ended and ended <= checked_until),
        withdrawn=signal.resolution == "withdrawn" and until == ended,
        flapping=signal.flapping,
        **incidents.other_possible_causes(ctx.db, execution, signal, until),
    )


def _save_outcome(ctx: Context, before: Outcome | None, after: Outcome) -> Outcome:
    if after != before:
        store.put(ctx.db, after.with_changes(updated_at=ctx.now))
        audit.record(ctx, before, after)
        pattern = pattern_store.get(ctx.db, after.pattern_id)
        patterns.save(ctx, pattern, pattern)
    return store.get(ctx.db, after.id)
