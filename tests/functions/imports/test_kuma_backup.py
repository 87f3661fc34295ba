"""Uptime Kuma 1.x's JSON backup. The monitors have the fields of `Monitor.toJSON` in Kuma 1.23."""

import json
import sqlite3
from contextlib import closing

import pytest

from shared.errors import VoidError
from tests.support.api import items, ok
from tests.support.lab.recording import database_text
from tests.support.wikis import counts, remarks

DEFAULTS = {
    **dict.fromkeys(
        ["description", "parent", "hostname", "port", "keyword", "proxyId", "authMethod", "jsonPath"]
    ),
    **dict.fromkeys(
        ["expectedValue", "headers", "body", "basic_auth_user", "basic_auth_pass", "pushToken", "tlsKey"]
    ),
    **dict.fromkeys(
        ["forceInactive", "invertKeyword", "expiryNotification", "ignoreTls", "upsideDown"], False
    ),
    **{
        "url": "https://",
        "method": "GET",
        "active": True,
        "maxretries": 0,
        "maxredirects": 10,
        "weight": 2000,
    },
    **{"timeout": 48, "interval": 60, "retryInterval": 60, "resendInterval": 0, "httpBodyEncoding": "json"},
    **{"accepted_statuscodes": ["200-299"], "dns_resolve_type": "A", "dns_resolve_server": "127.0.0.1"},
    **{"notificationIDList": {"1": True}, "tags": [], "childrenIDs": [], "includeSensitiveData": True},
}
SITE = {"id": 1, "monitor_id": 2, "tag_id": 7, "value": "home", "name": "Site", "color": "#059669"}
LAN = "http://127.0.0.1:9"
MONITORS = [
    {"id": 1, "name": "Media", "type": "group", "childrenIDs": [2]},
    {"id": 2, "name": "Café", "type": "keyword", "url": f"{LAN}/cafe", "parent": 1, "tags": [SITE]}
    | {
        "keyword": "error",
        "invertKeyword": True,
        "ignoreTls": True,
        "accepted_statuscodes": ["401"],
        "maxretries": 2,
    },
    {
        "id": 3,
        "name": "API",
        "type": "json-query",
        "url": f"{LAN}/api",
        "jsonPath": "up",
        "expectedValue": "1",
    }
    | {"method": "POST", "body": "a=b", "httpBodyEncoding": "form", "headers": '{"Accept": "text/plain"}'},
    {"id": 4, "name": "Admin", "type": "http", "url": f"{LAN}/admin", "authMethod": "basic"}
    | {"basic_auth_user": "sam", "basic_auth_pass": "hunter2"},
    {"id": 5, "name": "SSH", "type": "port", "hostname": "127.0.0.1", "port": 9, "active": False},
    {"id": 6, "name": "Backup", "type": "push", "pushToken": "Ab3dEf6hIj"},
    {"id": 7, "name": "Closed", "type": "http", "url": LAN, "upsideDown": True},
    {"id": 8, "name": "MQTT", "type": "mqtt", "mqttPassword": "hunter2"},
]


def write_backup(folder, monitors=MONITORS, encoding="utf-8"):
    phone = {"id": 1, "name": "Phone", "active": True, "config": '{"telegramBotToken": "hunter2"}'}
    backup = {
        "version": "1.23.16",
        "notificationList": [phone],
        "monitorList": [DEFAULTS | it for it in monitors],
    }
    (path := folder / "Uptime_Kuma_Backup.json").write_text(
        json.dumps(backup, indent=4, ensure_ascii=False), encoding
    )
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_backups_monitors_become_checks_without_their_credentials(
    owner, anonymous, bring, tmp_path, db, encoding
):
    backup = write_backup(tmp_path, encoding=encoding)
    assert (bring("kuma", backup, "--dry-run")["created"], items(owner, "checks")) == (5, [])
    report = bring("kuma", backup)

    checks = {check["resource_name"]: check for check in items(owner, "checks")}
    wanted = {"keyword": "error", "invert_keyword": True, "ignore_tls": True, "statuses": ["401"]}
    assert wanted.items() <= checks["Café"]["params"].items() and checks["Café"]["failures"] == 3
    assert ok(owner.get(f"/api/resources/{checks['Café']['resource_id']}"))["tags"] == ["media", "site:home"]
    assert checks["API"]["params"]["json_rules"] == [{"path": "up", "operator": "==", "value": "1"}]
    assert checks["API"]["params"]["headers"] == {
        "Content-Type": "application/x-www-form-urlencoded",
        "Accept": "text/plain",
    }
    assert {name for name, check in checks.items() if check["paused"]} == {"Admin", "SSH"}
    assert sorted(remarks(report)) == [
        "Admin (#4)",
        "Closed (#7)",
        "MQTT (#8)",
        "Media (#1)",
        "notification Phone",
    ]
    assert "hunter2" not in database_text(db) + str(report)
    assert anonymous.get("/api/push/Ab3dEf6hIj").status_code == 200
    assert counts(bring("kuma", backup))[:3] == (0, 0, 5)


def test_a_monitor_is_known_again_when_renamed_or_read_from_the_database(owner, bring, tmp_path):
    wiki = {"id": 1, "name": "Wiki", "type": "http", "url": f"{LAN}/wiki"}
    bring("kuma", write_backup(tmp_path, [wiki]))
    assert counts(bring("kuma", write_backup(tmp_path, [wiki | {"name": "Notes"}])))[:2] == (0, 1)
    with closing(sqlite3.connect(tmp_path / "kuma.db", isolation_level=None)) as database:
        database.execute(
            f"""CREATE TABLE monitor AS SELECT 1 AS id, 'Notes' AS name, 'http' AS type, '{LAN}/notes' AS url,
                '2023-01-02 03:04:05' AS created_date"""
        )
    assert counts(bring("kuma", tmp_path / "kuma.db"))[:2] == (0, 1)

    of_another_kuma = wiki | {"name": "Photos", "url": f"{LAN}/photos"}
    assert counts(bring("kuma", write_backup(tmp_path, [of_another_kuma])))[:2] == (1, 0)
    assert sorted(check["resource_name"] for check in items(owner, "checks")) == ["Notes", "Photos"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"monitorList": [{"id": 1,', "nor valid JSON.*line 1"),
        ('{"bookmarks": []}', "has no list `monitorList`"),
        ('{"monitorList": [{"id": 1}, {"id": 1}]}', "the same `id`"),
    ],
)
def test_another_file_is_refused_with_the_cause(bring, tmp_path, text, cause):
    (path := tmp_path / "backup.json").write_text(text)
    with pytest.raises(VoidError, match=cause):
        bring("kuma", path)
