from uuid import UUID

from functions.execution.store import pushes, requests
from functions.execution.webhooks.models import Webhook
from shared.db import Db
from shared.domain.models import Listing, Paging
from shared.store.rows import upsert

# Of two columns with one name, the later one is read.
_ALL = f"""SELECT x.*, r.id AS resource_id, r.slug AS target, r.space_id, a.slug AS agent,
                 '/api/webhooks/' || x.id || '/' || x.forge AS path,
                 (SELECT execution_id FROM pushes WHERE webhook_id = x.id AND execution_id IS NOT NULL
                  ORDER BY created_at DESC LIMIT 1) AS last_execution_id,
                 (SELECT to_jsonb(push) FROM ({pushes.ALL}) AS push WHERE webhook_id = x.id
                  ORDER BY created_at DESC LIMIT 1) AS last_push
          FROM webhooks x JOIN agents a ON a.id = x.agent_id JOIN resources named ON named.id = x.resource_id
          JOIN resources r ON r.id = coalesce(named.merged_into, named.id)"""


def get(db: Db, hook_id: UUID, *, lock: bool = False) -> Webhook:
    if lock:
        requests.lock_row(db, "webhooks", hook_id)
    return db.get(Webhook, hook_id, f"{_ALL} WHERE x.id = %(id)s")


def find(db: Db, hook_id: str) -> Webhook | None:
    return db.first(Webhook, f"{_ALL} WHERE x.id::text = %(id)s", id=hook_id)


def listing(db: Db, paging: Paging, space: UUID | None) -> Listing[Webhook]:
    sql = f"{_ALL} WHERE %(space)s::uuid IS NULL OR r.space_id = %(space)s"
    return db.listing(Webhook, sql, "lower(x.name), x.id", paging, space=space)


def put(db: Db, hook: Webhook) -> None:
    # A hook goes on naming a resource that was merged, so that it returns to it if the merge is undone.
    merged = db.value(
        """SELECT r.id FROM webhooks x JOIN resources r ON r.id = x.resource_id
           WHERE x.id = %(id)s AND r.merged_into = %(resource_id)s""",
        **dict(hook),
    )
    upsert(db, "webhooks", hook, resource_id=merged or hook.resource_id)


def delete(db: Db, hook_id: UUID) -> None:
    db.execute("DELETE FROM webhooks WHERE id = %(id)s", id=hook_id)
