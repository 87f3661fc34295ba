from uuid import UUID

from psycopg.types.json import Jsonb

from functions.execution.models.policy import Policy
from functions.execution.policy import Mode, strictest_mode
from shared.db import Db

MODES = """SELECT coalesce(merged_into, id) AS id, min(mode) FILTER (WHERE merged_into IS NULL) AS mode,
                  array_agg(mode) FILTER (WHERE merged_into IS NOT NULL) AS merged_modes
           FROM resources JOIN resource_modes ON resource_id = id
           WHERE merged_into IS NULL OR overruled_merge_at IS DISTINCT FROM deleted_at GROUP BY 1"""
"""A resource's own mode, and those of all that were merged into it, which can only make it stricter."""

_LIVE = "deleted_at IS NULL AND in_scope(%(scope)s, 'resource', space_id)"


def get_with_shared_lock(db: Db) -> Policy:
    """Return the policy without the modes of resources. It cannot change until the transaction ends."""
    db.execute("SELECT pg_advisory_xact_lock_shared(hashtextextended('policy', 0))")
    return db.one(Policy, "SELECT * FROM policy")


def lock(db: Db) -> UUID:
    db.lock("policy")
    policy_id: UUID = db.value("SELECT id FROM policy")
    return policy_id


def get(db: Db) -> Policy:
    rows = db.rows(
        f"""SELECT m.*, CASE WHEN r.namesakes > 1 THEN s.slug || '/' ELSE '' END || r.slug AS handle
            FROM (SELECT *, count(*) OVER (PARTITION BY slug) AS namesakes FROM resources WHERE {_LIVE}) AS r
            JOIN ({MODES}) AS m USING (id) JOIN spaces s ON s.id = r.space_id ORDER BY handle"""
    )
    policy = db.one(Policy, "SELECT * FROM policy")
    for row in rows:
        policy.resources[row["handle"]] = strictest_mode(
            row["mode"] or policy.mode, *row["merged_modes"] or ()
        )
    return policy


def put(db: Db, policy: Policy) -> None:
    values = policy.model_dump()
    db.execute(
        """UPDATE policy SET mode = %(mode)s, rules = %(rules)s, paused = %(paused)s,
                             approval_ttl_s = %(approval_ttl_s)s""",
        **values | {"rules": Jsonb(values["rules"])},
    )


def clear_modes(db: Db) -> None:
    """Clear the mode of every resource. What is in the trash keeps its mode, for when it returns."""
    _clear_modes_of(db, db.column(f"SELECT id FROM resources WHERE {_LIVE}"))


def _clear_modes_of(db: Db, resource_ids: list[UUID]) -> None:
    db.execute("DELETE FROM resource_modes WHERE resource_id = ANY(%(ids)s)", ids=resource_ids)
    # What was merged into them keeps its mode, in case the merge is undone.
    db.execute(
        """UPDATE resource_modes SET overruled_merge_at = r.deleted_at FROM resources r
           WHERE r.id = resource_id AND r.merged_into = ANY(%(ids)s)""",
        ids=resource_ids,
    )


def set_mode(db: Db, resource_id: UUID, mode: Mode | None) -> None:
    _clear_modes_of(db, [resource_id])
    if mode:
        db.execute("INSERT INTO resource_modes VALUES (%(id)s, %(mode)s)", id=resource_id, mode=mode)
