"""The rows of an Uptime Kuma database as monitors."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from pydantic import ConfigDict, Json, model_validator

from functions.imports.models import ForeignRecord
from functions.imports.monitors.monitor import NO_NOTIFIERS, Fields, Monitor, NoEquivalent, non_empty_fields
from shared.domain.import_reports import ImportProblem
from shared.domain.masking import mask_secrets
from shared.operation import parse_input

_SIMPLE_PATH = re.compile(r"(\$\.?)?(\w+|\[-?\d+\])?(\.\w+|\[-?\d+\])*")

# An http check labels a JSON body by itself.
_CONTENT_TYPES = {"form": "application/x-www-form-urlencoded", "xml": "text/xml; charset=utf-8"}


class _Row(ForeignRecord):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: int
    name: str
    type: str
    created_date: str = ""
    description: str = ""
    active: bool = True
    interval: int = 60
    retry_interval: int = 0
    timeout: float = 0
    maxretries: int = 0
    resend_interval: int = 0
    upside_down: bool = False
    ip_family: str | None = None
    hostname: str | None = None
    port: int | None = None
    push_token: str | None = None
    dns_resolve_server: str = ""
    dns_resolve_type: str = "A"
    conditions: Json[list[dict[str, Any]]] = []

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, raw: Fields) -> Fields:
        return {name: value for name, value in raw.items() if value != ""}


class _HttpRow(_Row):
    """Read only for the HTTP types: the others keep leftovers in these columns."""

    url: str
    method: str = "GET"
    body: str | None = None
    http_body_encoding: str | None = None
    headers: Json[dict[str, Any]] = {}
    maxredirects: int = 10
    ignore_tls: bool = False
    expiry_notification: bool = True
    accepted_statuscodes_json: Json[list[str]] = ["200-299"]
    keyword: str | None = None
    invert_keyword: bool = False
    json_path: str = "$"
    json_path_operator: str = "=="
    expected_value: str = ""
    auth_method: str | None = None
    basic_auth_user: str | None = None
    has_credential: bool = False
    proxy_id: int | None = None


class KumaTables:
    def __init__(self, tables: dict[str, list[Fields]]) -> None:
        self._tables = tables
        self._monitors = {str(row.get("id")): row for row in tables.get("monitor", [])}

    def items(self) -> Iterator[tuple[str, Callable[[], Monitor]]]:
        for number, raw in self._monitors.items():
            if raw.get("type") != "group":
                yield f"{raw.get('name')} (#{number})", partial(self._read_monitor, raw)

    def unsupported_items(self) -> Iterator[ImportProblem]:
        for number, raw in self._monitors.items():
            if raw.get("type") == "group":
                reason = "a group is a folder and no dependency: it becomes a tag on its monitors"
                yield ImportProblem(item=f"{raw.get('name')} (#{number})", reason=reason)
        for row in self._tables.get("notification", []):
            yield ImportProblem(item=f"notification {row.get('name')}", reason=NO_NOTIFIERS)
        for row in self._tables.get("maintenance", []):
            reason = "Kuma's maintenance plans are not read: add it as a maintenance window"
            yield ImportProblem(item=f"maintenance {row.get('title')}", reason=reason)

    def _read_monitor(self, raw: Fields) -> Monitor:
        if raw.get("type") == "docker":
            raise NoEquivalent(
                "Void asks Docker over SSH: add its host, and discovery proposes the container"
            )
        if (type_ := str(raw.get("type"))) not in _TYPES:
            raise NoEquivalent(f"Void has no {type_} check")
        kind, read = _TYPES[type_]
        # Before it had this column, Kuma knew only basic authentication.
        row = parse_input(_HttpRow if kind == "http" else _Row, {"auth_method": "basic"} | raw)
        if row.upside_down:
            raise NoEquivalent("it is upside down, and Void has no inverted check")
        groups = self._parent_groups(raw)
        tags = sorted({*(str(group.get("name")) for group in groups), *self._monitor_tags(row.id)})
        resource = non_empty_fields(name=row.name, description=mask_secrets(row.description), tags=tags)
        # Ids start again in every Kuma, so the time of creation tells two of them apart.
        monitor = Monitor(f"{row.id} {row.created_date}", row.name, resource)
        paused = not (row.active and all(group.get("active", True) for group in groups))
        check = {"params": read(monitor, row), "interval_s": row.interval, "paused": paused}
        more = non_empty_fields(push_token=row.push_token) if kind == "push" else _retry_fields(monitor, row)
        monitor.checks[kind] = check | more
        if row.resend_interval:
            monitor.left_out.append(
                "its resend interval is left out: in Void, reminders are set on the notifier"
            )
        return monitor

    def _parent_groups(self, raw: Fields) -> list[Fields]:
        above: list[Fields] = []
        while (parent := self._monitors.get(str(raw.get("parent") or ""))) and parent not in above:
            above.append(raw := parent)
        return above

    def _monitor_tags(self, monitor_id: int) -> Iterator[str]:
        names = {str(tag.get("id")): tag.get("name") for tag in self._tables.get("tag", [])}
        for row in self._tables.get("monitor_tag", []):
            if row.get("monitor_id") in (monitor_id, str(monitor_id)) and (
                name := names.get(str(row.get("tag_id")))
            ):
                yield f"{name}:{row['value']}" if row.get("value") else str(name)


def _retry_fields(monitor: Monitor, row: _Row) -> Fields:
    if row.maxretries and row.retry_interval not in (0, row.interval):
        monitor.left_out.append(
            f"its retry interval of {row.retry_interval} s has no equivalent, and is left out"
        )
    timeout_s = min(row.timeout or 0.8 * row.interval, 300)
    return {"timeout_s": timeout_s, "failures": min(row.maxretries + 1, 100)}


def _http_params(monitor: Monitor, row: _HttpRow) -> Fields:
    monitor.resource["url"] = url = monitor.strip_url_secrets(row.url)
    params = non_empty_fields(
        url=url,
        method=row.method.upper(),
        headers=monitor.drop_secret_headers(_request_headers(row)),
        body=monitor.drop_secret_body(row.body),
        statuses=row.accepted_statuscodes_json,
        max_redirects=min(row.maxredirects, 30),
        ignore_tls=row.ignore_tls,
        cert_warn_days=None if row.expiry_notification else 0,
        ip_family=row.ip_family,
    )
    if row.type == "keyword":
        params |= non_empty_fields(keyword=row.keyword, invert_keyword=row.invert_keyword)
    if row.type == "json-query" and _SIMPLE_PATH.fullmatch(row.json_path.strip()):
        rule = {"path": row.json_path, "operator": row.json_path_operator, "value": row.expected_value}
        params["json_rules"] = [rule]
    elif row.type == "json-query":
        monitor.left_out.append("its JSONata expression is more than a path, and is left out")
    # Kuma keeps a password when its method is set back to none.
    if row.has_credential and (method := row.auth_method):
        params |= non_empty_fields(username=row.basic_auth_user if method == "basic" else None)
        monitor.omit_credential(f"its {method} login", "give it a password pointer or a bearer pointer")
    if row.proxy_id:
        monitor.left_out.append("its proxy has no equivalent, and is left out")
    return params


def _request_headers(row: _HttpRow) -> Fields:
    """Return the headers that Kuma sends. The monitor's own Content-Type wins over that of its body's encoding."""
    content_type = _CONTENT_TYPES.get(row.http_body_encoding or "json")
    if content_type and (row.body or "").strip() and "content-type" not in map(str.lower, row.headers):
        return {"Content-Type": content_type} | row.headers
    return row.headers


def _socket_params(monitor: Monitor, row: _Row) -> Fields:
    monitor.resource |= non_empty_fields(host=row.hostname)
    port = row.port if row.type == "port" else None
    return non_empty_fields(host=row.hostname, port=port, ip_family=row.ip_family)


def _dns_params(monitor: Monitor, row: _Row) -> Fields:
    resolver, *others = (server.strip() for server in row.dns_resolve_server.split(","))
    if others:
        monitor.left_out.append("only the first of its resolvers is asked")
    plain = all(each.get("operator") == "equals" for each in row.conditions) and not any(
        each.get("andOr") == "or" for each in row.conditions[1:]
    )
    if not plain:
        monitor.left_out.append("its conditions are more than “equals” joined by “and”, and are left out")
    expected = [str(each.get("value")) for each in row.conditions] if plain else []
    question = non_empty_fields(name=row.hostname, record_type=row.dns_resolve_type)
    return question | non_empty_fields(resolver=resolver, port=row.port, expected=expected)


def _push_params(monitor: Monitor, row: _Row) -> Fields:
    return non_empty_fields(grace_s=row.maxretries * (row.retry_interval or row.interval) or None)


_TYPES: dict[str, tuple[str, Callable[[Monitor, Any], Fields]]] = {
    "http": ("http", _http_params),
    "keyword": ("http", _http_params),
    "json-query": ("http", _http_params),
    "port": ("tcp", _socket_params),
    "ping": ("ping", _socket_params),
    "dns": ("dns", _dns_params),
    "push": ("push", _push_params),
}
