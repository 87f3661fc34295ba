"""Requests a skill's command as the routine's agent, and not as the skill's own. The gate decides."""

from contextlib import suppress
from uuid import UUID

from functions.execution.models.executions import GetExecution
from functions.execution.operations import executions
from functions.inventory.models import ByResource, Resource
from functions.inventory.operations import resources
from functions.learning.models.skills import Skill
from functions.learning.operations import skills
from functions.routines.actions.base import ActionKind, RunResult
from functions.routines.models import Routine, SkillAction
from shared.context import Context
from shared.domain.models import ById
from shared.domain.rights import Actor
from shared.errors import Invalid, NotFound

_OUTCOMES = {
    "awaiting_approval": "Its command waits for your approval.",
    "queued": "Its command is about to run.",
    "running": "Its command is running.",
    "succeeded": "Its command succeeded.",
    "failed": "Its command failed.",
    "timed_out": "Its command timed out.",
    "cancelled": "Its command was cancelled.",
    "denied": "Its command was denied.",
    "interrupted": "Its command was interrupted.",
}


class _TakenBack(Exception):
    """Leaves a savepoint without keeping its work."""


def _find_skill_and_resource(ctx: Context, action: SkillAction) -> tuple[Skill, Resource]:
    skill = skills.get_skill(ctx, ById(id=action.skill))
    return skill, resources.get_resource(ctx, ByResource(id=action.resource))


def _resolve(ctx: Context, agent: Actor, action: SkillAction) -> SkillAction:
    skill, resource = _find_skill_and_resource(ctx, action)
    if unused := sorted(action.parameters.keys() - set(skill.parameters)):
        raise Invalid(f"parameters: the skill's command has no {', '.join(unused)}")
    if not executions.run_command.is_allowed_for(agent):
        raise Invalid(
            f"{agent.name} may not ask to run commands. Give it `suggest`, or choose another agent."
        )
    # Only the request itself finds every obstacle, such as a resource without a login. It is taken back.
    with suppress(_TakenBack), ctx.db.savepoint():
        _submit(ctx, agent, action, "on a schedule")
        raise _TakenBack
    return action.model_copy(update={"resource": str(resource.id)})


def _start(ctx: Context, agent: Actor, routine: Routine, action: SkillAction) -> RunResult:
    return _follow(ctx, routine, _submit(ctx, agent, action, f"started by the routine “{routine.name}”"))


def _submit(ctx: Context, agent: Actor, action: SkillAction, occasion: str) -> UUID:
    """Request the skill's command as the agent, and return the execution's id."""
    skill, resource = _find_skill_and_resource(ctx, action)
    request = skills.build_run_request(ctx, skill, resource, occasion, action.parameters)
    run = skills.submit_skill_run(
        ctx, skill.with_changes(agent_id=agent.id, agent=agent.name), resource, request
    )
    assert run.execution_id
    return run.execution_id


def _follow(ctx: Context, routine: Routine, execution_id: UUID) -> RunResult:
    execution = executions.get_execution(ctx, GetExecution(id=execution_id))
    outcome, path = _OUTCOMES[execution.status], f"/executions/{execution.id}"
    if not execution.finished:
        return RunResult(outcome, path=path, awaits=execution.id)
    return RunResult(outcome, execution.status not in ("succeeded", "cancelled"), path, announcement=outcome)


def _withdraw(ctx: Context, execution_id: UUID) -> None:
    try:
        execution = executions.get_execution(ctx, GetExecution(id=execution_id))
    except NotFound:
        return
    if execution.status != "running":
        skills.cancel_executions(ctx, [execution_id])


KIND = ActionKind(_resolve, _start, _follow, _withdraw)
