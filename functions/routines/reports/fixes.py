"""Submits one fix for each open alert to the gate, which treats it like any other request of that agent."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from functions.brief.models import GetSignalBrief
from functions.brief.operations import signal_brief
from functions.execution.models.executions import Run
from functions.execution.operations.executions import run_command
from functions.inventory.models import ByResource, Resource
from functions.inventory.operations import resources
from functions.learning.models.patterns import RunOn
from functions.learning.operations import patterns
from functions.learning.operations.fixes import resolve_command_target
from functions.learning.rules import templates
from functions.monitoring.models.signals import ListSignals, Signal
from functions.monitoring.operations.signals import list_signals
from functions.routines.reports import render
from functions.routines.reports.render import Report, ReportInput
from functions.routines.store import facts, results
from shared.context import Context
from shared.errors import Invalid, NotFound
from shared.operation import parse_input

# Time for the checks to show whether the last command helped.
_SETTLING = timedelta(minutes=5)
_MAX_FIXES_PER_SIGNAL = 3
_STATUS_TEXTS = {
    "awaiting_approval": "waits for your approval",
    "queued": "was allowed to run",
    "denied": "was denied",
}


class _Candidate(NamedTuple):
    target: UUID
    command: str
    purpose: str


def propose_fixes(ctx: Context, given: ReportInput) -> Report | None:
    run_command.authorise(ctx.actor)
    signals = list_signals(ctx, ListSignals(state="open", suppressed=False, limit=1000)).items
    asked = [(signal, line) for signal in signals if not signal.quiet and (line := _propose_fix(ctx, signal))]
    if not asked:
        return None
    return Report(
        render.sentence(f"Proposed a fix for: {'; '.join(signal.title for signal, _ in asked[:3])}"),
        [render.section("Proposed", [line for _, line in asked])],
    )


def _propose_fix(ctx: Context, signal: Signal) -> str | None:
    tried = results.proposed_fixes(ctx.db, signal.id)
    if not signal.resource_id or len(tried) >= _MAX_FIXES_PER_SIGNAL:
        return None
    # The last fix may be waiting on the resource's host.
    if facts.is_being_changed(ctx.db, [signal.resource_id, *(target for target, _ in tried)], _SETTLING):
        return None
    for fix in _candidate_fixes(ctx, signal, signal.resource_id):
        if (fix.target, fix.command) in tried:
            continue
        try:
            with ctx.db.savepoint():
                execution = run_command(ctx, parse_input(Run, fix._asdict() | {"target": str(fix.target)}))
        except (Invalid, NotFound):
            # It has no login, or lies outside the agent's scopes.
            continue
        results.add_proposed_fix(ctx.db, signal.id, fix.target, fix.command)
        return (
            f"{render.link(signal.title, f'/signals/{signal.id}/brief')}: "
            f"{render.link(fix.command, '/executions', execution.id)} "
            f"on {render.text(execution.target)} {_STATUS_TEXTS[execution.status]}"
        )
    return None


def _candidate_fixes(ctx: Context, signal: Signal, resource_id: UUID) -> Iterator[_Candidate]:
    brief = signal_brief(ctx, GetSignalBrief(id=signal.id))
    if brief.state != "failing" or brief.cause_hidden:
        return
    yield from (_Candidate(fix.target, fix.command, fix.purpose) for fix in brief.past_fixes if not fix.tried)
    if signal.kind == "availability" and (restart := _restart_candidate(ctx, signal, resource_id)):
        known = {fix.command for fix in brief.past_fixes} | {it.execution.command for it in brief.attempts}
        if restart.command not in known:
            yield restart


def _restart_candidate(ctx: Context, signal: Signal, resource_id: UUID) -> _Candidate | None:
    resource = resources.get_resource(ctx, ByResource(id=str(resource_id)))
    values = resources.command_values(ctx, resource)
    if not (usual := _restart_template(resource, values)):
        return None
    run_on, template = usual
    try:
        target = resolve_command_target(ctx, resource, run_on, None)
        line = templates.fill_template(template, values)
    except Invalid:
        return None
    if facts.is_quarantined(ctx.db, line) or patterns.is_quarantined(
        ctx, signal.kind, resource, target, line
    ):
        return None
    return _Candidate(target, line, f"{signal.title}: {signal.message}"[:500])


def _restart_template(resource: Resource, values: dict[str, str]) -> tuple[RunOn, str] | None:
    """Return where to run the usual restart and its command, if the inventory says enough to write it."""
    if "unit" in values:
        return "resource", "systemctl restart {unit}"
    if "container" in resource.lineage and "container" in values:
        return "host", "docker restart {container}"
    if "vmid" in values and resource.status == "stopped":
        return "host", "pct start {vmid}" if "lxc" in resource.lineage else "qm start {vmid}"
    return None
