"""Unresolved signals, each with its best cause. One that another failure explains is part of that one's item."""

from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from functions.attention.models import AttentionItem
from functions.attention.source import Source
from functions.attention.wording import list_names
from functions.diagnosis.models import Cause
from functions.monitoring.models.values import Severity, SignalState
from functions.monitoring.probes.base import masked_excerpt
from functions.monitoring.rules.faults import AVAILABILITY, AVAILABILITY_KINDS
from shared.context import Context

# One outage may explain a thousand signals, of which only the ids and names are read.
_UNEXPLAINED = """
    WITH unresolved AS (
        SELECT s.id, s.resource_id, s.suppressed_by, r.name AS resource_name, r.space_id,
               s.kind = %(outage)s AND s.suppressed_by IS NULL AS is_root
        FROM signals s LEFT JOIN resources r ON r.id = s.resource_id
        WHERE s.resolved_at IS NULL AND r.deleted_at IS NULL
          AND in_scope(%(scope)s, 'resource', coalesce(r.space_id, s.id))
    ), explained AS MATERIALIZED (
        SELECT suppressed_by AS root, json_agg(id) AS ids,
               json_agg(coalesce(resource_name, '')) FILTER (WHERE resource_id IS DISTINCT FROM suppressed_by) AS names
        FROM unresolved WHERE suppressed_by IS NOT NULL GROUP BY suppressed_by)
    SELECT s.id, s.resource_id, s.kind, s.title, s.message, s.severity, s.state, s.quiet, s.created_at, u.space_id,
           coalesce(e.ids, '[]') AS explained_ids, coalesce(e.names, '[]') AS affected,
           EXISTS (SELECT FROM health_pins WHERE resource_id = s.suppressed_by AND deleted_at IS NULL
                   AND status = 'stopped' AND (until IS NULL OR until > now())) AS dependency_is_off,
           ARRAY(SELECT c.number || ' ' || level
                 FROM checks c JOIN check_states t USING (number), unnest(ARRAY['failing', 'down']) AS level
                 WHERE c.resource_id = s.resource_id AND c.deleted_at IS NULL AND NOT c.paused
                   AND (c.id = s.check_id OR s.check_id IS NULL AND c.kind = ANY(%(availability)s))
                   AND (t.state = 'down' OR t.flapping OR t.state = 'degraded' AND level = 'failing')) AS failures,
           (SELECT c.cause - 'evidence' FROM causes c JOIN investigations i USING (signal_id)
            WHERE c.signal_id = s.id AND c.rank = 0 AND i.finished_at IS NOT NULL
              AND cardinality(c.resource_ids) = (
                  SELECT count(*) FROM unnest(c.resource_ids) AS named (id) JOIN resources other USING (id)
                  WHERE in_scope(%(scope)s, 'resource', other.space_id)
                    AND (other.deleted_at IS NULL OR other.merged_into IS NOT NULL))) AS cause
    FROM unresolved u JOIN signals s USING (id) LEFT JOIN explained e ON u.is_root AND e.root = u.resource_id
    WHERE NOT coalesce(u.suppressed_by IN (SELECT resource_id FROM unresolved WHERE is_root), false)"""


class _Signal(BaseModel):
    id: UUID
    resource_id: UUID | None
    space_id: UUID | None
    kind: str
    title: str
    message: str
    severity: Severity
    state: SignalState
    quiet: str | None
    explained_ids: list[str]
    """The signals that only follow from this one."""
    affected: list[str]
    """The names of their resources."""
    dependency_is_off: bool
    created_at: datetime
    failures: list[str]
    """An entry for each failing check, and a second for one that is down."""
    cause: Cause | None
    """None unless the reader may see every resource that it names."""


def _find_signals(ctx: Context) -> Iterator[AttentionItem]:
    found = ctx.db.all(_Signal, _UNEXPLAINED, availability=list(AVAILABILITY_KINDS), outage=AVAILABILITY)
    return map(_to_item, found)


def _to_item(signal: _Signal) -> AttentionItem:
    affected = sorted(set(signal.affected))
    in_maintenance = signal.quiet == "maintenance"
    is_expected = in_maintenance or signal.dependency_is_off or signal.state == "muted"
    sentences = (
        signal.cause.statement if signal.cause else masked_excerpt(signal.message),
        f"It affects {list_names(affected)}" if affected else "",
        "It is in a maintenance window" if in_maintenance else "",
        "Something that it depends on is off on purpose" if signal.dependency_is_off else "",
        f"It is {signal.state}" if signal.state != "open" else "",
    )
    if signal.kind in ("backup", "restore_test"):
        next_step, url, problems = "Open the backups", "/backups", [signal.title]
    elif signal.resource_id is None:
        next_step, url, problems = "Open the signal", f"/signals/{signal.id}", [signal.title]
    else:
        next_step = "Review the fix" if signal.cause and signal.cause.fix else "Open the brief"
        url, problems = f"/signals/{signal.id}/brief", signal.failures
    return AttentionItem(
        kind="signal",
        subject=str(signal.id),
        problems=frozenset({*problems, *signal.explained_ids}),
        severity="info" if is_expected else signal.severity,
        title=signal.title,
        detail=" ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence),
        since=signal.created_at,
        next_step=next_step,
        url=url,
        resource_id=signal.resource_id,
        space_id=signal.space_id,
    )


SOURCE = Source("the signals", _find_signals, owner_only=False)
