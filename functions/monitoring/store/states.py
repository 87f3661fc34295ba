"""SQL that claims due checks and stores their results in bulk. Rows that a command has locked are skipped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from pydantic_core import to_json

from functions.monitoring.rules.check_state import CheckState
from functions.monitoring.rules.faults import WatchedCheck
from functions.monitoring.store import triggers
from shared.db import Db

_STATE_FIELDS = [field.name for field in fields(CheckState)]
_RESULT_FIELDS = ["due_at", "stale_at", "message", "latency_ms", "value", "observed", "last_run_at"]
_STATE_COLUMNS = ", ".join(f"s.{name}" for name in _STATE_FIELDS)
_CLAIM = f"""c.number, c.resource_id, c.kind, c.params, c.interval_s, c.timeout_s, c.failures, s.due_at,
             s.claimed_until, s.pushed_at, coalesce(s.expected_since, c.created_at) AS expected_since,
             s.unreachable, s.held_since, s.observed,
             {_STATE_COLUMNS}"""
_FAILING = "(s.state <> 'up' AND s.changed_at IS NOT NULL OR s.flapping)"
# A subquery for each row, so that the planner walks `due_at` in order and stops early.
_IS_WATCHED = "(SELECT true FROM watched_checks c WHERE c.number = s.number)"
_SPARE_S = 5


class Claim(NamedTuple):
    """A check that one worker has reserved, with all that is needed to probe it and judge the result."""

    number: int
    resource_id: UUID
    kind: str
    params: dict[str, Any]
    interval_s: int
    timeout_s: float
    failures: int
    due_at: datetime
    claimed_until: datetime
    """Also the proof that the claim still stands when its result is stored."""
    pushed_at: datetime | None
    expected_since: datetime
    """When the check was made, resumed or given a shorter interval."""
    unreachable: bool
    held_since: datetime | None
    observed: dict[str, Any]
    current: CheckState


def claim_due(db: Db, now: datetime, limit: int) -> list[Claim]:
    """Reserve the checks that are due, the most overdue first."""
    return _claim_checks(
        db,
        f"""SELECT number FROM check_states s
            WHERE due_at <= %(now)s AND (claimed_until IS NULL OR claimed_until <= %(now)s) AND {_IS_WATCHED}
            ORDER BY due_at LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED""",
        now=now,
        limit=limit,
    )


def claim_by_token(db: Db, token: str, now: datetime) -> Claim | None:
    """Reserve the running push check that has this token."""
    numbers = "SELECT number FROM watched_checks WHERE push_token = %(token)s"
    return next(iter(_claim_checks(db, numbers, token=token, now=now)), None)


def _claim_checks(db: Db, numbers: str, **params: Any) -> list[Claim]:
    """Reserve the checks whose numbers this SQL selects, until just after their timeout."""
    rows = db.rows(
        f"""UPDATE check_states s SET claimed_until = %(now)s + make_interval(secs => c.timeout_s + {_SPARE_S})
            FROM (SELECT unnest(ARRAY({numbers})) AS number) AS chosen,
                 LATERAL (SELECT * FROM checks WHERE number = chosen.number OFFSET 0) AS c
            WHERE s.number = c.number RETURNING {_CLAIM}""",
        **params,
    )
    return [Claim(current=_pop_check_state(row), **row) for row in rows]


def _pop_check_state(row: dict[str, Any]) -> CheckState:
    """Take the columns of a `CheckState` out of the row."""
    row["flips"] = tuple(row["flips"])
    return CheckState(*[row.pop(name) for name in _STATE_FIELDS])


def save_results(db: Db, rows: Sequence[Mapping[str, Any]]) -> set[int]:
    """Store each row's new state if its claim still holds, and return the numbers of those checks."""
    changes = ", ".join(f"{name} = new.{name}" for name in _STATE_FIELDS + _RESULT_FIELDS)
    sql = f"""WITH fresh AS (
                  SELECT new.* FROM json_populate_recordset(NULL::check_states, %(rows)s::json) AS new,
                       LATERAL (SELECT FROM check_states
                                WHERE number = new.number AND claimed_until = new.claimed_until
                                FOR NO KEY UPDATE SKIP LOCKED) AS held)
              UPDATE check_states s
              SET claimed_until = NULL, pushed_at = new.pushed_at,
                  unreachable = new.unreachable, held_since = new.held_since, {changes}
              FROM fresh AS new WHERE s.number = new.number AND s.number = ANY(%(numbers)s::int[])
              RETURNING s.number"""
    encoded = to_json(rows, inf_nan_mode="null").decode()
    return set(db.column(sql, rows=encoded, numbers=[row["number"] for row in rows]))


def release_claim(db: Db, claim: Claim, due_at: datetime, stale_at: datetime | None = None) -> None:
    """Give a claim up without a result."""
    db.execute(
        """UPDATE check_states SET claimed_until = NULL, due_at = %(due)s, stale_at = coalesce(%(stale)s, stale_at)
           WHERE number = %(number)s AND claimed_until = %(claim)s""",
        number=claim.number,
        claim=claim.claimed_until,
        due=due_at,
        stale=stale_at,
    )


def end_flapping(db: Db, now: datetime) -> None:
    """Clear the flag of checks that have been steady long enough, without waiting for their next result."""
    db.execute(
        """UPDATE check_states SET flapping = false, flapping_until = NULL, flips = '{}'
           WHERE number IN (SELECT number FROM check_states
                            WHERE flapping AND flapping_until <= %(now)s AND claimed_until IS NULL
                            FOR NO KEY UPDATE SKIP LOCKED)""",
        now=now,
    )


def expect_heartbeats_from(db: Db, moment: datetime) -> None:
    """Give every heartbeat one whole interval from this moment."""
    db.execute("UPDATE check_states SET expected_since = %(moment)s", moment=moment)


def schedule_earlier_probes(db: Db, probes: Mapping[UUID, datetime]) -> None:
    """Bring each check's next probe forward to its time, unless it is due earlier or under way."""
    db.execute(
        """WITH sooner AS (
               SELECT s.number, wanted.at FROM unnest(%(ids)s::uuid[], %(times)s::timestamptz[]) AS wanted (id, at)
               JOIN checks c USING (id) JOIN check_states s USING (number)
               WHERE s.due_at > wanted.at AND s.claimed_until IS NULL FOR NO KEY UPDATE OF s SKIP LOCKED)
           UPDATE check_states s SET due_at = sooner.at FROM sooner WHERE s.number = sooner.number""",
        ids=list(probes),
        times=list(probes.values()),
    )


def next_due_at(db: Db) -> datetime | None:
    """Return when the next check is due or the next claim runs out, or None if no check is running."""
    moment: datetime | None = db.value(
        f"""SELECT min(at) FROM (
                (SELECT due_at FROM check_states s WHERE due_at IS NOT NULL AND claimed_until IS NULL
                 AND {_IS_WATCHED} ORDER BY due_at LIMIT 1)
                UNION ALL
                SELECT claimed_until FROM check_states s
                WHERE due_at <= claimed_until AND {_IS_WATCHED}) AS times (at)"""
    )
    return moment


def failing_resource_ids(db: Db) -> set[UUID]:
    """Return the resources with a check that is failing or flapping."""
    sql = f"SELECT resource_id FROM check_states s JOIN watched_checks USING (number) WHERE {_FAILING}"
    return set(db.column(sql))


def request_review_if_failing(db: Db) -> None:
    """Start the probe worker to review the signals, if a check is failing or a signal is unresolved."""
    if db.value(
        f"""SELECT EXISTS (SELECT FROM check_states s WHERE {_FAILING} AND due_at IS NOT NULL)
                OR EXISTS (SELECT FROM signals WHERE resolved_at IS NULL)"""
    ):
        triggers.trigger_worker(db, "probe")


def list_watched_checks(
    db: Db, resource_ids: Iterable[UUID], passive: Iterable[str], now: datetime
) -> list[WatchedCheck]:
    """List these resources' running checks, as the rules for signals see them."""
    rows = db.rows(
        f"""SELECT c.id, c.resource_id, c.name, c.kind, c.severity, c.interval_s, c.failures, s.message,
                   s.last_run_at, c.kind = ANY(%(passive)s) AS passive, s.unreachable,
                   c.number IN (SELECT number FROM excused_checks) AS excused,
                   coalesce(s.stale_at <= %(now)s, false) AS stale, {_STATE_COLUMNS}
            FROM watched_checks c JOIN check_states s USING (number)
            WHERE c.resource_id = ANY(%(ids)s) ORDER BY c.number""",
        ids=list(resource_ids),
        passive=list(passive),
        now=now,
    )
    return [WatchedCheck(current=_pop_check_state(row), **row) for row in rows]


def has_failing_heartbeat_since(db: Db, since: datetime) -> bool:
    """Report whether a check that is failing has received a heartbeat after that time."""
    sql = f"SELECT EXISTS (SELECT FROM check_states s WHERE pushed_at > %(since)s AND {_FAILING})"
    return bool(db.value(sql, since=since))


def has_stale_checks(db: Db, now: datetime) -> bool:
    """Report whether the results of any running check have stopped arriving."""
    sql = f"SELECT EXISTS (SELECT FROM check_states s WHERE stale_at <= %(now)s AND {_IS_WATCHED})"
    return bool(db.value(sql, now=now))
