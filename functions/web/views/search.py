from collections.abc import Mapping
from urllib.parse import urlencode
from uuid import UUID

from functions.capture.shown_pictures import OwningPage
from functions.entity_types import CONTENT_TYPES
from functions.routines.models import SearchAction
from functions.routines.operations import delete_routine
from functions.routines.saved_searches import list_saved_searches, save_search
from functions.search.filters import format_filter
from functions.search.models import Hit
from functions.search.operations import search
from functions.web.view import Screen, View, Visit, command_view
from functions.web.views.links import find_owning_pages
from functions.workspace.operations.tags import list_tags
from shared.errors import Invalid

_RESULT_LIMIT = 30
_TYPED_FILTERS = ("kind", "tag", "after", "before")
_KINDS = [name for name in CONTENT_TYPES if name not in ("space", "ref")]
_KINDS += ["url", "pdf", "image", "video", "audio", "text", "file"]


def _show_search_results(visit: Visit) -> Screen:
    args = visit.request.args
    typed, results, problem = args.get("q", "").strip(), None, None
    if typed or any(args.get(name) for name in (*_TYPED_FILTERS, "place", "space", "project", "type")):
        try:
            results = visit.query(search, limit=_RESULT_LIMIT)
        except Invalid as error:
            problem = error.message
    saved = visit.list_all(list_saved_searches) if visit.may_call(list_saved_searches) else []
    groups: dict[str, list[Hit]] = {}
    for hit in results.items if results else []:
        groups.setdefault(hit.type, []).append(hit)
    tags = [tag for hit in results.items for tag in hit.tags] if results else _most_used_tags(visit)
    return Screen(
        "search.html",
        typed=typed,
        results=results,
        problem=problem,
        to_save=_with_filters_typed(typed, args),
        saved=[(it, _saved_search_url(it.action)) for it in saved],
        groups=groups,
        owners=_find_owners(visit, groups.get("ref", [])),
        tags=tags,
        kinds=_KINDS,
        shown=_RESULT_LIMIT,
    )


def _find_owners(visit: Visit, hits: list[Hit]) -> dict[UUID, OwningPage]:
    return find_owning_pages(visit, [it.id for it in hits if it.type == "ref"])


def _with_filters_typed(words: str, filters: Mapping[str, str]) -> str:
    typed = [format_filter(name, filters[name]) for name in _TYPED_FILTERS if filters.get(name)]
    return " ".join([words, *typed]).strip()


def _saved_search_url(action: SearchAction) -> str:
    query = {
        "q": action.q,
        "place": "/".join(filter(None, (action.space, action.project))),
        "tag": action.tag,
    }
    return f"/search?{urlencode({name: value for name, value in query.items() if value})}"


def _most_used_tags(visit: Visit) -> list[str]:
    return [tag.name for tag in visit.call(list_tags, limit=200).items]


def _show_quick_results(visit: Visit) -> Screen:
    typed = visit.request.args.get("q", "").strip()
    hits = visit.query(search, prefix=True, limit=7).items if typed and visit.may_call(search) else []
    return Screen("parts/palette_results.html", typed=typed, hits=hits, owners=_find_owners(visit, hits))


VIEWS = [
    View("GET", "/search", _show_search_results),
    View("GET", "/search/quick", _show_quick_results),
    command_view("/saved-searches", save_search, "The search is saved."),
    command_view("/saved-searches/<slug>/delete", delete_routine, "The saved search is deleted."),
]
