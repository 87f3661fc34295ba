from uuid import UUID

from functions.monitoring.models.notifiers import Notifier
from shared.db import Db, lock_clause
from shared.domain.models import Listing, Paging
from shared.store.rows import upsert

_NOTIFIERS = """
    SELECT id, name, url_revision, min_severity, remind_s, enabled, created_at, updated_at,
           CASE WHEN starts_with(url, 'vault:') THEN url ELSE split_part(url, '://', 1) END AS service,
           (SELECT count(*) FROM notifications WHERE notifier_id = n.id AND status = 'pending') AS pending,
           (SELECT error FROM notifications WHERE notifier_id = n.id AND attempts > 0
            ORDER BY number DESC LIMIT 1) AS error,
           (SELECT sent_at FROM notifications WHERE notifier_id = n.id AND status = 'sent'
            ORDER BY number DESC LIMIT 1) AS last_sent_at
    FROM notifiers n"""


def get(db: Db, notifier_id: UUID, *, lock: bool = False) -> Notifier:
    return db.get(Notifier, notifier_id, f"{_NOTIFIERS} WHERE id = %(id)s{lock_clause(lock)}")


def listing(db: Db, paging: Paging) -> Listing[Notifier]:
    return db.listing(Notifier, _NOTIFIERS, "created_at, id", paging)


def list_enabled(db: Db) -> list[Notifier]:
    return db.all(Notifier, f"{_NOTIFIERS} WHERE enabled ORDER BY created_at, id")


def read_url(db: Db, notifier_id: UUID) -> str:
    """Return the notifier's URL or pointer, which is a secret."""
    return str(db.value("SELECT url FROM notifiers WHERE id = %(id)s", id=notifier_id))


def put(db: Db, notifier: Notifier, url: str) -> None:
    upsert(db, "notifiers", notifier, without=["service"], url=url)


def delete(db: Db, notifier_id: UUID) -> None:
    db.execute("DELETE FROM notifiers WHERE id = %(id)s", id=notifier_id)
