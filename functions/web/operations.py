"""Queries over every entity type, which only the web app needs."""

from datetime import datetime
from uuid import UUID

from functions.capture import shown_pictures
from functions.capture.shown_pictures import OwningPage
from functions.trash.models import StubWithParents
from shared.context import Context
from shared.domain.models import ById, Input, Listing, Paging
from shared.operation import query
from shared.store import resolve

_VISIBLE = "SELECT * FROM entities WHERE deleted_at IS NULL AND in_scope(%(scope)s, type, space_id)"


class RecentEntity(StubWithParents):
    updated_at: datetime


class NameEntities(Input):
    ids: list[UUID]


@query("entities.name", owner_only=True)
def get_entity_titles(ctx: Context, args: NameEntities) -> Listing[StubWithParents]:
    """Get the type and title of each entity that has one of these ids."""
    found = ctx.db.all(StubWithParents, f"{_VISIBLE} AND id = ANY(%(ids)s)", ids=args.ids)
    return Listing(items=found, total=len(found))


@query("entities.owning_pages", owner_only=True)
def list_owning_pages(ctx: Context, args: NameEntities) -> Listing[OwningPage]:
    """Find the page that each of these references belongs to, as its picture or attachment."""
    found = shown_pictures.list_owning_pages(ctx.db, args.ids)
    return Listing(items=found, total=len(found))


@query("entities.alike", owner_only=True)
def list_alike(ctx: Context, args: ById) -> Listing[StubWithParents]:
    """List an entity and the 1,000 latest others of its type, beginning with those in its space."""
    sql = f"""WITH named AS ({_VISIBLE} AND id = %(id)s)
              {_VISIBLE} AND type = (SELECT type FROM named)
              ORDER BY id <> %(id)s, space_id <> (SELECT space_id FROM named), updated_at DESC LIMIT 1001"""
    found = ctx.db.all(StubWithParents, sql, id=args.id)
    return Listing(items=found, total=len(found))


@query("entities.recent", owner_only=True)
def list_recent(ctx: Context, args: Paging) -> Listing[RecentEntity]:
    """List entities of every type, the most recently changed first. Attached files are left out."""
    sql = f"{_VISIBLE} AND type NOT IN ('space', 'doc_page') AND (%(space)s::uuid IS NULL OR space_id = %(space)s)"
    sql += " AND id NOT IN (SELECT id FROM refs WHERE reading_state IS NULL)"
    space = resolve.space_id(ctx.db, args.space)
    return ctx.db.listing(RecentEntity, sql, "updated_at DESC, id", args, space=space)
