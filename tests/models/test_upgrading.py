"""Databases as earlier releases left them. A migration that adds tables adds its rows to `earlier_rows.sql`."""

import re
from pathlib import Path
from uuid import uuid4

import pytest
from psycopg.conninfo import make_conninfo

from functions.backups import archive, recovery, retention
from functions.backups.backup_store import configured_store
from functions.backups.store import tables
from infra import migrate
from infra.backups.restore import restore_backup
from shared.adapters.blobs import blob_store
from shared.db import Db, pool
from shared.errors import Unavailable
from tests.support.api import create, items, ok
from tests.support.postgres import connect
from triggers import template

_, *PARTS = re.split(r"^-- (\d{4})\n", Path(__file__).with_name("earlier_rows.sql").read_text(), flags=re.M)
ROWS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
LISTED_SINCE = {
    "0001": "agents pending-changes audit",
    "0002": "jobs/dead",
    "0004": "projects tasks",
    "0005": "pages",
    "0006": "refs",
    "0007": "conversations",
    "0009": "resources",
    "0010": "checks signals notifiers",
    "0011": "secret-requests",
    "0012": "executions webhooks",
    "0017": "source-docs",
    "0018": "feeds",
    "0022": "briefings",
}


def grow(url, paths):
    with migrate.connect(url, as_admin=True) as connection:
        for path in paths:
            migrate.apply_migrations(Db(connection), [path])
            connection.execute(ROWS.get(path.name[:4], ""))


def filled(db):
    parts = (f"SELECT '{it.name}' FROM {it.namespace}.{it.name}" for it in tables.list_tables(db))
    return set(db.column(" UNION ".join(parts)))


def switch_to(url, configure):
    if pool.cache_info().currsize:
        pool().close()
    pool.cache_clear()
    configure(database_url=url)


def test_a_database_of_each_earlier_version_opens_with_its_content(postgres_server, owner, configure):
    configure(backup_before_upgrade=False)
    functions = template.Template(functions=[it for it in template.load().workers if it.queue == "embed"])
    with postgres_server.database(empty=True) as growing:
        name = re.search(r"/(test_\w+)\?", growing)[1]
        for path in list(migrate.migration_files().values())[:-1]:
            grow(growing, [path])
            copy = f"test_{uuid4().hex}"
            with connect(make_conninfo(growing, dbname="postgres")) as admin:
                admin.execute(f"CREATE DATABASE {copy} TEMPLATE {name} STRATEGY FILE_COPY")
                url = growing.replace(name, copy)
                assert path.stem not in migrate.migrate(url, functions)
                switch_to(url, configure)
                for route in " ".join(v for k, v in LISTED_SINCE.items() if k <= path.name[:4]).split():
                    assert "Of old" in str(ok(owner.get(f"/api/{route}"))), f"{route}, made at {path.stem}"
                create(owner, "pages", space="lab", title="New")
                with connect(growing) as before, connect(url) as after:
                    assert filled(before) <= filled(after), path.stem
                switch_to(None, configure)
                admin.execute(f"DROP DATABASE {copy} WITH (FORCE)")


def test_a_migration_waits_for_a_backup_which_a_plain_role_can_restore(
    postgres_server, owner, configure, data_folder, tmp_path
):
    known = migrate.migration_files()
    earlier = [name for name in known if name < "0011"]
    blob_store().put([b"Of old"])
    with postgres_server.database(empty=True) as url, postgres_server.database(empty=True) as other:
        grow(url, [known[name] for name in earlier])
        configure(backup_url=data_folder / "owner-token/below")
        with pytest.raises(Unavailable, match="not migrated, because the backup"):
            migrate.migrate(url, template.load())
        with connect(url) as db:
            assert tables.applied_migrations(db) == earlier

        configure(backup_url=None)
        assert migrate.migrate(url, template.load())
        assert not migrate.migrate(url, template.load())
        [kept] = retention.parse_backup_names((store := configured_store()).list_backup_files())
        key = recovery.read_key_file()

        configure(data=tmp_path)
        with connect(other) as admin:
            name = admin.value("SELECT current_database()")
            admin.execute(
                f"CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}; CREATE EXTENSION vector"
            )
        switch_to(make_conninfo(other, user=name), configure)
        with archive.open_backup(store, kept.name) as file:
            backup = archive.BackupReader(file, key)
            assert (kept.before_upgrade, backup.manifest.migrations) == (True, earlier)
            restore_backup(backup, print)
        [ref] = items(owner, "refs")
        assert owner.get(f"/api/refs/{ref['id']}/file").content == b"Of old"
        switch_to(None, configure)
