"""Masks the secrets that an earlier release stored in the clear, after an upgrade or a restore."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from psycopg.errors import UniqueViolation
from psycopg.types.json import Jsonb

from functions.execution.store import output
from shared.db import Db
from shared.domain.masking import mask_address, mask_json, mask_secrets

_BATCH = 200
_NOTE_TITLE = "title LIKE '%%: incident notes'"
# The blocks that Void itself wrote into an incident note. The owner's words around them stay.
_NOTE_BLOCK = re.compile(
    r"^(\+?(?:## Incident of .*|This (?:fixed it|did not help|also ran):)\n)"
    r"((?:\+?\n\+?(`{3,}|~{3,})(?:text|sh)\n(?s:.*?)\n\+?\3$\n?)+)",
    re.MULTILINE,
)

log = logging.getLogger(__name__)


def _mask_note(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _mask_note(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_mask_note(item) for item in value]
    if isinstance(value, str):
        return _NOTE_BLOCK.sub(lambda found: found[1] + mask_secrets(found[2]), value)
    return value


def _mask_reply(reply: Any) -> Any:
    return reply | {"output": mask_secrets(reply["output"])}


def _mask_output(db: Db, row: dict[str, Any]) -> None:
    output.mask_stored_output(db, row["id"])


def _mask_index(db: Db, row: dict[str, Any]) -> None:
    from functions.search import indexing  # Every start imports this module, and would wait for numpy.

    quotes_hosts = row["type"] == "conversation" or row["title"].endswith(": incident notes")
    indexing.mask_indexed(db, row["id"], mask_secrets if quotes_hosts else mask_address)


@dataclass(frozen=True)
class _Table:
    columns: str
    key: str = "id"
    where: str = "true"
    mask: Callable[[Any], Any] = mask_json
    then: Callable[[Db, dict[str, Any]], None] | None = None
    """Masks what other tables hold for the row."""


_TABLES = {
    "approvals": _Table("title"),
    "audit_log": _Table("title, reason, diff", key="seq"),
    "briefings": _Table("headline, body_md"),
    "chat_steps": _Table("text"),
    "chat_turns": _Table("text, sources, notice"),
    "check_states": _Table("message, observed", key="number"),
    "dead_letters": _Table("error"),
    "discoveries": _Table("error, notes", key="resource_id"),
    "executions": _Table("error", then=_mask_output),
    "idempotency_keys": _Table("reply", key="caller, key", where="reply ? 'output'", mask=_mask_reply),
    "messages": _Table("body", where="agent_id IS NOT NULL"),
    "notifications": _Table("title, body, error", key="number"),
    "page_revisions": _Table("body_md", key="page_id, revision", where=_NOTE_TITLE, mask=_mask_note),
    "pages": _Table("body_md", where=_NOTE_TITLE, mask=_mask_note),
    "patterns": _Table("template"),
    "pending_changes": _Table("args, diff, result", where="operation = 'incidents.note'", mask=_mask_note),
    "provisions": _Table("error, notes"),
    "refs": _Table("found_title", where="source_url IS NOT NULL", mask=mask_address),
    "search_items": _Table("type, title", mask=lambda value: value, then=_mask_index),
    "signals": _Table("title, message"),
    "undo_states": _Table("fields", key="audit_id", where="fields ? 'body_md'", mask=_mask_note),
}


def mask_next_batch(db: Db) -> bool:
    """Mask some more rows, as the schema's owner. Returns False when none were left."""
    if db.value("SELECT to_regclass('masking_progress')") is None:
        return False
    db.lock("migrate")
    pending = db.rows("SELECT * FROM masking_progress WHERE NOT done ORDER BY name LIMIT 1")
    if not pending:
        return False
    name, last_key = pending[0]["name"], pending[0]["last_key"]
    table = _TABLES[name]
    rows = _next_rows(db, name, table, last_key)
    if rows and last_key is None:
        log.info("Masking the secrets that are stored in %s", name)
    if name == "audit_log":
        db.execute("ALTER TABLE audit_log DISABLE TRIGGER USER")
    for row in rows:
        _mask_row(db, name, table, row)
    if name == "audit_log":
        db.execute("ALTER TABLE audit_log ENABLE TRIGGER USER")
    if len(rows) < _BATCH:
        db.execute("UPDATE masking_progress SET done = true WHERE name = %(name)s", name=name)
    else:
        key = Jsonb({column: rows[-1][column] for column in table.key.split(", ")})
        db.execute("UPDATE masking_progress SET last_key = %(key)s WHERE name = %(name)s", key=key, name=name)
    return True


def _next_rows(db: Db, name: str, table: _Table, last_key: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Read the rows as JSON, so that text, arrays and JSON columns are all masked alike."""
    after = f"AND ({table.key}) > ({_select_from_json_sql(name, table.key)})" if last_key else ""
    return db.column(
        f"""SELECT to_jsonb(batch) FROM (
                SELECT {table.key}, {table.columns} FROM {name} WHERE {table.where} {after}
                ORDER BY {table.key} LIMIT {_BATCH}) AS batch""",
        row=Jsonb(last_key),
    )


def _mask_row(db: Db, name: str, table: _Table, row: dict[str, Any]) -> None:
    masked = row | {column: row[column] and table.mask(row[column]) for column in table.columns.split(", ")}
    if masked != row:
        # Two learnt fixes that differ only in their secret would become equal. Agents see both masked.
        with suppress(UniqueViolation), db.savepoint():
            db.execute(
                f"""UPDATE {name} SET ({table.columns}) = ({_select_from_json_sql(name, table.columns)})
                    WHERE ({table.key}) = ({_select_from_json_sql(name, table.key)})""",
                row=Jsonb(masked),
            )
    if table.then:
        table.then(db, row)


def _select_from_json_sql(name: str, columns: str) -> str:
    return f"SELECT {columns} FROM jsonb_populate_record(NULL::{name}, %(row)s)"
