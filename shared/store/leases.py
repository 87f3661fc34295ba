"""Jobs as a trigger sees them: due, leased to a delivery, or abandoned by a runtime that is gone.

A lease is `vt` in the future, and the ids of the delivery and its runtime in `headers`. A runtime holds an
advisory lock on its id, so its death shows at once; the lease covers one that only hangs.
"""

from shared.db import Db
from shared.store.jobs import CHANNEL, MESSAGE, Message, lane_table

LEASE_S = 30
_RUNTIME_LOCKS = 0x766F6964


def register_runtime(db: Db, runtime: int) -> None:
    """Hold the lock that shows that this runtime is alive, and listen for new jobs on this connection."""
    db.execute("SELECT pg_advisory_lock_shared(%(kind)s::int, %(id)s::int)", kind=_RUNTIME_LOCKS, id=runtime)
    db.execute(f"LISTEN {CHANNEL}")
    # A worker's transaction may hold its job's row, and the dispatcher must go on with other jobs.
    db.execute("SET lock_timeout = '2s'; SET idle_in_transaction_session_timeout = '20s'; SET jit = off")


def count_running(db: Db, queue: str) -> tuple[int, int]:
    """Count the deliveries that are running in all runtimes: fresh ones, and bulk ones."""
    fresh, bulk = (
        f"""SELECT count(DISTINCT headers ->> 'delivery') FROM {lane_table(queue, bulk)}
            WHERE headers ->> 'delivery' IS NOT NULL"""
        for bulk in (False, True)
    )
    row = db.rows(f"SELECT ({fresh}) AS fresh, ({bulk}) AS bulk")[0]
    return row["fresh"], row["bulk"]


def lock_due(db: Db, queue: str, bulk: bool, limit: int) -> list[Message]:
    return db.all(
        Message,
        f"""SELECT {MESSAGE} FROM {lane_table(queue, bulk)}
            WHERE vt <= statement_timestamp() AND headers ->> 'delivery' IS NULL
            ORDER BY vt, msg_id LIMIT %(limit)s FOR UPDATE SKIP LOCKED""",
        limit=limit,
    )


def acquire(db: Db, queue: str, bulk: bool, ids: list[int], delivery: str, runtime: int) -> None:
    # The job need not wait for the disk. A lease that a crash loses only leads to another delivery, and the
    # worker's first commit writes it too.
    db.execute("SET LOCAL synchronous_commit = off")
    db.execute(
        f"""UPDATE {lane_table(queue, bulk)}
            SET vt = now() + interval '{LEASE_S} s', read_ct = read_ct + 1, last_read_at = now(),
                headers = coalesce(headers, '{{}}') || %(holder)s || jsonb_build_object('leased_at', now())
            WHERE msg_id = ANY(%(ids)s)""",
        ids=ids,
        holder={"delivery": delivery, "runtime": runtime},
    )


def extend(db: Db, queue: str, bulk: bool, delivery: str) -> None:
    db.execute(
        f"""UPDATE {lane_table(queue, bulk)} SET vt = now() + interval '{LEASE_S} s'
            WHERE msg_id IN (SELECT msg_id FROM {lane_table(queue, bulk)}
                             WHERE headers ->> 'delivery' = %(delivery)s FOR UPDATE SKIP LOCKED)""",
        delivery=delivery,
    )


def find_abandoned(db: Db, except_deliveries: list[str]) -> list[dict[str, object]]:
    """Return the deliveries whose lease ran out or whose runtime is gone."""
    return db.rows(
        """SELECT headers ->> 'delivery' AS id, queue, bulk,
                  jsonb_agg(jsonb_build_object('id', msg_id, 'payload', message, 'record', headers))
                      AS messages
           FROM lane_jobs
           WHERE headers ->> 'delivery' IS NOT NULL AND headers ->> 'delivery' <> ALL(%(known)s::text[])
             AND (vt < now() OR (headers ->> 'runtime')::oid NOT IN (
                 SELECT objid FROM pg_locks
                 WHERE locktype = 'advisory' AND classid = %(kind)s::oid AND objsubid = 2))
           GROUP BY 1, 2, 3""",
        known=except_deliveries,
        kind=_RUNTIME_LOCKS,
    )


def revoke(db: Db, delivery: str) -> None:
    """Mark an abandoned delivery as revoked, so that its runtime stops it if it was only hanging."""
    db.execute("DELETE FROM revoked_deliveries WHERE revoked_at < now() - interval '30 days'")
    db.execute("INSERT INTO revoked_deliveries VALUES (%(id)s) ON CONFLICT DO NOTHING", id=delivery)


def is_revoked(db: Db, delivery: str) -> bool:
    return bool(db.value("SELECT EXISTS (SELECT FROM revoked_deliveries WHERE id = %(id)s)", id=delivery))


def seconds_until_due(db: Db, queue: str) -> float | None:
    """Return the seconds until the next waiting job is due. Such a job sends no notification when its time comes."""
    fresh, bulk = (
        f"""SELECT min(vt) FROM {lane_table(queue, bulk)}
            WHERE vt > statement_timestamp() AND headers ->> 'delivery' IS NULL"""
        for bulk in (False, True)
    )
    seconds = db.value(f"SELECT extract(epoch FROM least(({fresh}), ({bulk})) - statement_timestamp())")
    return None if seconds is None else float(seconds)
