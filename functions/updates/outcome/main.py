"""Follows up an update whose command has ended: runs the checks, looks at the machine, and tells the owner."""

import functions_framework
from cloudevents.http.event import CloudEvent

from functions.execution.execute import detached
from functions.execution.models.executions import Execution
from functions.execution.models.jobs import FinishedExecutionJob
from functions.execution.store import executions
from functions.monitoring.operations import notify
from functions.recorder.look import runner
from functions.recorder.models.facts import Container, Unit
from functions.recorder.models.updates import DueReboot, PackageUpdates
from functions.recorder.store import facts, machines
from functions.updates import store
from functions.updates.commands import PLAN_CHANGED
from functions.updates.models import FailingCheck, Outcome, Result, UpdateRun
from functions.updates.outcome import waiting
from functions.updates.outcome.judging import Findings, judge_update
from shared import audit, jobs
from shared.context import Context
from shared.db import Db
from shared.domain.changes import Change
from shared.domain.rights import SYSTEM
from shared.errors import NotFound
from shared.jobs import Job
from shared.operation import open_context

_HEADLINES: dict[Result, str] = {
    "applied": "{} was updated",
    "checks_failed": "{} was updated, and something fails now",
    "failed": "The update of {} failed",
    "unknown": "The outcome of the update of {} is not known",
}
_CHECKS_NAMED = 5


@functions_framework.cloud_event
def follow_up_updates(event: CloudEvent) -> None:
    jobs.handle_each(event, FinishedExecutionJob, _follow_up)


def _follow_up(job: Job[FinishedExecutionJob]) -> None:
    with open_context(SYSTEM, "updates.follow_up") as ctx:
        try:
            execution = executions.get(ctx.db, ctx.actor, job.payload.execution_id)
            run = store.get_run(ctx.db, ctx.actor, execution.id)
        except NotFound:
            return
    if run.status != "checking":
        return
    if execution.status == "failed" and execution.exit_code is None:
        _report(job, execution, run, "failed", execution.error or "It was not run.", [])
        return
    found = _examine(execution, run)
    result, summary = judge_update(found)
    if execution.exit_code is None:
        summary += f" The connection was lost on the way. The whole output is in {detached.log_path(run.id)}."
    _report(job, execution, run, result, summary, found.failing_checks)


def _examine(execution: Execution, run: UpdateRun) -> Findings:
    exit_code = waiting.wait_for_exit_code(execution) if execution.exit_code is None else execution.exit_code
    checks_run, failing = (0, []) if exit_code == PLAN_CHANGED else waiting.run_checks(execution)
    runner.record_machines([run.resource_id])
    with open_context(SYSTEM, "updates.follow_up") as ctx:
        machine = machines.get(ctx.db, run.resource_id)
        began = execution.started_at or execution.created_at
        if machine.error or not machine.looked_at or machine.looked_at < began:
            return Findings(
                exit_code, checks_run, failing, look_error=machine.error or "Its recorder is off."
            )
        units = facts.load(ctx.db, run.resource_id, Unit).values()
        return Findings(
            exit_code,
            checks_run,
            failing,
            failed_units=[it.name for it in units if it.failing_since and it.failing_since > began],
            not_updated=_list_not_updated(ctx.db, run),
            is_reboot_due=bool(facts.load(ctx.db, run.resource_id, DueReboot)),
        )


def _list_not_updated(db: Db, run: UpdateRun) -> list[str]:
    if run.container:
        container = facts.load(db, run.resource_id, Container, [run.container]).get(run.container)
        return [run.container] if container and container.image_id == run.image_id else []
    updates = facts.load(db, run.resource_id, PackageUpdates).get("updates")
    return [it.name for it in run.changes if updates and it in updates.changes]


def _report(
    job: Job[FinishedExecutionJob],
    execution: Execution,
    run: UpdateRun,
    result: Result,
    summary: str,
    failing: list[FailingCheck],
) -> None:
    with jobs.finish_transaction(job, "updates.follow_up") as (ctx, won):
        outcome = Outcome(result=result, summary=summary, failing_checks=failing, at=ctx.now)
        if won and store.save_outcome(ctx.db, run.id, outcome):
            sides = {"update": None}, {"update": result}
            audit.record_change(
                ctx, Change("execution", run.id, run.title, execution.space_id, *sides), "checked"
            )
            _notify(ctx, execution, run, outcome)


def _notify(ctx: Context, execution: Execution, run: UpdateRun, outcome: Outcome) -> None:
    subject = f"{run.container} on {execution.target}" if run.container else execution.target
    lines = [f"{it.resource_name}, {it.name}: {it.message}" for it in outcome.failing_checks[:_CHECKS_NAMED]]
    notify.queue_announcement(
        ctx,
        _HEADLINES[outcome.result].format(subject),
        "\n".join([outcome.summary, *lines]),
        "info" if outcome.result == "applied" else "warning",
        f"/resources/{run.resource_id}/updates",
    )
