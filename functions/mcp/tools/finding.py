"""Tools that find things."""

from datetime import date
from typing import Any

from pydantic import Field

from functions.entity_types import CONTENT_TYPES
from functions.mcp.origin import absolute_url
from functions.mcp.replies import Rows, pick_fields, rows_from_listing
from functions.mcp.tool import Reply, given_arguments, tool
from functions.mcp.tools.recorder import search_recorded_files
from functions.pages.operations.reading import list_resource_backlinks, page_surroundings
from functions.pages.operations.reports import find_duplicates, find_orphans
from functions.search import operations as searching
from functions.search.addresses import short_hit_path
from functions.search.models import Mode, SearchedType
from functions.workspace.models import ProjectStatus, Task, TaskStatus
from functions.workspace.operations import links, projects, spaces, tags, tasks
from shared.domain.models import ContentType, Count, Input
from shared.domain.rights import Actor
from shared.domain.settable import settable_names
from shared.operation import run_without_draft

_PASSAGE_LENGTH = 1200


class InSpace(Input):
    space: str | None = None
    """Slug or id."""


class Paged(InSpace):
    limit: int = Field(50, ge=1, le=200)
    offset: Count = 0


class Search(InSpace):
    query: str = ""
    """Words or a question. Put an exact phrase, such as an error message, in double quotes.
    Filters work with or without words: site:example.com, is:unread (or read, archived, favourite)."""
    project: str | None = None
    tag: str | None = None
    kind: str | None = None
    """page, task, project, conversation, doc_page (mirrored documentation) or ref;
    or a kind of reference: url, pdf, image, video, audio, text, file.
    host_file searches the machines' recorded configuration instead, by exact words."""
    after: str | None = None
    """Added on this day (YYYY-MM-DD) or later."""
    before: str | None = None
    mode: Mode | None = None
    limit: int = Field(8, ge=1, le=50)
    offset: Count = 0


@tool("Search", searching.search, "reads")
def search(agent: Actor, args: Search) -> Rows:
    """Search the owner's pages, captured web pages, PDFs, screenshots, videos, tasks and conversations, by words
    and by meaning. Each hit is an item's best passage, with its place and a url to cite. Start here."""
    if args.kind == "host_file":
        return search_recorded_files(agent, args.query, args.space, args.limit, args.offset)
    found = run_without_draft(searching.search, agent, **given_arguments(args, "query"), q=args.query)
    hits = [
        pick_fields(
            hit, "type", "id", "title", *(["kind"] if hit.kind != hit.type else []), "locator", "tags"
        )
        | {
            "snippet": hit.passage if len(hit.passage) <= _PASSAGE_LENGTH else hit.excerpt,
            "url": absolute_url(short_hit_path(hit)),
            "date": hit.created_at.astimezone().date().isoformat(),
            "score": round(hit.score, 3),
        }
        | ({"is_highlight": True} if hit.highlight_id else {})
        for hit in found.items
    ]
    read_on = "Read one with void.get_entity(type, id)."
    if any(hit.locator.page or hit.locator.seconds is not None for hit in found.items):
        read_on += " Pass its locator's page or seconds."
    hint = read_on if hits else "Nothing matched. Try other or fewer words, or drop the filters."
    return Rows(items=hits, total=found.total, next=" ".join([*found.warnings, hint]))


class SpacesOverview(Reply):
    spaces: list[dict[str, Any]]
    tags: list[str]
    """The most used ones."""
    capabilities: list[str]


@tool("Spaces and tags", spaces.list_spaces, "reads")
def list_spaces(agent: Actor, args: Input) -> SpacesOverview:
    """List the spaces that you can see, the tags in use, and your capabilities. Call it before adding something."""
    return SpacesOverview(
        spaces=[
            pick_fields(s, "id", "slug", "name", "description")
            for s in run_without_draft(spaces.list_spaces, agent, limit=200).items
        ],
        tags=[tag.name for tag in run_without_draft(tags.list_tags, agent, limit=100).items],
        capabilities=sorted(agent.capabilities),
    )


class ListProjects(Paged):
    status: ProjectStatus | None = None


@tool("List projects", projects.list_projects, "reads", about="project")
def list_projects(agent: Actor, args: ListProjects) -> Rows:
    """List projects with their status and dates."""
    found = run_without_draft(projects.list_projects, agent, **given_arguments(args))
    fields = (
        "id",
        "slug",
        "name",
        "status",
        "start_date",
        "end_date",
        "tags",
        *([] if args.space else ["space_id"]),
    )
    return rows_from_listing(
        found, args.offset, *fields, hint="void.list_tasks(project) shows a project's tasks."
    )


class ListTasks(Paged):
    project: str | None = None
    """Slug or id."""
    status: TaskStatus | None = None
    tag: str | None = None
    due_by: date | None = None


@tool("List tasks", tasks.list_tasks, "reads", about="task")
def list_tasks(agent: Actor, args: ListTasks) -> Rows:
    """List tasks with their status, priority and due date. void.get_entity has a task's body."""
    found = run_without_draft(
        tasks.list_tasks,
        agent,
        **given_arguments(args, "status"),
        status=[args.status] if args.status else [],
    )
    fields = [name for name in settable_names(Task) if name != "body"]
    return rows_from_listing(
        found, args.offset, "id", *fields, *([] if args.project else ["project_id"]), "tags"
    )


class FindRelated(Input):
    type: ContentType
    id: str
    limit: int = Field(5, ge=1, le=30)
    """How many similar items to give."""
    similar_type: SearchedType | None = None


@tool("Related things", links.list_links, "reads")
def related(agent: Actor, args: FindRelated) -> Rows:
    """What is connected to an item: its typed links, wikilinks, backlinks, parent and children, and items with
    similar content."""
    # The id of something that was merged leads to what it went into.
    own_id = run_without_draft(CONTENT_TYPES[args.type].get, agent, id=args.id).id
    found: list[dict[str, Any]] = []
    for link in run_without_draft(links.list_links, agent, entity_id=own_id, limit=100).items:
        end, direction = ("to", "outgoing") if link.from_id == own_id else ("from", "incoming")
        other = {name: str(getattr(link, f"{end}_{name}")) for name in ("type", "id", "title")}
        found.append(other | {"relation": link.relation, "direction": direction})
    if args.type == "page":
        near = run_without_draft(page_surroundings, agent, id=own_id)
        groups = {
            "parent": near.ancestors[-1:],
            "child": near.children,
            "wikilink": near.links,
            "backlink": near.backlinks,
        }
        found += [
            pick_fields(p, "type", "id", "title") | {"relation": how}
            for how, pages in groups.items()
            for p in pages
        ]
    if args.type == "resource":
        linking = run_without_draft(list_resource_backlinks, agent, id=str(own_id)).items
        found += [pick_fields(page, "type", "id", "title") | {"relation": "backlink"} for page in linking]
    if args.type != "space":
        alike = run_without_draft(
            searching.find_similar, agent, id=own_id, type=args.similar_type, limit=args.limit
        ).items
        listed = {each.get("id") for each in found}
        found += [
            pick_fields(hit, "type", "id", "title") | {"relation": "similar"}
            for hit in alike
            if str(hit.id) not in listed
        ]
    return Rows(items=found, total=len(found), next="void.suggest_link proposes a link that is missing.")


class WikiReport(Reply):
    orphans: list[dict[str, Any]]
    near_duplicates: list[dict[str, Any]]


@tool("Wiki report", find_orphans, "reads", about="page")
def wiki_report(agent: Actor, args: InSpace) -> WikiReport:
    """Find pages that nothing leads to, and pairs of pages with much the same text."""
    pairs = run_without_draft(find_duplicates, agent, space=args.space).items
    return WikiReport(
        orphans=[
            pick_fields(page, "id", "title")
            for page in run_without_draft(find_orphans, agent, space=args.space).items
        ],
        near_duplicates=[
            {
                "pages": [pick_fields(page, "id", "title") for page in (pair.first, pair.second)],
                "similarity": pair.similarity,
            }
            for pair in pairs
        ],
        next="Read the pages first, then propose the whole clean-up at once with void.draft_change_set.",
    )
