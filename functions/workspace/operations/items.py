"""The steps of creating, moving and saving that every kind of item shares."""

from collections.abc import Sequence
from typing import Any, Protocol
from uuid import UUID

from functions.search import indexing
from functions.search.models import Document, Section
from functions.workspace.models import Item, ItemUpdate, NewItem, Stub
from functions.workspace.store import items as store
from functions.workspace.store import tags as tag_store
from shared import audit
from shared.context import Context
from shared.errors import Forbidden
from shared.store import resolve


class _InSpace(Protocol):
    space_id: UUID


def require_type_in_scope(ctx: Context, entity_type: str) -> None:
    """Refuse an agent that cannot see this type.

    Call it before creating something with a unique name, since a clash would reveal what the agent cannot see.
    """
    if (types := ctx.actor.scopes.visible_types()) is not None and entity_type not in types:
        raise Forbidden(f"Your scopes leave out the type `{entity_type}`.")


def new_item_fields(ctx: Context, args: NewItem) -> dict[str, Any]:
    """Return the fields that every new item starts with."""
    space_id, project_id = resolve.space_and_project(ctx.db, args.space, args.project)
    return {**ctx.new_entity_fields(), "space_id": space_id, "project_id": project_id, "tags": args.tags}


def placement_changes(ctx: Context, item: _InSpace, args: ItemUpdate) -> dict[str, Any]:
    """Return the changes to an item's space, project and tags that an update asks for."""
    changes = args.provided_fields("tags")
    if args.project is not None:
        space_id, project_id = resolve.space_and_project(ctx.db, args.space, args.project, near=item.space_id)
        return {**changes, "space_id": space_id, "project_id": project_id}
    space_id = resolve.space_id(ctx.db, args.space) if args.space else item.space_id
    if space_id != item.space_id or "project" in args.model_fields_set:
        changes |= {"space_id": space_id, "project_id": None}
    return changes


def search_document(item: Item, sections: Sequence[Section] = (), names: Sequence[str] = ()) -> Document:
    return Document(
        type=item.TYPE,
        id=item.id,
        kind=getattr(item, "kind", item.TYPE),
        title=item.label(),
        space_id=item.space_id,
        project_id=item.project(),
        tags=item.tags,
        names=list(names),
        sections=list(sections),
        created_at=item.created_at,
        **item.search_fields(),
    )


def sync_tags_index_and_audit(
    ctx: Context,
    before: Item | None,
    after: Item,
    text: str | None = None,
    *,
    names: Sequence[str] = (),
    bulk: bool = False,
    then: str | None = None,
    embed: bool = True,
) -> None:
    """Update the tags, the search index and the audit log for a row just written. Give `text` if it changed."""
    tag_store.update_tags(ctx.db, after.TYPE, after.id, before.tags if before else [], after.tags)
    if text is not None:
        sections = [Section(text=text)] if text else []
        indexing.index_document(
            ctx, search_document(after, sections, names), bulk=bulk, then=then, embed=embed
        )
    else:
        indexing.update_labels(ctx, search_document(after, names=names))
    if before and before.deleted_at != after.deleted_at:
        indexing.set_hidden(ctx, after.id, bool(after.deleted_at))
    audit.record(ctx, before, after)


def text_if_changed(before: Item | None, after: Item, field: str) -> str | None:
    text: str = getattr(after, field)
    return None if before and getattr(before, field) == text else text


def delete_orphan_tags_and_links(ctx: Context) -> None:
    store.delete_orphan_tags_and_links(ctx.db)


def get_stub(ctx: Context, entity_type: str, entity_id: UUID) -> Stub:
    """Return the type, id and title of any entity that the actor can see."""
    return store.get_stub(ctx.db, entity_type, entity_id)


def index_and_audit_new_items(ctx: Context, named: Sequence[tuple[Item, list[str]]], *, bulk: bool) -> None:
    """Tag, index and audit many new items that have no text yet. Each comes with its other names."""
    indexing.index_labels(ctx, [search_document(item, names=names) for item, names in named], bulk=bulk)
    tag_store.add_all(ctx.db, [(item.TYPE, item.id, tag) for item, _ in named for tag in item.tags])
    audit.record_created(ctx, [item for item, _ in named])
