"""Spaces and projects. Both are places where things are filed, and both have the same tabs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from functions.capture.operations.refs import list_refs
from functions.conversations.operations import list_conversations
from functions.inventory.operations.resources import list_resources
from functions.mirror.operations.docs import list_docs
from functions.pages.models import PageSummary
from functions.pages.operations.journal import append_journal_entry
from functions.pages.operations.reading import list_pages, list_titles, render_page
from functions.trash.moving import move_project
from functions.web.addresses import item_url
from functions.web.view import MAX_LIMIT, Done, Screen, View, Visit, command_view, trash_view
from functions.web.views import home
from functions.web.views.links import linked_items, render_with_wikilinks
from functions.workspace.models import OPEN_TASKS, Project, Space
from functions.workspace.operations import projects, spaces
from functions.workspace.operations.tasks import list_tasks
from shared.errors import NotFound
from shared.operation import Operation

_OVERVIEW_LIMIT = 6
_DONE_TASK_LIMIT = 100


@dataclass(frozen=True)
class Place:
    """A space, or a project in it."""

    space: Space
    project: Project | None = None

    @property
    def path(self) -> str:
        return item_url(self.project or self.space)

    @property
    def filters(self) -> dict[str, Any]:
        return {"space": str(self.space.id), "project": self.project and str(self.project.id)}

    @property
    def key(self) -> str:
        """Return the value that stands for this place in a form's `place` field."""
        return "/".join(filter(None, self.filters.values()))


@dataclass(frozen=True)
class Tab:
    """A tab of a space or project. The template places/NAME.html shows the values that `load` returns."""

    name: str
    label: str
    load: Callable[[Visit, Place], dict[str, Any]]
    entity_type: str = "space"
    in_projects: bool = True


def _load_overview_tab(visit: Visit, place: Place) -> dict[str, Any]:
    glance = place.filters | {"limit": _OVERVIEW_LIMIT}
    values = {
        "tasks": visit.call(list_tasks, **place.filters, status=OPEN_TASKS, limit=8),
        "pages": visit.call(list_titles, **glance),
        "refs": visit.call(list_refs, **glance, reading_list=True),
        "conversations": visit.call(list_conversations, **glance),
    }
    if project := place.project:
        done = visit.call(list_tasks, **place.filters, status=["done"], limit=1).total
        about = render_with_wikilinks(visit, project.description, project.space_id)
        return values | {"done": done, "about": about, "connections": linked_items(visit, project)}
    open_tasks = visit.call(list_tasks, **place.filters, status=OPEN_TASKS, limit=MAX_LIMIT).items
    open_in = Counter(task.project_id for task in open_tasks)
    return values | {"open_in": open_in, "checklist": home.checklist_progress(visit)}


def _load_tasks_tab(visit: Visit, place: Place) -> dict[str, Any]:
    """Load the tasks by status. Finished tasks pile up, so each status is read, and can be paged, separately."""
    chosen = visit.request.args.get("status")
    if chosen:
        columns = {chosen: visit.query(list_tasks, **place.filters, status=[chosen], limit=_DONE_TASK_LIMIT)}
    else:
        limits = dict.fromkeys(OPEN_TASKS, MAX_LIMIT) | {"done": _DONE_TASK_LIMIT}
        columns = {s: visit.call(list_tasks, **place.filters, status=[s], limit=n) for s, n in limits.items()}
    return {"columns": columns, "chosen": chosen, "board": visit.request.args.get("view") == "board"}


def _load_pages_tab(visit: Visit, place: Place) -> dict[str, Any]:
    pages = visit.query(list_titles, **place.filters, order="position", journal=False, limit=MAX_LIMIT)
    shown = {page.id for page in pages.items}
    under: dict[UUID | None, list[PageSummary]] = {}
    for page in pages.items:
        under.setdefault(page.parent_id if page.parent_id in shown else None, []).append(page)
    return {"pages": pages, "under": under}


def _load_refs_tab(visit: Visit, place: Place) -> dict[str, Any]:
    """Load the references. Files that belong to a page or another item are listed only when asked for."""
    filters = place.filters | {"reading_list": visit.request.args.get("reading_list") or "true"}
    return {"refs": visit.query(list_refs, **filters, limit=48), "filters": filters}


def _load_journal_tab(visit: Visit, place: Place) -> dict[str, Any]:
    days = visit.query(list_pages, **place.filters, journal=True, limit=14)
    return {"days": days, "html": {day.id: visit.call(render_page, id=day.id).html for day in days.items}}


def _list_tab(name: str, label: str, listing: Operation[Any, Any], entity_type: str) -> Tab:
    """Build a tab that shows one list, which its template gets under the tab's name."""

    def load(visit: Visit, place: Place) -> dict[str, Any]:
        return {name: visit.query(listing, **place.filters)}

    return Tab(name, label, load, entity_type)


TABS = [
    Tab("overview", "Overview", _load_overview_tab),
    Tab("tasks", "Tasks", _load_tasks_tab, "task"),
    Tab("pages", "Pages", _load_pages_tab, "page"),
    Tab("refs", "References", _load_refs_tab, "ref"),
    _list_tab("conversations", "Conversations", list_conversations, "conversation"),
    _list_tab("resources", "Resources", list_resources, "resource"),
    _list_tab("docs", "Source docs", list_docs, "source_doc"),
    Tab("journal", "Journal", _load_journal_tab, "page", in_projects=False),
]


def _show_tab(visit: Visit, place: Place, name: str) -> Screen:
    tabs = {t.name: t for t in TABS if visit.can_see(t.entity_type) and (t.in_projects or not place.project)}
    if name not in tabs:
        raise NotFound(f"There is no tab “{name}” here.")
    screen = Screen(f"places/{name}.html", place=place, tabs=tabs, tab=name, **tabs[name].load(visit, place))
    # A background refresh must not change which space was viewed last.
    if "HX-Request" not in visit.request.headers:
        screen.cookies[home.LAST_SPACE_COOKIE] = str(place.space.id)
    return screen


def _show_space(visit: Visit, id: str, tab: str = "overview") -> Screen:
    return _show_tab(visit, Place(visit.call(spaces.get_space, id=id)), tab)


def _show_project(visit: Visit, id: UUID, tab: str = "overview") -> Screen:
    project = visit.call(projects.get_project, id=id)
    return _show_tab(visit, Place(visit.call(spaces.get_space, id=str(project.space_id)), project), tab)


def _update_project(visit: Visit, id: UUID) -> Done:
    if "space" in visit.request.form:
        visit.submit(move_project, id=id)
    visit.submit(projects.update_project, id=id)
    return Done()


VIEWS = [
    View("GET", "/spaces/<id>", _show_space),
    View("GET", "/spaces/<id>/<tab>", _show_space),
    command_view("/spaces", spaces.create_space, to=item_url),
    command_view("/spaces/<id>", spaces.update_space),
    command_view("/spaces/<id>/settings", spaces.update_space, "Saved.", to=item_url),
    trash_view("/spaces/<id>/delete", spaces.delete_space, to=lambda _: "/activity"),
    command_view("/journal", append_journal_entry),
    View("GET", "/projects/<uuid:id>", _show_project),
    View("GET", "/projects/<uuid:id>/<tab>", _show_project),
    command_view("/projects", projects.create_project, to=item_url),
    View("POST", "/projects/<uuid:id>", _update_project),
    trash_view("/projects/<uuid:id>/delete", projects.delete_project, to=lambda it: f"/spaces/{it.space_id}"),
]
