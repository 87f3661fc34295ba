"""What the tables of monitoring, execution and the inventory say about an incident."""

from datetime import datetime
from typing import Any
from uuid import UUID

from functions.execution.models.executions import Execution
from functions.monitoring.models.signals import Signal
from shared.db import Db

_EDGES = "dependencies d WHERE d.propagates AND d.deleted_at IS NULL"
_ABOVE = f"""RECURSIVE above (id) AS (
    SELECT %(resource)s::uuid
    UNION SELECT e.depends_on_id FROM above, LATERAL (SELECT * FROM {_EDGES} AND resource_id = above.id) AS e)"""


def likeliest_signal_id(db: Db, execution: Execution) -> UUID | None:
    """Find the signal that an execution was most likely for, among those open on its resources or their
    dependents.
    """
    found: UUID | None = db.value(
        f"""WITH RECURSIVE below (id) AS (
                SELECT unnest(%(watched)s::uuid[])
                UNION SELECT e.resource_id
                      FROM below, LATERAL (SELECT * FROM {_EDGES} AND depends_on_id = below.id) AS e)
            SELECT s.id FROM signals s JOIN below ON below.id = s.resource_id
            WHERE s.created_at <= %(began)s AND (s.resolved_at IS NULL OR s.resolved_at > %(began)s)
            ORDER BY s.resource_id <> ALL(%(watched)s), (s.resolved_at <= %(until)s) IS NOT TRUE,
                     s.suppressed_by IS NOT NULL, s.kind <> 'availability', s.resource_id <> %(target)s,
                     s.created_at DESC LIMIT 1""",
        watched=execution.watched,
        target=execution.resource_id,
        began=execution.started_at,
        until=execution.updated_at,
    )
    return found


def other_possible_causes(db: Db, execution: Execution, signal: Signal, until: datetime) -> dict[str, Any]:
    """Say what else happened between the command's start and `until`."""
    return db.rows(
        f"""WITH {_ABOVE} SELECT
            EXISTS (SELECT FROM signals s JOIN above ON above.id = s.resource_id
                    WHERE above.id <> %(resource)s AND kind = 'availability'
                      AND severity IN ('critical', %(severity)s) AND suppressed_by IS DISTINCT FROM %(resource)s
                      AND created_at < %(until)s AND (resolved_at IS NULL OR resolved_at > %(began)s))
                AS dependency_out,
            EXISTS (SELECT FROM executions
                    WHERE (resource_id IN (TABLE above) OR %(resource)s = ANY(watched)) AND risk <> 'read_only'
                      AND started_at < %(until)s AND coalesce(finished_at, 'infinity') > %(ended)s
                      AND (status <> 'failed' OR exit_code IS NOT NULL))
            OR EXISTS (SELECT FROM file_edits
                       WHERE %(resource)s = ANY(watched) AND started_at < %(until)s
                         AND coalesce(finished_at, 'infinity') > %(ended)s
                         AND status IN ('running', 'applied', 'undone'))
                AS later_command,
            EXISTS (SELECT FROM audit_log
                    WHERE entity_id = ANY(%(resource)s || ARRAY(SELECT id FROM checks WHERE resource_id = %(resource)s))
                      AND occurred_at BETWEEN %(began)s AND %(until)s
                      AND diff ?| ARRAY['host', 'url', 'attributes', 'params', 'paused', 'deleted_at'])
                AS edited""",
        resource=signal.resource_id,
        severity=signal.severity,
        began=execution.started_at,
        ended=execution.finished_at,
        until=until,
    )[0]


def list_edited_files(db: Db, signal: Signal) -> list[str]:
    """List the files that were edited through Void while a signal was open, on its resource or beneath it."""
    return db.column(
        """SELECT DISTINCT file ->> 'path'
           FROM file_edits e JOIN resources r ON r.id = e.resource_id, jsonb_array_elements(e.files) AS file
           WHERE %(resource_id)s = ANY(watched) AND e.status IN ('running', 'applied')
             AND e.started_at BETWEEN %(created_at)s AND %(resolved_at)s AND in_scope(%(scope)s, 'resource', r.space_id)
           ORDER BY 1""",
        **signal.model_dump(include={"resource_id", "created_at", "resolved_at"}),
    )


def single_host_id(db: Db, resource_id: UUID) -> UUID | None:
    """Return what the resource runs on, if that is exactly one thing and the actor sees it."""
    hosts: list[UUID] = db.column(
        """SELECT h.id FROM dependencies d JOIN resources h ON h.id = d.depends_on_id
           WHERE d.resource_id = %(id)s AND d.kind = 'runs_on' AND coalesce(d.deleted_at, h.deleted_at) IS NULL
             AND in_scope(%(scope)s, 'resource', h.space_id)""",
        id=resource_id,
    )
    return hosts[0] if len(hosts) == 1 else None


def has_active_command(db: Db, resource_id: UUID) -> bool:
    sql = """SELECT EXISTS (
                 SELECT FROM executions WHERE (resource_id = %(id)s OR %(id)s = ANY(watched))
                 AND risk <> 'read_only' AND (status IN ('queued', 'running') OR verifying))"""
    return bool(db.value(sql, id=resource_id))


def latest_execution_id(db: Db, target_id: UUID, command: str, since: datetime) -> UUID | None:
    """Find the latest request for this command on the target, by anyone."""
    found: UUID | None = db.value(
        """SELECT id FROM executions
           WHERE resource_id = %(target)s AND btrim(command, E' \\t\\n') = btrim(%(command)s, E' \\t\\n')
             AND created_at >= %(since)s
           ORDER BY created_at DESC LIMIT 1""",
        target=target_id,
        command=command,
        since=since,
    )
    return found


def related_signal_ids(db: Db, execution_id: UUID) -> list[UUID]:
    """List the signals that may have waited for an execution: on what it acted on, and on its target's dependents."""
    return db.column(
        """SELECT s.id FROM signals s, executions x
           WHERE x.id = %(id)s AND (s.resolved_at IS NULL OR s.resolved_at > x.created_at)
             AND (s.resource_id = ANY(x.resource_id || x.watched)
                  OR s.resource_id IN (SELECT resource_id FROM dependencies WHERE depends_on_id = x.resource_id))
           UNION SELECT signal_id FROM skill_runs WHERE execution_id = %(id)s AND signal_id IS NOT NULL""",
        id=execution_id,
    )
