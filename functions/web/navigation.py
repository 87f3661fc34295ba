"""The areas in the sidebar, and the screens that each of them lists."""

from collections.abc import Callable
from dataclasses import dataclass

from functions.web.view import Visit
from functions.web.views import inbox, jobs, today


@dataclass(frozen=True)
class Link:
    label: str
    path: str
    tabs: tuple[str, ...] = ()
    """The paths of the screen's other tabs."""
    owns: tuple[str, ...] = ()
    """Other paths under which the screen's items are shown."""
    count: Callable[[Visit], int] | None = None
    owner_only: bool = False
    """Whether it is hidden while the owner sees Void as an agent."""

    def shows(self, path: str) -> bool:
        return path in (self.path, *self.tabs)

    def contains(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{it}/") for it in (self.path, *self.tabs, *self.owns))


@dataclass(frozen=True)
class Area:
    """A fixed entry of the sidebar. It opens the first of its screens."""

    label: str
    icon: str
    """A Lucide icon's name."""
    links: list[Link]


_RESOURCE_TABS: tuple[str, ...] = (
    "/signals",
    "/signals/history",
    "/changes",
    "/recorded-files",
    "/updates",
    "/maintenance",
)
_RESOURCE_TABS += ("/status-pages", "/resources/gaps", "/ontology", "/resources/retired")
_EXECUTION_TABS: tuple[str, ...] = (
    "/file-edits",
    "/snapshots",
    "/grants",
    "/provisions",
    "/secrets",
    "/patterns",
    "/skills",
)
_EXECUTION_TABS += ("/policy", "/webhooks")

AREAS = [
    Area(
        "Today",
        "sunrise",
        [
            Link("Today", "/today", count=today.count_items),
            Link("Sacred Valley", "/valley", tabs=("/briefings", "/routines"), owner_only=True),
            Link("Activity", "/activity", tabs=("/",), owner_only=True),
        ],
    ),
    Area("Review", "check-check", [Link("Review", "/inbox", count=inbox.count_waiting)]),
    Area(
        "Read",
        "book-open",
        [
            Link("Reading list", "/refs"),
            Link("Feeds", "/feeds", tabs=("/feeds/latest",)),
            Link("Search", "/search"),
            Link("Source docs", "/source-docs", owns=("/doc-pages",)),
            Link("Import", "/import", tabs=("/import/karakeep",), owner_only=True),
            Link("Mail and scans", "/mailboxes", tabs=("/watched-folders",), owner_only=True),
            Link("Browser", "/browser", owner_only=True),
        ],
    ),
    Area(
        "Write",
        "pen-line",
        [
            Link("Pages", "/pages"),
            Link("Tags", "/tags"),
            Link("Reports", "/reports", tabs=("/reports/orphans",)),
            Link("Share links", "/share-links", owner_only=True),
            Link("Trash", "/trash"),
        ],
    ),
    Area(
        "Machines",
        "server",
        [
            Link("Resources", "/resources", tabs=_RESOURCE_TABS, owns=("/checks", "/hosts")),
            Link("Executions", "/executions", tabs=_EXECUTION_TABS),
        ],
    ),
    Area(
        "Agents",
        "bot",
        [
            Link("Agents", "/agents", owner_only=True),
            Link("Chat", "/chat", owns=("/conversations",), owner_only=True),
            Link("Memory", "/memory-folders", owner_only=True),
            Link("Audit log", "/audit", owner_only=True),
        ],
    ),
    Area(
        "Settings",
        "settings",
        [
            Link("This browser", "/settings"),
            Link("Models", "/models", owner_only=True),
            Link("Backups", "/backups", owner_only=True),
            Link("Notifiers", "/notifiers", owner_only=True),
            Link("Jobs", "/jobs", count=jobs.count_dead_letters, owner_only=True),
        ],
    ),
]


def list_visible_areas(visit: Visit) -> list[Area]:
    def keep_visible(links: list[Link]) -> list[Link]:
        return [it for it in links if not (it.owner_only and visit.actor.is_agent)]

    return [Area(it.label, it.icon, links) for it in AREAS if (links := keep_visible(it.links))]


def find_area(areas: list[Area], path: str) -> Area | None:
    """Return the area that a path belongs to. A screen that two areas list belongs to the first."""
    return next((area for area in areas if any(link.contains(path) for link in area.links)), None)
