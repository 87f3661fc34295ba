"""The sections for the ontology, resources and the execution policy."""

from collections import defaultdict
from typing import Annotated
from uuid import UUID

from pydantic import BeforeValidator

from functions.execution.models.policy import SetPolicy
from functions.execution.operations import policy
from functions.imports.seed import masked, store
from functions.imports.seed.knowledge import EntryInSpace, space_slug
from functions.imports.seed.section import ONLY_ENTRY, Fields, Section, SeedRun, non_empty_fields, sort_keys
from functions.inventory.models import Details, Handles, Resource
from functions.inventory.ontology import RUNS_ON, Name, Ontology
from functions.inventory.operations import dependencies, ontology, resources
from functions.inventory.store import dependencies as dependency_store
from functions.inventory.store import ontology as ontology_store
from functions.inventory.store import resources as resource_store
from shared.context import Context
from shared.domain.masking import mask_json
from shared.domain.models import KEEP, Handle, Input, Tags
from shared.errors import Invalid, NotFound
from shared.store import resolve


def _as_list(given: object) -> object:
    return [] if given is None else given if isinstance(given, list) else [given]


_OneOrMore = Annotated[Handles, BeforeValidator(_as_list)]


class _ResourceEntry(EntryInSpace, Details):
    type: Name = KEEP
    lifecycle: Name = KEEP
    """Taken as it is: a seed says where things stand, not how they got there."""
    project: Handle | None = None
    tags: Tags = KEEP
    runs_on: _OneOrMore = KEEP
    needs: _OneOrMore = KEEP
    dependencies: dict[Name, _OneOrMore] = {}
    """The other kinds. For each kind that is given, the list is complete."""


def _apply_resource(run: SeedRun, entry: _ResourceEntry) -> None:
    ctx = run.ctx
    space_id, project_id = resolve.space_and_project(ctx.db, entry.space, entry.project)
    if found := store.find_by_slug(ctx.db, "resource", space_id, entry.key()):
        before = start = resource_store.get(ctx.db, found, lock=True)
    else:
        names = {"slug": entry.key(), "name": entry.key(), "type": (kind := entry.type or "service")}
        before = None
        lifecycle = resources.initial_lifecycle_state(ctx, kind)
        start = Resource(**ctx.new_entity_fields() | names, space_id=space_id, lifecycle=lifecycle)
    changes = entry.provided_fields("name", "type", "lifecycle", "tags")
    changes |= {"project_id": project_id} if entry.provided_fields("project") else {}
    after = _with_details(run, start, entry).with_changes(**changes)
    run.record_entity(entry, resources.save(ctx, before, after).id)


def _with_details(run: SeedRun, resource: Resource, entry: _ResourceEntry) -> Resource:
    url = masked.keep_stored_secrets(run, entry.provided_fields("url"), {"url": resource.url})
    attributes = masked.keep_stored_secrets(run, entry.attributes, resource.attributes)
    masked.warn_of_masks(run, url | attributes)
    # An update refuses a new mask, but a seed keeps it, to show the owner where the secret belongs.
    resource = resource.with_changes(**url, attributes=resource.attributes | attributes)
    return resources.with_details(resource, entry.model_copy(update=url | {"attributes": attributes}))


def _apply_dependencies(run: SeedRun, entry: _ResourceEntry) -> None:
    ctx = run.ctx
    resource = resource_store.get(ctx.db, run.settled[id(entry)])
    for kind, names in (entry.dependencies | entry.provided_fields(RUNS_ON, "needs")).items():
        try:
            others = [resource_store.get_by_handle(ctx.db, name, resource.space_id) for name in names]
        except (Invalid, NotFound) as error:
            raise Invalid(f"{kind}: {error.message}") from None
        for edge in dependency_store.list_outgoing(ctx.db, resource.id, kind):
            if edge.depends_on_id not in {other.id for other in others}:
                dependencies.save(ctx, edge, edge.with_changes(deleted_at=ctx.now))
        for other in others:
            dependencies.ensure_dependency(ctx, resource, kind, other)


def _export_resources(ctx: Context) -> dict[UUID, Fields]:
    paths, projects = store.slug_paths(ctx.db, "resource"), store.slug_paths(ctx.db, "project")
    edges: dict[UUID, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for edge in dependency_store.list_live(ctx.db):
        here = f"{space_slug(paths[edge.resource_id])}/"
        edges[edge.resource_id][edge.kind].append(paths[edge.depends_on_id].removeprefix(here))
    live = {resource.id: resource for resource in resource_store.list_live(ctx.db)}
    return {
        key: _resource_fields(live[key], path, projects.get(live[key].project_id or key, ""), edges[key])
        for key, path in paths.items()
    }


def _resource_fields(resource: Resource, path: str, project: str, edges: dict[str, list[str]]) -> Fields:
    plain = "slug name type lifecycle description host url version protected tags"
    others = {kind: sorted(names) for kind, names in sorted(edges.items())}
    runs_on = others.pop(RUNS_ON, [])
    return non_empty_fields(
        space=space_slug(path),
        **{name: getattr(resource, name) for name in plain.split()} | {"url": mask_json(resource.url)},
        project=project.partition("/")[2],
        attributes=sort_keys(mask_json(resource.attributes)),
        ssh=resource.ssh and resource.ssh.model_dump(exclude_none=True),
        credentials=sort_keys(resource.credentials),
        runs_on=runs_on[0] if len(runs_on) == 1 else runs_on,
        needs=others.pop("needs", []),
        dependencies=others,
    )


def _export_ontology(ctx: Context) -> dict[UUID, Fields]:
    return {ONLY_ENTRY: sort_keys(ontology_store.get(ctx.db).model_dump(exclude_defaults=True))}


ONTOLOGY = Section(
    "ontology", Ontology, [lambda run, entry: ontology.save_ontology(run.ctx, entry)], _export_ontology
)
RESOURCES = Section(
    "resources",
    _ResourceEntry,
    [_apply_resource, _apply_dependencies],
    _export_resources,
    _ResourceEntry.path,
    ("space", "slug"),
    "inventory",
)


def _export_policy(ctx: Context) -> dict[UUID, Fields]:
    # Without the pause switch: seeding last week's export must not lift a pause.
    found = policy.get_policy(ctx, Input()).model_dump(exclude={"paused"})
    return {ONLY_ENTRY: found | {"resources": sort_keys(found["resources"])}}


POLICY = Section("policy", SetPolicy, [lambda run, entry: policy.set_policy(run.ctx, entry)], _export_policy)
