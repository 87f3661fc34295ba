"""The credentials in every area's tables: reading them for a backup, and coping without them after a restore."""

import secrets

from functions.backups.sealing import LOST_NOTIFIER_URL
from functions.backups.store.tables import table_exists
from shared.db import Db
from shared.domain.masking import ADDRESS_MASK, MASK

_SECRETS = {
    "notifiers": "SELECT url FROM notifiers WHERE strpos(url, '://') > 0 AND NOT starts_with(url, 'vault:')",
    "model_settings": """SELECT value FROM model_settings AS chosen, jsonb_each_text(to_jsonb(chosen))
                         WHERE right(key, 8) = '_api_key' AND value IS NOT NULL""",
    "checks": "SELECT push_token FROM checks WHERE push_token IS NOT NULL",
    "share_links": "SELECT token FROM share_links WHERE token IS NOT NULL",
}
_ADDRESSES = {"refs": "source_url", "feeds": "url", "source_docs": "location", "resources": "url"}


def stored_secrets(db: Db) -> list[str]:
    """Return the notifiers' URLs, the API keys, the push tokens and the share links' tokens."""
    return [value for table, sql in _SECRETS.items() if table_exists(db, table) for value in db.column(sql)]


def address_logins(db: Db) -> set[str]:
    """Return each `://user:password@` in an address that Void fetches. A page's links may repeat it."""
    return {
        login
        for table, column in _ADDRESSES.items()
        if table_exists(db, table)
        for login in db.column(f"SELECT DISTINCT substring({column} FROM '://[^/:]*:[^/]+@') FROM {table}")
        if login
    }


def list_masked_settings(db: Db) -> list[str]:
    """Name everything in use that a restore without the key has left with a mask in place of a credential."""
    return db.column(
        """WITH settings (label, held) AS (
               SELECT 'the address or attributes of resource ' || slug, concat(url, host, attributes)
                   FROM resources WHERE deleted_at IS NULL
               UNION ALL SELECT 'the parameters of check ' || r.slug || '/' || c.name, c.params::text
                   FROM checks c JOIN resources r ON r.id = c.resource_id
                   WHERE coalesce(c.deleted_at, r.deleted_at) IS NULL
               UNION ALL SELECT 'the address of feed ' || url, url FROM feeds
               UNION ALL SELECT 'the address of source doc ' || name, location
                   FROM source_docs WHERE deleted_at IS NULL
               UNION ALL SELECT 'the address of Karakeep ' || url, url FROM karakeep_connections
               UNION ALL SELECT 'the address of Ollama', ollama_url FROM model_settings
               UNION ALL SELECT 'the API key for Claude', anthropic_api_key FROM model_settings
               UNION ALL SELECT 'the API key for ' || openai_url, openai_api_key FROM model_settings
               UNION ALL SELECT 'the API key for ' || openai_embed_url, openai_embed_api_key FROM model_settings
               UNION ALL SELECT 'the routine ' || name, action::text FROM routines
               UNION ALL SELECT 'the command of deploy hook ' || name, concat(command, repository) FROM webhooks
               UNION ALL SELECT 'the command of skill ' || name, concat(command, defaults) FROM skills
               UNION ALL SELECT 'the waiting draft: ' || summary, args::text
                   FROM pending_changes WHERE status = 'pending'
               UNION ALL SELECT 'the address of reference ' || source_url, source_url
                   FROM refs WHERE deleted_at IS NULL)
           SELECT label FROM settings WHERE strpos(held, %(mask)s) > 0 OR strpos(held, %(address_mask)s) > 0
           UNION SELECT 'the share link of page ' || title FROM share_links JOIN pages ON id = page_id
               WHERE token IS NULL
           UNION SELECT 'the URL of notifier ' || name FROM notifiers WHERE url = %(lost_url)s ORDER BY 1""",
        mask=MASK,
        address_mask=ADDRESS_MASK,
        lost_url=LOST_NOTIFIER_URL,
    )


def renew_push_tokens(db: Db) -> list[str]:
    """Give each push check that has no token a new one. Returns the names of those outside the trash."""
    checks = db.rows(
        """SELECT c.id, r.slug || '/' || c.name AS name, coalesce(c.deleted_at, r.deleted_at) AS deleted_at
           FROM checks c JOIN resources r ON r.id = c.resource_id
           WHERE c.kind = 'push' AND c.push_token IS NULL ORDER BY 2"""
    )
    for check in checks:
        token = secrets.token_urlsafe(24)
        db.execute("UPDATE checks SET push_token = %(token)s WHERE id = %(id)s", token=token, id=check["id"])
    return [check["name"] for check in checks if not check["deleted_at"]]


def cancel_imports(db: Db, uploads: list[str]) -> list[str]:
    """End the unfinished imports of these uploads, and return the names of their files."""
    return db.column(
        """UPDATE import_runs SET status = 'cancelled', error = 'Void was restored without its recovery key.'
           WHERE sha256 = ANY(%(uploads)s) AND status IN ('queued', 'running') RETURNING source""",
        uploads=uploads,
    )


def mark_for_indexing(db: Db) -> None:
    """Have the search index rebuild the items whose words were sealed."""
    db.execute(
        """UPDATE search_items SET edition = 0, model = ''
           WHERE NOT EXISTS (SELECT FROM search_postings WHERE item = key)"""
    )


def import_upload_hashes(db: Db) -> set[str]:
    """Return the files that were uploaded to be imported, unless they are also a reference's own file."""
    if not table_exists(db, "import_runs"):
        return set()
    sql = """SELECT sha256 FROM import_runs WHERE sha256 IS NOT NULL
             EXCEPT SELECT sha256 FROM refs EXCEPT SELECT sha256 FROM snapshots"""
    return set(db.column(sql))
