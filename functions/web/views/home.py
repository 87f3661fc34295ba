"""The landing page, recent activity, the first-run checklist and this browser's settings."""

from contextlib import suppress
from dataclasses import dataclass

from functions.agents.operations import list_agents
from functions.capture.operations.refs import list_refs
from functions.pages.operations.reading import list_titles
from functions.web.addresses import item_url
from functions.web.operations import list_recent
from functions.web.view import Done, Screen, View, Visit
from functions.web.views.today import has_urgent_items
from functions.workspace.operations.projects import list_projects
from functions.workspace.operations.spaces import get_space, list_spaces
from functions.workspace.operations.tasks import list_tasks
from shared.errors import Forbidden, Invalid, NotFound

LAST_SPACE_COOKIE = "void_space"

_CHECKLIST_HIDDEN = "void_checklist_hidden"


@dataclass(frozen=True)
class ChecklistProgress:
    space: bool
    project: bool
    capture: bool
    page: bool
    agent: bool


def checklist_progress(visit: Visit) -> ChecklistProgress | None:
    """Return which first-run steps are done, or None if all are done or the owner has hidden the checklist."""
    if visit.actor.is_agent or visit.request.cookies.get(_CHECKLIST_HIDDEN):
        return None
    done = [visit.count(list_spaces) > 1]
    counts = (visit.count(list_projects), visit.count(list_refs, reading_list=True), visit.count(list_titles))
    done += [count > 0 for count in counts]
    # The built-in companions do not count as agents that the owner connected.
    done.append(any(it.last_seen_at or not it.provider for it in visit.list_all(list_agents)))
    return None if all(done) else ChecklistProgress(*done)


def _show_landing_page(visit: Visit) -> Screen | Done:
    if has_urgent_items(visit):
        return Done(to="/today")
    with suppress(NotFound, Invalid, Forbidden):
        return Done(to=item_url(visit.call(get_space, id=visit.request.cookies.get(LAST_SPACE_COOKIE, ""))))
    if visit.actor.is_agent and (seen := visit.call(list_spaces, limit=1).items):
        return Done(to=item_url(seen[0]))
    return _show_recent_activity(visit)


def _show_recent_activity(visit: Visit) -> Screen:
    return Screen(
        "activity.html",
        recent=visit.query(list_recent),
        doing=visit.call(list_tasks, status=["doing", "blocked"], limit=8),
        checklist=checklist_progress(visit),
    )


VIEWS = [
    View("GET", "/", _show_landing_page),
    View("GET", "/activity", _show_recent_activity),
    View("GET", "/settings", lambda visit: Screen("settings.html")),
    View("POST", "/checklist/hide", lambda visit: Done(cookies={_CHECKLIST_HIDDEN: "yes"})),
    View(
        "POST",
        "/theme/<any(dark, light, system):theme>",
        lambda visit, theme: Done(cookies={"void_theme": theme}),
        as_owner=True,
    ),
]
