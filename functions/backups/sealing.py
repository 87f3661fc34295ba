"""Finds the credentials in a database's rows, and makes copies of those rows without them.

Every text column is searched unless it is listed here, so a new column is safe by default. The rules must also fit the
schema of every earlier release, since the backup before an upgrade is taken from that.
"""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import Any

from functions.backups.models import Table, TextColumn
from functions.monitoring.sender import is_pointer
from shared.domain import pointers
from shared.domain.masking import ADDRESS_MASK, MASK, find_secrets, is_secret, mask_address, mask_secrets
from shared.model_settings import LOST_KEY

LOST_NOTIFIER_URL = "redacted://"
"""No service has this scheme, so an alert fails visibly and cannot reach a stranger's channel."""

# Each name is a table or a column. These hold the owner's content, or hashes that open nothing.
_NOT_SEARCHED = {
    *("spaces", "projects", "tasks", "taggings", "pages", "page_revisions", "wikilinks", "memory_files"),
    *("conversations", "messages", "doc_texts", "agents", "ontology", "policy"),
    *("refs.sections", "refs.note", "refs.summary", "refs.chapters", "resources.description"),
    *("pictures.alt", "pictures.caption", "pictures.text"),
    *("agent_tokens", "oauth_grants", "browser_keys", "karakeep_connections.webhook_hash"),
    # The recorder masks its text before it stores it.
    *("recorded_facts", "recorded_versions", "recorded_changes", "log_templates"),
}
_ONLY_ADDRESSES = {
    "refs",
    "pictures",
    "feeds",
    "doc_pages",
    "briefings",
    "search_items",
    "imported_pages",
    "imported_refs",
}
_LEFT_OUT = {"web_keys", "idempotency_keys", "recorder_key"}
"""These hold sessions, replies to any request, and the key to recorded files. Void works without their rows."""
_UNIQUE_BY_EXPRESSION = {"patterns.template"}
_INDEXED_FROM_SETTINGS = (b"resource", b"source_doc")

_CONTENT_KEYS = {"body_md", "body", "text", "note", "description"}
_HARMLESS_HEADER = re.compile(r"accept(-\w+)?|content-type|host|user-agent|cache-control", re.IGNORECASE)
_INTERNAL_ID = re.compile(r"(key|ticket)=[0-9a-f-]{32,64}")
_ID_OR_TIME = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[\d:.TZ+-]+")

_NULL = b"\\N"
_ESCAPES = {"\\": "\\\\", "\b": "\\b", "\f": "\\f", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\v": "\\v"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ARRAY_ITEM = re.compile(r'"((?:[^"\\]|\\.)*+)"|([^,{}]+)', re.DOTALL)
_SAFE_TO_REPLACE = re.compile(r"[\w:/@?=&.%+~!#$*^;|()-]+")

RowMasker = Callable[[bytes], bytes | None]
"""Takes a line of COPY text. Returns it, or its masked copy, or None if it is to have no readable copy."""


class CredentialMasker:
    """Masks the credentials in rows. Use one for a whole backup, and give it the tables in order of their names."""

    def __init__(self, known_secrets: dict[str, str]) -> None:
        """`known_secrets` maps a text to what replaces it. These are masked in the owner's content too."""
        usable = sorted(filter(_SAFE_TO_REPLACE.fullmatch, known_secrets), key=len, reverse=True)
        self._known = [(secret.encode(), known_secrets[secret].encode()) for secret in usable]
        self._masked_items: set[bytes] = set()
        self._settings_items: set[bytes] = set()
        self._numbers = count(1)

    def row_masker(self, table: Table, columns: list[TextColumn]) -> RowMasker:
        if table.name in _LEFT_OUT:
            return lambda row: None
        if table.name in ("search_postings", "search_vectors"):
            # They are made from the words of a masked text. A restore indexes that again.
            return lambda row: None if row[: row.index(b"\t")] in self._masked_items else row
        rules = [(table.columns.index(it.name), self._column_masker(table.name, it)) for it in columns]

        def mask_row(row: bytes) -> bytes:
            fields = row[:-1].split(b"\t")
            # A passage is the owner's content, unless it was made from a resource's or a mirror's settings.
            is_content = table.name == "search_passages" and fields[0] not in self._settings_items
            for index, rule in rules:
                if (field := fields[index]) != _NULL:
                    fields[index] = self._mask_known_secrets(
                        rule(field) if rule and not is_content else field
                    )
            masked = b"\t".join(fields) + b"\n"
            if table.name == "search_items" and fields[table.columns.index("type")] in _INDEXED_FROM_SETTINGS:
                self._settings_items.add(fields[0])
            if table.name.startswith("search_") and masked != row:
                self._masked_items.add(fields[0])
            return masked

        return mask_row if rules else lambda row: row

    def _column_masker(self, table: str, column: TextColumn) -> Callable[[bytes], bytes] | None:
        name = f"{table}.{column.name}"
        if name == "notifiers.url":
            return lambda field: field if is_pointer(field.decode()) else LOST_NOTIFIER_URL.encode()
        if table == "model_settings" and name.endswith("_api_key"):
            return lambda field: LOST_KEY.encode()
        if name in ("checks.push_token", "share_links.token"):
            return lambda field: _NULL
        if {table, name} & _NOT_SEARCHED:
            return None
        mask = mask_address if table in _ONLY_ADDRESSES or column.is_unique else _mask_text
        is_unique = column.is_unique or name in _UNIQUE_BY_EXPRESSION

        def mask_field(field: bytes) -> bytes:
            text = re.sub(r"\\.", lambda escape: _UNESCAPES[escape[0]], field.decode())
            if (masked := _MASKERS[column.type](text, mask)) == text:
                return field
            # Two values that differ only in their credential have to stay different.
            masked += f"#{next(self._numbers)}" if is_unique and column.type == "text" else ""
            return masked.translate(str.maketrans(_ESCAPES)).encode()

        # Most short values come again and again, as states and names do.
        mask_short_field = lru_cache(maxsize=1000)(mask_field)
        return lambda field: mask_short_field(field) if len(field) < 100 else mask_field(field)

    def _mask_known_secrets(self, field: bytes) -> bytes:
        for secret, replacement in self._known:
            field = field.replace(secret, replacement)
        return field


def _mask_text(text: str) -> str:
    if _ID_OR_TIME.fullmatch(text) or _is_pointer(text) or not find_secrets(text):
        return text
    # The addresses come first, since their own mask leaves them valid.
    return mask_secrets(mask_address(text))


def _mask_array(text: str, mask: Callable[[str], str]) -> str:
    def mask_item(found: re.Match[str]) -> str:
        item = found[2] or re.sub(r"\\(.)", r"\1", found[1], flags=re.DOTALL)
        masked = mask(item)
        return found[0] if masked == item else '"' + re.sub(r'["\\]', r"\\\g<0>", masked) + '"'

    return _ARRAY_ITEM.sub(mask_item, text)


def _mask_json_text(text: str, mask: Callable[[str], str]) -> str:
    value = json.loads(text)
    masked = _mask_json(value, "", mask)
    return text if masked == value else json.dumps(masked, ensure_ascii=False)


def _mask_json(value: Any, key: str, mask: Callable[[str], str]) -> Any:
    """Mask a value that stands under `key`."""
    if isinstance(value, list):
        return [_mask_json(item, key, mask) for item in value]
    if isinstance(value, dict):
        return {_mask_json_key(name): _mask_json_member(value, name, key, mask) for name in value}
    if not isinstance(value, str) or key in _CONTENT_KEYS:
        return value
    is_credential = key == "push_token" or (
        is_secret(key, value) and not _INTERNAL_ID.fullmatch(f"{key}={value}")
    )
    return ADDRESS_MASK if is_credential and not _is_pointer(value) else mask(value)


def _mask_json_key(name: str) -> str:
    return name if name.isidentifier() else mask_address(name)


def _mask_json_member(parent: dict[str, Any], name: str, parent_key: str, mask: Callable[[str], str]) -> Any:
    value = parent[name]
    if name in ("before", "after", "patch"):
        return _mask_json(value, parent_key, mask)
    if parent_key == "headers" and isinstance(value, str):
        # Any header of a check may carry a key, whatever it is called.
        return value if _HARMLESS_HEADER.fullmatch(name) else MASK
    is_request_body = name == "body" and "url" in parent
    return _mask_json(value, "" if is_request_body else name, mask)


def _is_pointer(text: str) -> bool:
    try:
        pointers.parse_pointer(text)
    except ValueError:
        return False
    return True


_MASKERS: dict[str, Callable[[str, Callable[[str], str]], str]] = {
    "text": lambda text, mask: mask(text),
    "array": _mask_array,
    "json": _mask_json_text,
}
