"""Reads Gatus's files and Uptime Kuma's SQLite file or backup, and sends them to Void."""

import sqlite3
from pathlib import Path
from typing import Any

from functions.imports import files, sqlite_files
from functions.imports.monitors.kuma_backup import read_backup
from functions.imports.monitors.variables import SECRET_NAME, variable_names
from functions.imports.run import Run
from shared.domain.decoding import decode_text
from shared.domain.models import normalise_text
from shared.errors import Invalid

# Only these are read, and only those of them that this version of Kuma has.
_COLUMNS = {
    "monitor": """id created_date name description active type parent interval retry_interval timeout maxretries
        resend_interval url method body headers maxredirects ignore_tls accepted_statuscodes_json keyword
        invert_keyword json_path json_path_operator expected_value hostname port dns_resolve_server
        dns_resolve_type conditions push_token upside_down expiry_notification ip_family
        auth_method basic_auth_user proxy_id http_body_encoding""",
    "tag": "id name",
    "monitor_tag": "monitor_id tag_id value",
    "notification": "name",
    "maintenance": "title",
    "status_page": "id created_date slug title description footer_text published",
    "group": "id status_page_id name public weight",
    "monitor_group": "id group_id monitor_id weight",
    "incident": "id created_date status_page_id title content pin active",
}
_CREDENTIALS = ("basic_auth_pass", "bearer_token", "oauth_client_secret", "tls_key", "password")


def import_gatus_files(run: Run) -> None:
    found = files.read_source_files(run.path, files.YAML)
    names = variable_names("\n".join(decode_text(data).text for data in found.values()))
    harmless = (name for name in names if not SECRET_NAME.search(name))
    environment = {name: run.environment[name] for name in harmless if name in run.environment}
    run.submit("/api/imports/gatus", files=files.encode_for_request(found), environment=environment)


def import_kuma_file(run: Run) -> None:
    read = _read_kuma_backup if _is_json_file(run.path) else _read_kuma_tables
    run.submit("/api/imports/kuma", tables=read(run.path))


def _is_json_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(100)
    return path.suffix.lower() == ".json" or decode_text(start).text.lstrip().startswith("{")


def _read_kuma_backup(path: Path) -> dict[str, list[dict[str, Any]]]:
    [(name, content)] = files.read_source_files(path, ()).items()
    return read_backup(content, name, _COLUMNS["monitor"].split(), _CREDENTIALS)


def _read_kuma_tables(source: Path) -> dict[str, list[dict[str, Any]]]:
    """Read Kuma's tables. A row says whether a credential is set, without its value."""
    path = source / "kuma.db" if source.is_dir() else source
    if not path.is_file():
        raise Invalid(
            f"{path} does not exist. Kuma keeps its monitors in data/kuma.db, unless it uses MariaDB."
        )
    with sqlite_files.open_read_only(path) as connection:
        if not sqlite_files.column_names(connection, "monitor"):
            raise Invalid(f"{path} has no table `monitor`, so it is not Uptime Kuma's database.")
        return {table: _read_table(connection, table) for table in _COLUMNS}


def _read_table(connection: sqlite3.Connection, table: str) -> list[dict[str, Any]]:
    present = sqlite_files.column_names(connection, table)
    wanted = [f'"{name}"' for name in _COLUMNS[table].split() if name in present]
    if secrets := [f"coalesce({name}, '')" for name in _CREDENTIALS if name in present]:
        wanted.append(f"{' || '.join(secrets)} <> '' AS has_credential")
    rows = connection.execute(f'SELECT {", ".join(wanted)} FROM "{table}" ORDER BY 1') if wanted else ()
    return [{name: _decode_if_bytes(value) for name, value in dict(row).items()} for row in rows]


def _decode_if_bytes(value: Any) -> Any:
    return normalise_text(decode_text(value).text) if isinstance(value, bytes) else value
