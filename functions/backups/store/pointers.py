"""Lists and updates the credential pointers of every area, for a restore."""

import json
from collections import defaultdict

from shared.db import Db

_TEXT_COLUMNS = ["webhooks.secret", "karakeep_connections.api_key", "source_docs.token", "notifiers.url"]
_TEXT_COLUMNS += ["secret_requests.pointer", "webhooks.token"]
_JSON_COLUMNS = ["resources.ssh", "resources.credentials", "checks.params", "checks.derived"]
_JSON_COLUMNS += ["import_runs.choices", "imported_monitors.parts"]
_JSON_COLUMNS += ["pending_changes.args", "undo_states.fields"]


def list_in_use(db: Db) -> dict[str, list[str]]:
    """Return each pointer, with the things that use it."""
    rows = db.rows(
        """WITH holders (holder, held) AS (
               SELECT 'resource ' || slug, jsonb_build_array(ssh -> 'key', credentials)
                   FROM resources WHERE deleted_at IS NULL
               UNION ALL SELECT 'check ' || r.slug || '/' || c.name, value
                   FROM checks c JOIN resources r ON r.id = c.resource_id, jsonb_each(c.params)
                   WHERE key ~ '_pointers?$' AND coalesce(c.deleted_at, r.deleted_at) IS NULL
               UNION ALL SELECT 'notifier ' || name, to_jsonb(url) FROM notifiers
                   WHERE strpos(url, '://') = 0 OR starts_with(url, 'vault:')
               UNION ALL SELECT 'deploy hook ' || name, jsonb_build_array(secret, token) FROM webhooks
               UNION ALL SELECT 'Karakeep ' || url, to_jsonb(api_key) FROM karakeep_connections
               UNION ALL SELECT 'source doc ' || name, to_jsonb(token) FROM source_docs WHERE deleted_at IS NULL)
           SELECT DISTINCT pointer #>> '{}' AS pointer, holder
           FROM holders, jsonb_path_query(held, 'strict $.** ? (@.type() == "string")') AS pointer ORDER BY 1, 2"""
    )
    users = defaultdict(list)
    for row in rows:
        users[row["pointer"]].append(row["holder"])
    return dict(users)


def replace_folder_prefix(db: Db, old: str, new: str) -> None:
    """Make the pointers into one folder lead into another."""
    for store in ("file", "sops"):
        prefixes = [f"{store}:{folder}/" for folder in (old, new)]
        quoted = [json.dumps(prefix, ensure_ascii=False)[:-1] for prefix in prefixes]
        forms = ((_TEXT_COLUMNS, "text", prefixes), (_JSON_COLUMNS, "jsonb", quoted))
        for columns, kind, (before, after) in forms:
            for table, column in (name.split(".") for name in columns):
                db.execute(
                    f"""UPDATE {table} SET {column} = replace({column}::text, %(old)s, %(new)s)::{kind}
                        WHERE strpos({column}::text, %(old)s) > 0""",
                    old=before,
                    new=after,
                )
