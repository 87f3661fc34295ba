"""Operations that search, and that find similar items."""

from collections.abc import Collection
from functools import partial
from uuid import UUID

from functions.search import query_embedding, scoring
from functions.search.filters import Filters, split_filters
from functions.search.models import IndexState, Results, Search, Similar
from functions.search.scored_items import ScoredItems
from functions.search.store import hits, vectors
from functions.search.store.search_filter import SearchFilter
from functions.search.text_search import TextSearch
from shared.adapters.embedders import configured_embedder
from shared.context import Context
from shared.db import Db
from shared.domain.models import Input
from shared.errors import Invalid, NotFound
from shared.operation import query
from shared.store import resolve

_CANDIDATES = 100
_EXAMPLE_LENGTH = 1500


@query("search.query")
def search(ctx: Context, args: Search) -> Results:
    """Find things by their words and by their meaning. Each hit cites its best passage."""
    return search_with_typed_filters(ctx, args, None)


def search_with_typed_filters(ctx: Context, args: Search, ids: Collection[UUID] | None) -> Results:
    """Search for what a person or an agent has typed, which may have filters among its words."""
    if not any((args.q, args.space, args.project, args.tag, args.kind, args.type, args.after, args.before)):
        cause = "Give a query to look for, or a filter."
        raise Invalid(cause, fields={"q": cause})
    try:
        words, filters = split_filters(args.q)
    except Invalid:
        if not args.prefix:
            raise
        return Results(items=[], total=0)  # The date is still being typed.
    is_unfinished = args.prefix and args.q.endswith(words)
    return search_among(ctx, args.model_copy(update={"q": words, "prefix": is_unfinished}), ids, filters)


def search_among(
    ctx: Context, args: Search, ids: Collection[UUID] | None, filters: Filters | None = None
) -> Results:
    """Search only the items with these ids, or all items if `ids` is None. All of `q` is text."""
    db, depth = ctx.db, scoring.candidate_count(args.offset + args.limit)
    filters = (filters or Filters()).with_date("after", args.after).with_date("before", args.before)
    read_filter = partial(_search_filter, db, args, ids, filters)
    if not args.q:
        return _list_newest(db, args, read_filter())
    by_meaning, within = query_embedding.start_search(db, args.q, args.mode, read_filter, depth)
    words = TextSearch(db, args.q, within, prefix=args.prefix)
    if words.query.quoted and (meaning := by_meaning.embedded().meaning):
        # Quoted phrases narrow the search, so it runs again.
        near = meaning.nearest_items(db, words.within, depth)
        by_meaning = by_meaning._replace(nearest=lambda: near)
    if args.mode == "semantic" and (meaning := by_meaning.embedded().meaning):
        found = scoring.score_by_meaning(words, meaning, by_meaning.nearest())
        items = found.load_hits(db, args.offset, args.limit)
    else:
        candidates = words.find_candidates(depth)
        with db.reusing_plans():
            found = scoring.score_hybrid(db, words, candidates, by_meaning, args.fusion)
            items = found.load_hits(db, args.offset, args.limit)
    return Results(
        items=items, total=found.total, warnings=[*words.warnings, *by_meaning.embedded().warnings]
    )


@query("search.similar")
def find_similar(ctx: Context, args: Similar) -> Results:
    """Find things like a stored one, or like a text. The score is the cosine."""
    db, own = ctx.db, None
    if args.id is None:
        meaning, warnings = query_embedding.embed_text(db, (args.text or "")[:_EXAMPLE_LENGTH])
    elif (own := hits.visible_key(db, args.id)) is None:
        raise NotFound(f"Nothing that can be searched has the id {args.id}.")
    else:
        meaning, warnings = query_embedding.embed_item(db, own)
    within = SearchFilter(space=resolve.space_id(db, args.space), type=args.type)
    if meaning is None:
        return Results(items=[], total=0, warnings=warnings)
    near = meaning.nearest_items(db, within, _CANDIDATES)
    near = {key: cosine for key, cosine in near.items() if cosine > meaning.floor and key != own}
    found = ScoredItems(near, len(near), meaning, near)
    return Results(items=found.load_hits(db, 0, args.limit), total=found.total, warnings=warnings)


@query("search.index", owner_only=True)
def read_index(ctx: Context, args: Input) -> IndexState:
    """Show how much is embedded with the current model, for example after a change of model."""
    model = configured_embedder().model
    embedded, items = vectors.embedding_progress(ctx.db, model)
    formers = vectors.other_models(ctx.db, model)
    return IndexState(model=model, former_models=formers, items=items, embedded=embedded)


def _list_newest(db: Db, args: Search, within: SearchFilter) -> Results:
    keys, total = hits.newest_keys(db, within, args.offset, args.limit)
    unscored = ScoredItems(dict.fromkeys(keys, 0), total, None, {})
    return Results(items=unscored.cite_passages(db, keys, dict.fromkeys(keys, 0)), total=total)


def _search_filter(db: Db, args: Search, ids: Collection[UUID] | None, filters: Filters) -> SearchFilter:
    space = resolve.space_id(db, args.space)
    keys = None if ids is None else hits.keys_for_ids(db, ids)
    project = resolve.project_id(db, args.project, space)
    return SearchFilter(space, project, args.tag, args.kind, args.type, keys, filters)
