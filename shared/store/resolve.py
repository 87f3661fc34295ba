"""Resolves slugs and ids, as users give them, within the actor's scopes."""

import re
from typing import overload
from uuid import UUID

from psycopg.rows import DictRow

from shared.db import Db
from shared.errors import Invalid, NotFound

INBOX = "inbox"


@overload
def space_id(db: Db, handle: str) -> UUID: ...
@overload
def space_id(db: Db, handle: None) -> None: ...
def space_id(db: Db, handle: str | None) -> UUID | None:
    if handle is None:
        return None
    found: UUID | None = db.value(
        """SELECT id FROM spaces
           WHERE lower(%(handle)s) IN (slug, id::text) AND in_scope(%(scope)s, 'space', id)""",
        handle=handle,
    )
    if found is None:
        raise NotFound(f"There is no space “{handle}”.")
    return found


_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def agent_id(db: Db, handle: str) -> UUID:
    sql = "SELECT id FROM agents WHERE lower(%(handle)s) IN (slug, id::text) AND deleted_at IS NULL"
    found: UUID | None = db.value(sql, handle=handle)
    if found is None:
        raise NotFound(f"There is no agent “{handle}”.")
    return found


def resource_id(db: Db, handle: str, space: UUID | None = None) -> UUID:
    """Return a resource's id. If several spaces have that slug, `space` or writing `space/slug` chooses one."""
    rows = db.rows(
        """SELECT r.id, r.space_id FROM resources r JOIN spaces s ON s.id = r.space_id
           WHERE (r.id = %(id)s OR r.slug = lower(%(slug)s) AND lower(%(handle)s) IN (r.slug, s.slug || '/' || r.slug))
             AND r.deleted_at IS NULL AND in_scope(%(scope)s, 'resource', r.space_id)""",
        handle=handle,
        id=handle if _UUID.fullmatch(handle) else None,
        slug=handle.rpartition("/")[2],
    )
    rows = [row for row in rows if row["space_id"] == space] or rows or _find_merge_target(db, handle)
    if not rows:
        raise NotFound(f"There is no resource “{handle}”.")
    if len(rows) > 1:
        raise Invalid(f"Several spaces have a resource “{handle}”: give its id, or write `space/{handle}`.")
    found: UUID = rows[0]["id"]
    return found


def _find_merge_target(db: Db, handle: str) -> list[DictRow]:
    """Find the resource that the one with this slug or id was merged into."""
    return db.rows(
        """SELECT n.id FROM resources o JOIN resources n ON n.id = o.merged_into
           WHERE lower(%(handle)s) IN (o.slug, o.id::text) AND n.deleted_at IS NULL
             AND in_scope(%(scope)s, 'resource', o.space_id) AND in_scope(%(scope)s, 'resource', n.space_id)
           ORDER BY o.deleted_at DESC LIMIT 1""",
        handle=handle,
    )


def project_id(db: Db, handle: str | None, space: UUID | None) -> UUID | None:
    return None if handle is None else _find_project(db, handle, space)[1]


def space_and_project(
    db: Db, space: str | None, project: str | None, near: UUID | None = None
) -> tuple[UUID, UUID | None]:
    """Return where a thing goes: the given space, else its project's space, else the inbox.

    Where several spaces have a project with that slug, the one in the space `near` is meant.
    """
    if project is not None:
        return _find_project(db, project, space_id(db, space), near)
    try:
        return space_id(db, space or INBOX), None
    except NotFound:
        if space is None:
            raise Invalid("space: name one of your spaces; the inbox is not among them") from None
        raise


def _find_project(db: Db, handle: str, space: UUID | None, near: UUID | None = None) -> tuple[UUID, UUID]:
    rows = db.rows(
        """SELECT space_id, id FROM projects
           WHERE lower(%(handle)s) IN (slug, id::text) AND deleted_at IS NULL
             AND (%(space)s::uuid IS NULL OR space_id = %(space)s)
             AND in_scope(%(scope)s, 'project', space_id)""",
        handle=handle,
        space=space,
    )
    rows = [row for row in rows if row["space_id"] == near] or rows
    if not rows:
        raise NotFound(f"There is no project “{handle}”{' in that space' if space else ''}.")
    if len(rows) > 1:
        raise Invalid(f"project: several spaces have a project “{handle}”; name the space too")
    return rows[0]["space_id"], rows[0]["id"]
