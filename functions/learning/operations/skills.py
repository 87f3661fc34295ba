"""Only the owner manages skills. A skill's command is its agent's request, and the gate decides it like any other."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from functions.execution.models.executions import Run
from functions.execution.operations import executions
from functions.inventory.models import ByResource, Resource
from functions.inventory.operations import ontology, resources
from functions.learning.models.skills import (
    DEFAULT_AGENT,
    CreateSkill,
    ListSkillRuns,
    PromotePattern,
    RunSkill,
    Skill,
    SkillRun,
    UpdateSkill,
)
from functions.learning.operations import fixes
from functions.learning.rules import templates
from functions.learning.rules.overwriting import WARNING, overwrites_file
from functions.learning.store import outcomes, patterns
from functions.learning.store import skills as store
from functions.monitoring.operations import signals
from shared import audit
from shared.context import Context
from shared.domain.models import ById, Input, Listing, Paging
from shared.errors import Conflict, Invalid, NotFound
from shared.operation import command, parse_input, query
from shared.store import resolve

_COPIED_FIELDS = (
    *("name", "description", "command", "defaults", "run_on", "timeout_s"),
    *("triggered", "signal_kind", "resource_type", "max_attempts", "cooldown_s"),
)


@query("skills.list", owner_only=True)
def list_skills(ctx: Context, args: Paging) -> Listing[Skill]:
    """List skills, by name."""
    found = store.listing(ctx.db, args)
    return Listing(items=[_with_parameters(skill) for skill in found.items], total=found.total)


@query("skills.get", owner_only=True)
def get_skill(ctx: Context, args: ById) -> Skill:
    """Read a skill."""
    return _with_parameters(store.get(ctx.db, args.id))


@query("skills.runs", owner_only=True)
def list_runs(ctx: Context, args: ListSkillRuns) -> Listing[SkillRun]:
    """List a skill's runs, and the times that it stopped trying, newest first."""
    return store.list_runs(ctx.db, store.get(ctx.db, args.id).id, args)


@command("skills.create", owner_only=True)
def create_skill(ctx: Context, args: CreateSkill) -> Skill:
    """Write a skill: a named command with parameters, to run by hand or on a signal."""
    return _save_skill(ctx, None, Skill(**ctx.new_entity_fields(), **_skill_fields(ctx, args, new=True)))


@command("patterns.promote", owner_only=True)
def promote_pattern(ctx: Context, args: PromotePattern) -> Skill:
    """Make a skill of a pattern. No agent gains a right by this."""
    pattern = patterns.get(ctx.db, args.id)
    if overwrites_file(pattern.template):
        raise Conflict(f"This pattern cannot become a skill. {WARNING}", code="overwrites_file")
    if pattern.status == "quarantined":
        raise Conflict("This pattern is quarantined. Validate it first.", code="quarantined")
    if not (worked := outcomes.list_successes(ctx.db, pattern.id)):
        raise Conflict("This pattern has not worked on any of your resources.", code="unproven")
    elsewhere = pattern.run_on == "other"
    learnt = {
        **pattern.model_dump(include={"signal_kind", "resource_type", "run_on"}),
        "pattern_id": pattern.id,
        "command": pattern.template,
        "target_id": worked[0].target_id if elsewhere else None,
        "resource_ids": list({outcome.resource_id for outcome in (worked[:1] if elsewhere else worked)}),
    }
    return _save_skill(
        ctx, None, Skill(**ctx.new_entity_fields(), **learnt | _skill_fields(ctx, args, new=True))
    )


@command("skills.update", owner_only=True)
def update_skill(ctx: Context, args: UpdateSkill) -> Skill:
    """Change a skill."""
    outcomes.lock_learning(ctx.db)
    before = store.get(ctx.db, args.id)
    after = before.with_changes(**_skill_fields(ctx, args))
    if after.run_on == "other" and not (after.target_id or args.run_on):
        after = after.with_changes(
            run_on="resource"
        )  # `target: null` takes back what giving a target has set.
    return _save_skill(ctx, before, after)


@command("skills.delete", owner_only=True)
def delete_skill(ctx: Context, args: ById) -> Skill:
    """Remove a skill for good, and withdraw what it has asked for. Its executions stay."""
    outcomes.lock_learning(ctx.db)
    skill = store.get(ctx.db, args.id)
    cancel_executions(ctx, store.lock_unstarted_executions(ctx.db, skill_id=skill.id))
    store.delete(ctx.db, skill.id)
    audit.record(ctx, skill, None)
    return _with_parameters(skill)


@command("skills.run", owner_only=True)
def run_skill(ctx: Context, args: RunSkill) -> SkillRun:
    """Request a skill's command for a resource, as its agent. No limit on attempts or cool-down applies."""
    skill = store.get(ctx.db, args.id)
    _refuse_unused_parameters("parameters", args.parameters, skill)
    resource = resources.get_resource(ctx, ByResource(id=args.resource))
    return submit_skill_run(
        ctx, skill, resource, build_run_request(ctx, skill, resource, "started by hand", args.parameters)
    )


def build_run_request(
    ctx: Context, skill: Skill, resource: Resource, occasion: str, given: dict[str, str] | None = None
) -> Run:
    values = skill.defaults | resources.command_values(ctx, resource) | (given or {})
    if missing := [name for name in templates.parameter_names(skill.command) if name not in values]:
        raise Invalid(f"{', '.join(missing)}: neither {resource.name} nor the skill has a value for this")
    fields = {
        "target": str(fixes.resolve_command_target(ctx, resource, skill.run_on, skill.target_id)),
        "command": templates.fill_template(skill.command, values),
        "purpose": f"The skill “{skill.name}” for {resource.name}, {occasion}.",
        "timeout_s": skill.timeout_s,
    }
    return parse_input(Run, fields)


def submit_skill_run(
    ctx: Context, skill: Skill, resource: Resource, run: Run, signal_id: UUID | None = None
) -> SkillRun:
    agent = executions.agent_context(ctx, skill.agent_id, "skill")
    try:
        resources.get_resource(agent, ByResource(id=str(resource.id)))
        execution = executions.run_command(agent, run)
    except NotFound:
        raise Conflict(f"{skill.agent} cannot see {resource.name}, or where the command runs.") from None
    return store.add_run(ctx.db, skill.id, resource.id, signal_id, execution_id=execution.id)


def cancel_executions(ctx: Context, execution_ids: list[UUID]) -> None:
    for execution_id in execution_ids:
        with suppress(Conflict, NotFound):
            executions.cancel_execution(ctx, ById(id=execution_id))


def _skill_fields(
    ctx: Context, args: CreateSkill | PromotePattern | UpdateSkill, *, new: bool = False
) -> dict[str, Any]:
    fields = args.provided_fields(*_COPIED_FIELDS)
    if args.agent or new:
        fields["agent_id"] = resolve.agent_id(ctx.db, args.agent or DEFAULT_AGENT)
    if args.target:
        fields = {"run_on": "other", "target_id": resolve.resource_id(ctx.db, args.target)} | fields
    elif args.provided_fields("target"):
        fields["target_id"] = None
    if args.resources is not None:
        fields["resource_ids"] = list(dict.fromkeys(resolve.resource_id(ctx.db, it) for it in args.resources))
    return fields


def _save_skill(ctx: Context, before: Skill | None, after: Skill) -> Skill:
    if after.run_on != "other":
        after = after.with_changes(target_id=None)
    elif not after.target_id:
        raise Invalid("target: name the resource on which it runs")
    _refuse_unused_parameters("defaults", after.defaults, after)
    templates.fill_template(after.command, after.defaults)
    if after.signal_kind not in signals.KINDS:
        raise Invalid(f"signal_kind: should be one of {', '.join(signals.KINDS)}")
    if after.resource_type and after.resource_type not in ontology.get_ontology(ctx, Input()).types:
        raise Invalid(f"resource_type: the ontology has no type “{after.resource_type}”")
    if after.triggered:
        executions.agent_context(ctx, after.agent_id, "skill")
    store.put(ctx.db, after.with_changes(updated_at=ctx.now))
    audit.record(ctx, before, after := store.get(ctx.db, after.id))
    return _with_parameters(after)


def _refuse_unused_parameters(field: str, values: dict[str, str], skill: Skill) -> None:
    if unused := sorted(values.keys() - set(templates.parameter_names(skill.command))):
        raise Invalid(f"{field}: the command has no parameter {', '.join(f'{{{name}}}' for name in unused)}")


def _with_parameters(skill: Skill) -> Skill:
    return skill.with_changes(parameters=templates.parameter_names(skill.command))
