"""Starts a signal's skills, one command at a time. Each call decides afresh from the stored records."""

from datetime import datetime, timedelta
from uuid import UUID

from functions.diagnosis.operations import find_diagnosis
from functions.execution.models.executions import GetExecution
from functions.execution.operations import executions
from functions.inventory.models import ByResource, Resource
from functions.inventory.operations import resources
from functions.learning.models.patterns import CauseKey
from functions.learning.models.skills import Skill
from functions.learning.operations import patterns, skills
from functions.learning.operations.causes import cause_key
from functions.learning.rules.overwriting import WARNING, overwrites_file
from functions.learning.store import incidents
from functions.learning.store import patterns as pattern_store
from functions.learning.store import skills as store
from functions.monitoring.models.signals import Signal, SignalChangeJob
from functions.monitoring.operations import notify
from shared import alarms
from shared.context import Context
from shared.domain.wording import format_count
from shared.errors import Conflict, Invalid, TooManyRequests, VoidError

_QUEUE = "learn"
_WAIT_FOR_CAUSE = timedelta(seconds=3)


def trigger_skills(ctx: Context, signal: Signal) -> None:
    alarms.cancel(ctx.db, _QUEUE, signal.id)
    if signal.resolved_at:
        skills.cancel_executions(ctx, store.lock_unstarted_executions(ctx.db, signal_id=signal.id))
    if not signal.needs_action:
        return
    resource = resources.get_resource(ctx, ByResource(id=str(signal.resource_id)))
    diagnosis = find_diagnosis(ctx, signal)
    cause = cause_key(ctx, diagnosis.likely_cause, resource)
    cooling = []
    for skill in store.list_triggered_by(ctx.db, signal.kind, resource):
        learnt_for = pattern_store.get(ctx.db, skill.pattern_id).cause if skill.pattern_id else CauseKey()
        if learnt_for not in (cause, CauseKey()):
            cooling += [ctx.now + _WAIT_FOR_CAUSE] if diagnosis.investigating else []
            continue
        tries = store.attempt_summary(ctx.db, skill.id, resource.id, signal.id)
        if tries.stopped:
            continue
        # This runs again when that command ends.
        if incidents.has_active_command(ctx.db, resource.id):
            return
        ready_at = tries.last_at + timedelta(seconds=skill.cooldown_s) if tries.last_at else ctx.now
        try:
            with ctx.db.savepoint():
                if _attempt_skill(ctx, skill, signal, cause, resource, tries.made, ready_at):
                    return
            cooling.append(ready_at)
        except (Conflict, Invalid, TooManyRequests) as refusal:
            _record_stop_and_notify(ctx, skill, signal, resource.id, refusal)
    if cooling:
        alarms.schedule(ctx.db, _QUEUE, signal.id, min(cooling), SignalChangeJob(signal_id=signal.id))


def _attempt_skill(
    ctx: Context,
    skill: Skill,
    signal: Signal,
    cause: CauseKey,
    resource: Resource,
    made: int,
    ready_at: datetime,
) -> bool:
    """Start the skill if it is ready, and report whether its command is under way.

    An error ends its attempts for this signal.
    """
    run = skills.build_run_request(
        ctx, skill, resource, f"try {made + 1} of {skill.max_attempts}: {signal.title}"
    )
    if earlier := incidents.latest_execution_id(ctx.db, UUID(run.target), run.command, signal.created_at):
        last = executions.get_execution(ctx, GetExecution(id=earlier))
        if not last.finished or last.verifying:
            return True
        if last.status in ("denied", "cancelled", "interrupted"):
            code = "decided" if last.approval_id or last.cancel_requested else "conflict"
            raise Conflict(f"Its command was {last.status}. {last.error or ''}".strip(), code=code)
    if made >= skill.max_attempts:
        raise Conflict(f"It has had its {format_count(made, 'try', 'tries')}, and the signal is still open.")
    if patterns.is_quarantined(ctx, signal.kind, resource, UUID(run.target), run.command, cause):
        raise Conflict("Its pattern is quarantined.")
    if skill.pattern_id and overwrites_file(run.command):
        raise Conflict(f"Its command was learnt from an earlier outage. {WARNING}")
    if ready_at > ctx.now:
        return False
    skills.submit_skill_run(ctx, skill, resource, run, signal.id)
    return True


def _record_stop_and_notify(
    ctx: Context, skill: Skill, signal: Signal, resource_id: UUID, refusal: VoidError
) -> None:
    store.add_run(ctx.db, skill.id, resource_id, signal.id, stop=refusal.message)
    # The owner need not be told of their own decision.
    if refusal.code != "decided":
        title = f"The skill “{skill.name}” has stopped: {signal.title}"
        notify.queue_announcement(ctx, title, refusal.message, signal.severity, f"/signals/{signal.id}/brief")
