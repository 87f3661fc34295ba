"""What other areas' tables say about a resource: its runbooks, its history and its gaps."""

from uuid import UUID

from functions.inventory.models import Gap, HistoryEntry, ListGaps, Runbook
from shared.db import Db
from shared.domain.models import Listing, Paging

# Each kind is asked of one resource at a time, which stays quick before the tables have statistics.
_RUNBOOKS = "SELECT * FROM runbooks WHERE resource_id = r.id AND in_scope(%(scope)s, type, space_id)"
_EDGES = """SELECT d.id, d.kind, b.name, b.deleted_at, b.retired_at
    FROM dependencies d, LATERAL (SELECT * FROM resources WHERE id = d.depends_on_id LIMIT 1) AS b
    WHERE d.resource_id = r.id AND d.deleted_at IS NULL AND in_scope(%(scope)s, 'resource', b.space_id)"""
_GAP_QUERIES = {
    "no_checks": """SELECT NULL::uuid, 'Nothing checks it.'
        WHERE NOT EXISTS (SELECT FROM checks WHERE resource_id = r.id AND deleted_at IS NULL AND NOT paused)""",
    "no_runbook": f"SELECT NULL::uuid, 'It has no runbook.' WHERE NOT EXISTS ({_RUNBOOKS})",
    "stale_runbook": f"""
        SELECT b.id,
               format('“%%s” was last edited on %%s, before the change of %%s.', title, updated_at::date, at::date)
        FROM ({_RUNBOOKS}) AS b, LATERAL (
            SELECT max(occurred_at) AS at FROM audit_log
            WHERE entity_id = ANY(r.id || ARRAY(SELECT id FROM dependencies WHERE resource_id = r.id))
              AND (action IN ('update', 'undo') AND diff ?| %(material)s
                   OR entity_id <> r.id AND occurred_at > b.linked_at)
              AND change_id NOT IN (SELECT change_id FROM audit_log WHERE entity_id IN (b.id, b.link_id))
        ) AS changed WHERE at > updated_at""",
    "dangling_link": """
        SELECT e.id, format('Its %%s link leads to “%%s”, which is in the trash.', relation, e.title)
        FROM links l, LATERAL (
            SELECT * FROM entities WHERE id = CASE r.id WHEN from_id THEN to_id ELSE from_id END LIMIT 1) AS e
        WHERE (from_id = r.id OR to_id = r.id) AND l.deleted_at IS NULL
          AND e.deleted_at IS NOT NULL AND in_scope(%(scope)s, e.type, e.space_id)""",
    "dangling_dependency": f"""
        SELECT id, format('It %%s %%s, which is %%s.', replace(kind, '_', ' '), name,
                          CASE WHEN deleted_at IS NULL THEN 'retired' ELSE 'in the trash' END)
        FROM ({_EDGES}) AS e WHERE coalesce(deleted_at, retired_at) IS NOT NULL""",
    "unplaced": f"""SELECT NULL::uuid, 'Nothing says what it runs on.'
        WHERE r.lineage && ARRAY['lxc', 'vm', 'container'] AND NOT EXISTS ({_EDGES} AND kind = 'runs_on')""",
}
# A new tag or description does not put a runbook out of date.
_FIELDS_THAT_OUTDATE_RUNBOOKS = ["type", "host", "url", "version", "attributes", "ssh", "credentials"]


def list_gaps(db: Db, args: ListGaps, space: UUID | None, resource: UUID | None) -> Listing[Gap]:
    kinds = [kind for kind in _GAP_QUERIES if args.kind in (None, kind)]
    found = " UNION ALL ".join(f"SELECT '{kind}', * FROM ({_GAP_QUERIES[kind]}) AS {kind}" for kind in kinds)
    sql = f"""SELECT gap.*, r.id AS resource_id, r.slug AS resource, r.name AS resource_name, r.space_id
              FROM resources r, LATERAL ({found}) AS gap (kind, about_id, detail)
              WHERE r.deleted_at IS NULL AND r.retired_at IS NULL AND in_scope(%(scope)s, 'resource', r.space_id)
                AND (%(space)s::uuid IS NULL OR r.space_id = %(space)s)
                AND (%(resource)s::uuid IS NULL OR r.id = %(resource)s)"""
    values = {"space": space, "resource": resource, "material": _FIELDS_THAT_OUTDATE_RUNBOOKS}
    return db.listing(Gap, sql, "resource, resource_id, kind, detail", args, **values)


def list_runbooks(db: Db, resource_id: UUID, paging: Paging) -> Listing[Runbook]:
    sql = """SELECT DISTINCT ON (title, id) * FROM runbooks
             WHERE resource_id = %(id)s AND in_scope(%(scope)s, type, space_id)"""
    return db.listing(Runbook, sql, "title, id", paging, id=resource_id)


def list_history(db: Db, resource_id: UUID, paging: Paging) -> Listing[HistoryEntry]:
    """List the changes to a resource, its dependencies, its checks, and the resources merged into it."""
    sql = """SELECT * FROM audit_log WHERE in_scope(%(scope)s, 'resource', space_id) AND entity_id IN (
                 SELECT id FROM resources WHERE %(id)s IN (id, merged_into)
                 UNION ALL SELECT id FROM checks WHERE resource_id = %(id)s
                 UNION ALL SELECT d.id FROM dependencies d
                 JOIN resources a ON a.id = d.resource_id JOIN resources b ON b.id = d.depends_on_id
                 WHERE %(id)s IN (a.id, b.id)
                   AND in_scope(%(scope)s, 'resource', a.space_id) AND in_scope(%(scope)s, 'resource', b.space_id))"""
    return db.listing(HistoryEntry, sql, "seq DESC", paging, id=resource_id)
