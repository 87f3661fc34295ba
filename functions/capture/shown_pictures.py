"""Finds the references that pages show as pictures. Those must last as long as their pages."""

from collections.abc import Sequence
from uuid import UUID

from shared.db import Db
from shared.domain.models import Output

# It ignores the actor's scopes, since a page that an agent cannot see needs its picture too.
_SHOWN = r"""SELECT coalesce(r.merged_into, r.id) AS ref_id, p.id AS page_id, p.space_id,
                    p.deleted_at IS NOT NULL AS is_trashed,
                    CASE WHEN in_scope(%(scope)s, 'page', p.space_id) THEN p.title END AS title
             FROM pages p JOIN spaces s ON s.id = p.space_id,
                  regexp_matches(p.body_md, '/refs/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/(?:file|thumbnail)',
                                 'g') AS address
                  JOIN refs r ON r.id = address[1]::uuid
             WHERE s.deleted_at IS NULL AND strpos(p.body_md, '/refs/') > 0
               AND r.media_type LIKE 'image/%%'"""


class ShowingPage(Output):
    ref_id: UUID
    space_id: UUID
    title: str | None
    """None if the actor cannot see the page."""


ShownPictures = dict[UUID, ShowingPage]


class OwningPage(Output):
    ref_id: UUID
    id: UUID
    title: str


def find_page_showing(db: Db, ref_id: UUID) -> ShowingPage | None:
    sql = f"SELECT * FROM ({_SHOWN}) shown WHERE ref_id = %(id)s AND NOT is_trashed ORDER BY title LIMIT 1"
    return db.first(ShowingPage, sql, id=ref_id)


def find_all_shown(db: Db) -> ShownPictures:
    """Return a page for each picture that is shown."""
    sql = f"SELECT DISTINCT ON (ref_id) * FROM ({_SHOWN}) shown WHERE NOT is_trashed ORDER BY ref_id, title"
    return {it.ref_id: it for it in db.all(ShowingPage, sql)}


def list_owning_pages(db: Db, ref_ids: Sequence[UUID]) -> list[OwningPage]:
    """List a visible page for each of these files that is not in the reading list, if one attaches or names it."""
    sql = """WITH files AS (SELECT id FROM refs WHERE id = ANY(%(ids)s) AND reading_state IS NULL),
             owned AS (
                 SELECT to_id::text AS ref_id, from_id AS page_id FROM links
                 WHERE to_id IN (SELECT id FROM files) AND relation = 'attachment' AND deleted_at IS NULL
                 UNION
                 SELECT address[1], id FROM pages, regexp_matches(body_md, '/refs/([0-9a-f-]{36})', 'g') AS address
                 WHERE EXISTS (SELECT FROM files) AND strpos(body_md, '/refs/') > 0)
             SELECT DISTINCT ON (f.id) f.id AS ref_id, p.id, p.title
             FROM files f JOIN owned ON ref_id = f.id::text JOIN pages p ON p.id = page_id
             WHERE p.deleted_at IS NULL AND in_scope(%(scope)s, 'page', p.space_id)
             ORDER BY f.id, p.created_at"""
    return db.all(OwningPage, sql, ids=list(ref_ids))


def list_shown_from_space(db: Db, space_id: UUID) -> list[ShowingPage]:
    """List each picture of a space in the trash that is still shown, with one of the pages that show it.

    A page in the trash counts, since it may be restored.
    """
    sql = f"""SELECT DISTINCT ON (ref_id) shown.* FROM ({_SHOWN}) shown JOIN refs ON refs.id = ref_id
              WHERE refs.space_id = %(space)s AND refs.deleted_at IS NULL ORDER BY ref_id, is_trashed, page_id"""
    return db.all(ShowingPage, sql, space=space_id)
