"""The sections for spaces, projects, pages and links."""

from contextlib import suppress
from datetime import date
from typing import Annotated
from uuid import UUID

from pydantic import Field

from functions.imports.seed import store
from functions.imports.seed.section import Fields, Section, SeedEntry, SeedRun, non_empty_fields
from functions.pages.models import Aliases, Page, UpdatePage
from functions.pages.operations import editing, saving
from functions.pages.store import pages as page_store
from functions.workspace import models as workspace
from functions.workspace.operations import links, projects, spaces
from functions.workspace.store import projects as project_store
from functions.workspace.store import spaces as space_store
from shared.context import Context
from shared.domain import slugs
from shared.domain.models import KEEP, Body, Handle, Note, Position, Slug, Tags, Title
from shared.domain.validation import matching
from shared.errors import Invalid, NotFound
from shared.operation import parse_input
from shared.store import resolve


class NamedEntry(SeedEntry):
    slug: Slug = KEEP
    """By default made from the name."""
    name: Title = KEEP

    def key(self) -> str:
        if not (self.slug or self.name):
            raise Invalid("slug: give a slug or a name")
        return self.slug or slugs.make_slug(self.name)


class EntryInSpace(NamedEntry):
    space: Handle = resolve.INBOX

    def path(self) -> str:
        return f"{self.space}/{self.key()}"


class _SpaceEntry(NamedEntry):
    description: Note = KEEP
    theme: workspace.Theme | None = None
    position: Position = KEEP


def _apply_space(run: SeedRun, entry: _SpaceEntry) -> None:
    try:
        resolve.space_id(run.ctx.db, entry.key())
    except NotFound:
        given = entry.provided_fields("description", "theme")
        new = workspace.CreateSpace(slug=entry.key(), name=entry.name or entry.slug, **given)
        spaces.create_space(run.ctx, new)
    changes = workspace.UpdateSpace(id=entry.key(), **entry.model_dump(exclude_unset=True))
    run.record_entity(entry, spaces.update_space(run.ctx, changes).id)


def _export_spaces(ctx: Context) -> dict[UUID, Fields]:
    return {
        s.id: {"slug": s.slug, "name": s.name, "description": s.description}
        | non_empty_fields(theme=s.theme, position=s.position)
        for s in (space_store.get(ctx.db, space_id) for space_id in store.slug_paths(ctx.db, "space"))
    }


class _ProjectEntry(EntryInSpace):
    description: Body = KEEP
    status: workspace.ProjectStatus = KEEP
    start_date: date | None = None
    end_date: date | None = None
    tags: Tags = KEEP
    position: Position = KEEP


def _apply_project(run: SeedRun, entry: _ProjectEntry) -> None:
    given = entry.model_dump(exclude_unset=True, exclude={"space", "position"})
    space_id = resolve.space_id(run.ctx.db, entry.space)
    project_id = store.find_by_slug(run.ctx.db, "project", space_id, entry.key())
    if project_id is None:
        fields = given | {"space": entry.space, "slug": entry.key(), "name": entry.name or entry.slug}
        project_id = projects.create_project(run.ctx, workspace.CreateProject(**fields)).id
    changes = workspace.UpdateProject(id=project_id, **given, **entry.provided_fields("position"))
    projects.update_project(run.ctx, changes)
    run.record_entity(entry, project_id)


def _export_projects(ctx: Context) -> dict[UUID, Fields]:
    names = ("slug", "name", "description", "status", "start_date", "end_date", "tags", "position")
    found = {}
    for project_id, path in store.slug_paths(ctx.db, "project").items():
        values = project_store.get(ctx.db, project_id).model_dump()
        found[project_id] = non_empty_fields(space=space_slug(path), **{name: values[name] for name in names})
    return found


class _PageEntry(SeedEntry):
    title: Title
    space: Handle = resolve.INBOX
    slug: Slug = KEEP
    project: Handle | None = None
    parent: Handle | None = None
    tags: Tags = KEEP
    aliases: Aliases = KEEP
    body_md: Body = KEEP

    def path(self) -> str:
        return f"{self.space}/{self.title}"


def _apply_page(run: SeedRun, entry: _PageEntry) -> None:
    ctx = run.ctx
    space_id, project_id = resolve.space_and_project(ctx.db, entry.space, entry.project)
    found = store.find_by_slug(ctx.db, "page", space_id, entry.slug) if entry.slug else None
    page = page_store.get(ctx.db, found) if found else page_store.find_by_title(ctx.db, space_id, entry.title)
    if page is None:
        place = {"space_id": space_id, "project_id": project_id, "parent_id": None, "slug": entry.slug or ""}
        fields = {"body_md": ""} | entry.provided_fields("title", "tags", "aliases", "body_md")
        page = saving.save_page(ctx, None, Page(**ctx.new_entity_fields(), **place, **fields), bulk=True)
    elif page.id in run.claimed:
        raise Invalid(f"title: another entry is the page “{page.title}” too")
    else:
        changes = entry.provided_fields("title", "project", "tags", "aliases", "body_md")
        editing.update_page(ctx, UpdatePage(id=page.id, space=entry.space, **changes))
    run.record_entity(entry, page.id)
    run.pages[space_id, entry.slug or page.slug] = page.id


def _apply_parent_and_aliases(run: SeedRun, entry: _PageEntry) -> None:
    """Set a page's parent, and its aliases again, since a rename adds one."""
    changes = entry.provided_fields("parent", "aliases")
    if entry.parent:
        space_id = resolve.space_id(run.ctx.db, entry.space)
        changes["parent"] = str(_find_page_id(run, space_id, entry.parent))
    if changes:
        editing.update_page(run.ctx, UpdatePage(id=run.settled[id(entry)], space=entry.space, **changes))


def _find_page_id(run: SeedRun, space_id: UUID | None, name: str) -> UUID:
    if space_id is None:
        return editing.resolve_page(run.ctx, name, None).id
    if by_slug := run.pages.get((space_id, name)) or store.find_by_slug(run.ctx.db, "page", space_id, name):
        return by_slug
    if titled := page_store.find_by_title(run.ctx.db, space_id, name):
        return titled.id
    raise NotFound(f"There is no page “{name}” in that space.")


def _export_pages(ctx: Context) -> dict[UUID, Fields]:
    paths = store.slug_paths(ctx.db, "page")
    slug_of: dict[UUID | None, str] = {
        key: path.partition("/")[2] for key, path in (paths | store.slug_paths(ctx.db, "project")).items()
    }
    found = {}
    for page in (page_store.get(ctx.db, page_id) for page_id in paths):
        place = {"space": space_slug(paths[page.id]), "slug": page.slug}
        above = {"project": slug_of.get(page.project_id), "parent": slug_of.get(page.parent_id)}
        fields = non_empty_fields(title=page.title, **place, **above, tags=page.tags, aliases=page.aliases)
        found[page.id] = fields | {"body_md": page.body_md}
    return found


_End = Annotated[
    str,
    matching(
        r"^(space|project|page|resource):.",
        "should be space:, project:, page: or resource:, and then a name",
        max_length=700,
    ),
]


class _LinkEntry(SeedEntry):
    start: _End = Field(alias="from")
    """Such as `page:lab/restarting-caddy` or `resource:lab/caddy`."""
    to: _End
    relation: workspace.Relation = "related"


def _apply_link(run: SeedRun, entry: _LinkEntry) -> None:
    from_type, from_id = _resolve_end(run, entry.start)
    to_type, to_id = _resolve_end(run, entry.to)
    ends = {"from_type": from_type, "from_id": from_id, "to_type": to_type, "to_id": to_id}
    link = links.create_link(run.ctx, parse_input(workspace.CreateLink, ends | {"relation": entry.relation}))
    run.record_entity(entry, link.id)


def _resolve_end(run: SeedRun, text: str) -> tuple[str, UUID | None]:
    db, (kind, _, name) = run.ctx.db, text.partition(":")
    name, space_id = name.strip(), None
    if kind == "space":
        return kind, resolve.space_id(db, name)
    if kind == "resource":
        return kind, resolve.resource_id(db, name)
    if "/" in name:
        with suppress(NotFound):  # A page's title may hold a slash too.
            space_id, name = resolve.space_id(db, space_slug(name)), name.partition("/")[2]
    found = _find_page_id(run, space_id, name) if kind == "page" else resolve.project_id(db, name, space_id)
    return kind, found


def space_slug(path: str) -> str:
    return path.partition("/")[0]


SPACES = Section("spaces", _SpaceEntry, [_apply_space], _export_spaces, _SpaceEntry.key, ("slug",))
PROJECTS = Section(
    "projects", _ProjectEntry, [_apply_project], _export_projects, _ProjectEntry.path, ("space", "slug")
)
PAGES = Section("pages", _PageEntry, [_apply_page, _apply_parent_and_aliases], _export_pages, _PageEntry.path)
LINKS = Section(
    "links",
    _LinkEntry,
    [_apply_link],
    lambda ctx: store.exportable_links(ctx.db),
    lambda link: f"{link.start} {link.relation} {link.to}",
    ("from", "relation", "to"),
)
