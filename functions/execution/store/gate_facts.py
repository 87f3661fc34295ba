"""Reads what the gate needs to know from the inventory and from monitoring."""

from datetime import datetime
from urllib.parse import urlsplit
from uuid import UUID

from functions.execution.models.values import Health
from functions.execution.reach import InventoryEntry
from functions.execution.store.policy import MODES
from functions.monitoring.probes import KINDS
from shared.db import Db
from shared.domain.models import Output

_PLACES = f"""
    SELECT r.id, r.slug, r.space_id, r.lineage, r.protected, r.host, r.url,
           m.mode, coalesce(m.merged_modes, '{{}}') AS merged_modes,
           r.attributes ->> 'vmid' AS vmid, r.attributes ->> 'container' AS container,
           r.attributes ->> 'unit' AS unit,
           ARRAY(SELECT depends_on_id FROM dependencies
                 WHERE resource_id = r.id AND kind = 'runs_on' AND deleted_at IS NULL) AS runs_on
    FROM resources r LEFT JOIN ({MODES}) AS m USING (id)
    WHERE r.deleted_at IS NULL AND (r.retired_at IS NULL OR r.id = %(target)s)"""


class LastCheckResult(Output):
    """A check's last result. Its `state` would lag, since that waits for several failures in a row."""

    health: Health
    at: datetime | None


def load_inventory(db: Db, target: UUID) -> dict[UUID, InventoryEntry]:
    """Load the whole inventory, whatever the scope: what an agent cannot see is still protected from it."""
    found = {}
    for row in db.rows(_PLACES, target=target):
        addresses = row.pop("host"), urlsplit(row.pop("url") or "").hostname
        found[row["id"]] = InventoryEntry(
            **row, addresses={name.lower().rstrip(".") for name in addresses if name}
        )
    return found


def count_open_signals(db: Db, resource_ids: list[UUID]) -> int:
    sql = "SELECT count(*) FROM signals WHERE resource_id = ANY(%(ids)s) AND resolved_at IS NULL"
    return int(db.value(sql, ids=resource_ids))


def last_check_results(db: Db, resource_ids: list[UUID]) -> list[LastCheckResult]:
    """Return each check's last result. Heartbeats are left out, since Void cannot run them again."""
    return db.all(
        LastCheckResult,
        """SELECT s.last_run_at AS at,
                  CASE WHEN s.seen IN ('up', 'degraded') THEN 'running'
                       WHEN s.seen = 'down' THEN CASE WHEN s.stopped THEN 'stopped' ELSE 'down' END
                       ELSE 'unknown' END AS health
           FROM watched_checks c JOIN check_states s USING (number)
           WHERE c.resource_id = ANY(%(ids)s) AND c.kind <> ALL(%(passive)s)""",
        passive=[name for name, kind in KINDS.items() if kind.passive],
        ids=resource_ids,
    )


def list_held_edit_ids(db: Db) -> list[UUID]:
    return db.column("SELECT id FROM file_edits WHERE held ORDER BY queued_at")


def credential_pointers(db: Db) -> list[str]:
    """Return the pointers of all the credentials that Void uses."""
    return db.column(
        """SELECT ssh ->> 'key' FROM resources WHERE ssh ->> 'key' IS NOT NULL
           UNION SELECT value FROM resources, jsonb_each_text(credentials)
           UNION SELECT value FROM checks, jsonb_each_text(params) WHERE key ~ '_pointer$' AND value IS NOT NULL
           UNION SELECT jsonb_path_query(params, '$.header_pointers.*') #>> '{}' FROM checks
           UNION SELECT url FROM notifiers WHERE strpos(url, '://') = 0 OR starts_with(url, 'vault:')
           UNION SELECT token FROM source_docs WHERE token IS NOT NULL
           UNION SELECT api_key FROM karakeep_connections
           UNION SELECT settings ->> 'password' FROM intake_sources WHERE type = 'mailbox'
           UNION SELECT secret FROM webhooks
           UNION SELECT token FROM webhooks WHERE token IS NOT NULL
           UNION SELECT unnest(pointers) FROM file_edits WHERE started_at IS NOT NULL
           UNION SELECT pointer FROM secret_requests WHERE pointer IS NOT NULL"""
    )
