"""The brief's own queries."""

from datetime import datetime
from uuid import UUID

from functions.brief.models import RecentChange
from functions.monitoring.models.values import WORST_FIRST
from shared.db import Db
from shared.domain.rights import Actor


def pin_times(db: Db, resource_ids: list[UUID], now: datetime) -> dict[UUID, datetime]:
    """Return when each of these resources that is pinned now was pinned."""
    rows = db.rows(
        """SELECT resource_id, created_at FROM health_pins
           WHERE resource_id = ANY(%(ids)s) AND deleted_at IS NULL AND (until IS NULL OR until > %(now)s)""",
        ids=resource_ids,
        now=now,
    )
    return {row["resource_id"]: row["created_at"] for row in rows}


def list_changes(
    db: Db, resource_ids: list[UUID], since: datetime, until: datetime, limit: int
) -> list[RecentChange]:
    """List the edits to these resources, one for each operation: adding a resource also adds its checks."""
    return db.all(
        RecentChange,
        """SELECT 'change' AS kind, * FROM (
               SELECT DISTINCT ON (change_id) * FROM audit_log
               WHERE in_scope(%(scope)s, 'resource', space_id) AND occurred_at BETWEEN %(since)s AND %(until)s
                 AND entity_id = ANY(%(ids)s || ARRAY(
                     SELECT id FROM checks WHERE resource_id = ANY(%(ids)s)
                     UNION ALL SELECT id FROM health_pins WHERE resource_id = ANY(%(ids)s)
                     UNION ALL SELECT d.id FROM dependencies d WHERE resource_id = ANY(%(ids)s) AND (
                         SELECT in_scope(%(scope)s, 'resource', space_id) FROM resources WHERE id = depends_on_id)))
               ORDER BY change_id, seq) AS entries
           ORDER BY seq DESC LIMIT %(limit)s""",
        ids=resource_ids,
        since=since,
        until=until,
        limit=limit,
    )


def list_commands(
    db: Db, actor: Actor, resource_ids: list[UUID], since: datetime, until: datetime, limit: int
) -> list[RecentChange]:
    """List the commands that acted on these resources, or on a neighbour that shares a machine's shell."""
    own = "%(me)s::uuid IS NULL OR x.agent_id = %(me)s"
    return db.all(
        RecentChange,
        f"""SELECT 'command' AS kind, x.started_at AS occurred_at, x.requested_by AS actor_name,
                   CASE WHEN x.agent_id IS NULL THEN 'owner' ELSE 'agent' END AS actor_kind,
                   'execution' AS entity_type, x.id AS entity_id, r.name AS title, x.status AS action,
                   CASE WHEN {own} THEN nullif(x.purpose, '') END AS reason,
                   CASE WHEN {own} THEN x.command END AS command
            FROM executions x JOIN resources r ON r.id = x.resource_id
            WHERE in_scope(%(scope)s, 'resource', r.space_id) AND x.risk <> 'read_only'
              AND x.started_at BETWEEN %(since)s AND %(until)s AND (x.status <> 'failed' OR x.exit_code IS NOT NULL)
              AND (r.id = ANY(%(ids)s) OR x.watched && %(ids)s
                   OR x.risk <> 'reversible_low' AND r.ssh IS NULL AND NOT r.lineage && ARRAY['machine', 'container']
                      AND EXISTS (SELECT FROM dependencies WHERE resource_id = r.id AND kind = 'runs_on'
                                  AND deleted_at IS NULL AND depends_on_id = ANY(%(ids)s)))
            ORDER BY x.started_at DESC LIMIT %(limit)s""",
        me=actor.id,
        ids=resource_ids,
        since=since,
        until=until,
        limit=limit,
    )


def linked_documents(db: Db, resource_ids: list[UUID]) -> dict[UUID, tuple[str, bool]]:
    """Return the title of each document linked to these resources, and whether it is linked as a runbook."""
    rows = db.rows(
        """SELECT i.id, i.title, bool_or(relation = 'runbook') AS is_runbook
           FROM (SELECT from_id AS id, relation FROM links WHERE to_id = ANY(%(ids)s) AND deleted_at IS NULL
                 UNION ALL SELECT to_id, relation FROM links WHERE from_id = ANY(%(ids)s) AND deleted_at IS NULL) AS l
           JOIN search_items i USING (id)
           WHERE NOT hidden AND type NOT IN ('resource', 'project') AND in_scope(%(scope)s, type, space_id)
           GROUP BY i.id, i.title ORDER BY i.title""",
        ids=resource_ids,
    )
    return {row["id"]: (row["title"], row["is_runbook"]) for row in rows}


def worst_first(db: Db, depths: dict[UUID, int], limit: int) -> list[UUID]:
    """Return the first of these resources by their status, then their depth, then their name."""
    return db.column(
        """SELECT r.id FROM jsonb_each(%(depths)s) AS given (id, depth)
           JOIN resources r ON r.id = given.id::uuid LEFT JOIN resource_health h ON h.resource_id = r.id
           ORDER BY array_position(%(statuses)s::text[], coalesce(h.status, 'unknown')), depth, lower(r.name), r.id
           LIMIT %(limit)s""",
        depths={id_.hex: depth for id_, depth in depths.items()},
        statuses=list(WORST_FIRST),
        limit=limit,
    )
