"""A Gatus configuration as monitors."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic import ConfigDict

from functions.imports import yaml_files
from functions.imports.files import TextFile
from functions.imports.models import ForeignRecord
from functions.imports.monitors.gatus_conditions import ConditionTranslator, parse_go_duration
from functions.imports.monitors.monitor import NO_NOTIFIERS, Fields, Monitor, NoEquivalent, non_empty_fields
from functions.imports.monitors.variables import SECRET_NAME, VARIABLE, variable_names
from shared.domain.import_reports import ImportProblem
from shared.domain.masking import mask_secrets
from shared.errors import Invalid
from shared.operation import parse_input

_KINDS = {"http": "http", "https": "http", "tcp": "tcp", "icmp": "ping", "tls": "cert-expiry", "ssh": "tcp"}
_FAMILIES = {"ip4": "ipv4", "ip6": "ipv6"}
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ONLY_A_VARIABLE = re.compile(r"(Bearer )?\$\{?(\w+)\}?", re.ASCII)
_A_YEAR = "366d"


class _GatusRecord(ForeignRecord):
    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), coerce_numbers_to_str=True, extra="allow"
    )


class _Client(_GatusRecord):
    timeout: str = "10s"
    insecure: bool = False
    ignore_redirect: bool = False
    network: str = "ip"


class _Dns(_GatusRecord):
    query_name: str
    query_type: str = "A"


class _Alert(_GatusRecord):
    type: str = ""
    enabled: bool = True
    failure_threshold: int | None = None


class _Window(_GatusRecord):
    enabled: bool = True
    start: str = "00:00"
    duration: str = "0"
    timezone: str = "UTC"
    every: list[str] = []


class _Endpoint(_GatusRecord):
    name: str
    group: str = ""
    enabled: bool = True
    url: str = ""
    interval: str = "60s"
    method: str = "GET"
    headers: dict[str, Any] = {}
    body: str = ""
    graphql: bool = False
    conditions: list[str] = []
    client: _Client = _Client()
    dns: _Dns | None = None
    ssh: dict[str, Any] = {}
    alerts: list[_Alert] = []
    maintenance_windows: list[_Window] = []
    heartbeat: dict[str, Any] = {}


class GatusConfig:
    def __init__(self, files: list[TextFile], environment: dict[str, str]) -> None:
        self._environment = environment
        self._config: Fields = {}
        for file in files:
            for document in yaml_files.parse_mappings(file.path, file.text):
                self._config = _merge_config(self._config, document)
        sections = ("endpoints", "external-endpoints", "suites")
        if not any(isinstance(self._config.get(name), list) for name in sections):
            raise Invalid("There is no list of `endpoints` here, so this is not a Gatus configuration.")

    def items(self) -> Iterator[tuple[str, Callable[[], Monitor]]]:
        """Yield each monitor's name, and a function that reads it."""
        readers = {"endpoints": self._read_endpoint, "external-endpoints": self._read_external}
        for section, read in readers.items():
            for number, raw in enumerate(self._section_entries(section), 1):
                named = isinstance(raw, dict) and raw.get("name")
                name = "/".join(str(raw[key]) for key in ("group", "name") if raw.get(key)) if named else None
                yield name or f"{section}, item {number}", partial(read, raw)
        window = self._config.get("maintenance")
        if window and not (isinstance(window, dict) and window.get("enabled") is False):
            yield "maintenance", partial(_read_maintenance, window)

    def unsupported_items(self) -> Iterator[ImportProblem]:
        for suite in self._section_entries("suites"):
            name = suite.get("name") if isinstance(suite, dict) else "?"
            yield ImportProblem(item=f"suite {name}", reason="Void has no checks of several steps")
        for provider in self._alerting_section():
            yield ImportProblem(item=f"alerting.{provider}", reason=NO_NOTIFIERS)

    def _read_endpoint(self, raw: Any) -> Monitor:
        endpoint = parse_input(_Endpoint, raw)
        monitor = self._base_monitor(endpoint)
        url = self._resolve_url(monitor, endpoint.url)
        scheme = url.partition("://")[0].lower() if "://" in url else ""
        if (kind := "dns" if endpoint.dns else _KINDS.get(scheme)) is None:
            raise NoEquivalent(f"Void has no {scheme[:20]} check" if scheme else "url: it has no scheme")
        if endpoint.ssh.get("username"):
            raise NoEquivalent("its SSH login is not copied: add the host, and give it an ssh-script check")
        conditions = ConditionTranslator(kind)
        for condition in endpoint.conditions:
            if (text := self._expand_env(condition)) is None or not conditions.add(text):
                shown = mask_secrets(condition.split()[0] if SECRET_NAME.search(condition) else condition)
                monitor.left_out.append(f"the condition `{shown}` has no equivalent, and is left out")
        if kind == "http":
            params = self._http_params(monitor, endpoint, url)
        else:
            params = _socket_params(monitor, endpoint, kind, url)
        if kind != "dns":
            params |= non_empty_fields(ip_family=_FAMILIES.get(endpoint.client.network))
        for option in endpoint.client.model_extra or {}:
            if option in ("oauth2", "tls", "identity-aware-proxy"):
                monitor.omit_credential(f"the sign-in through client.{option}", "give it a bearer pointer")
            else:
                monitor.left_out.append(f"client.{option} has no equivalent, and is left out")
        timeout_s = min(self._duration_seconds(endpoint.client.timeout) or 10, 300)
        monitor.checks[kind] = self._check_fields(endpoint, endpoint.interval, params | conditions.params())
        monitor.checks[kind] |= {"timeout_s": timeout_s, "failures": self._failure_threshold(endpoint)}
        return monitor

    def _read_external(self, raw: Any) -> Monitor:
        endpoint = parse_input(_Endpoint, raw)
        monitor = self._base_monitor(endpoint)
        interval = endpoint.heartbeat.get("interval") or _A_YEAR
        monitor.checks["push"] = self._check_fields(endpoint, str(interval), {})
        monitor.left_out.append("its token is not copied: point its senders at the new check's push URL")
        return monitor

    def _base_monitor(self, endpoint: _Endpoint) -> Monitor:
        name, group = (self._expand_env(text) or text for text in (endpoint.name, endpoint.group))
        resource = non_empty_fields(name=name, tags=[group] if group.strip() else [])
        windows = _window_fields(endpoint.maintenance_windows)
        return Monitor(f"{group}/{name}", name, resource, windows=windows)

    def _check_fields(self, endpoint: _Endpoint, interval: str, params: Fields) -> Fields:
        interval_s = max(1, round(self._duration_seconds(interval) or 60))
        return {"params": params, "interval_s": interval_s, "paused": not endpoint.enabled}

    def _http_params(self, monitor: Monitor, endpoint: _Endpoint, url: str) -> Fields:
        monitor.resource["url"] = url
        params: Fields = {"url": url, "method": endpoint.method.upper()}
        params["ignore_tls"] = endpoint.client.insecure
        params |= {"max_redirects": 0} if endpoint.client.ignore_redirect else {}
        headers, pointers = {}, {}
        for name, value in endpoint.headers.items():
            text, variable = self._expand_env(str(value)), _ONLY_A_VARIABLE.fullmatch(str(value).strip())
            if variable and variable[1] and name.lower() == "authorization":
                params["bearer_pointer"] = f"env:{variable[2]}"
            elif variable and not variable[1] and (text is None or monitor.is_secret_header(name)):
                pointers[name] = f"env:{variable[2]}"
            elif text is None:
                monitor.omit_credential(f"the header {name}", "give it a header pointer")
            else:
                headers[name] = text if isinstance(value, str) else value
        if (body := self._expand_env(endpoint.body)) is None:
            monitor.omit_credential(
                "a request body with a secret or unset variable", "give it a body pointer"
            )
        if (body := monitor.drop_secret_body(body)) and endpoint.graphql:
            body = json.dumps({"query": body})
        safe_headers = monitor.drop_secret_headers(headers)
        return params | non_empty_fields(headers=safe_headers, header_pointers=pointers, body=body)

    def _resolve_url(self, monitor: Monitor, raw: str) -> str:
        # The parts that hold keys go first, so that their variables need no value.
        bare = monitor.strip_url_secrets(raw) if re.match(r"\s*https?://", raw) else raw.strip()
        if (url := self._expand_env(bare)) is None:
            names = ", ".join(sorted(variable_names(bare)))
            raise NoEquivalent(
                f"url: it uses {names}; set what is no secret in the environment of this import"
            )
        return monitor.strip_url_secrets(url) if "://" in url else url

    def _expand_env(self, text: str) -> str | None:
        """Fill in environment variables. Return None if one is not set, or is a secret."""
        names = variable_names(text)
        if any(name not in self._environment or SECRET_NAME.search(name) for name in names):
            return None
        return VARIABLE.sub(lambda found: self._environment.get(found[1] or found[2] or "", "$"), text)

    def _duration_seconds(self, duration: str) -> float:
        return parse_go_duration(self._expand_env(duration) or duration)

    def _failure_threshold(self, endpoint: _Endpoint) -> int:
        def threshold(alert: _Alert) -> int:
            provider = self._alerting_section().get(alert.type)
            default = provider.get("default-alert") if isinstance(provider, dict) else None
            return alert.failure_threshold or parse_input(_Alert, default or {}).failure_threshold or 3

        return min((threshold(alert) for alert in endpoint.alerts if alert.enabled), default=3)

    def _alerting_section(self) -> Fields:
        return alerting if isinstance(alerting := self._config.get("alerting"), dict) else {}

    def _section_entries(self, section: str) -> list[Any]:
        if not isinstance(entries := self._config.get(section) or [], list):
            raise Invalid(f"{section}: should be a list, with a `-` before each item")
        return entries


def _read_maintenance(raw: Any) -> Monitor:
    return Monitor("", "Gatus", windows=_window_fields([parse_input(_Window, raw)]))


def _socket_params(monitor: Monitor, endpoint: _Endpoint, kind: str, url: str) -> Fields:
    address = url.rpartition("://")[2]
    bare_ipv6 = address.count(":") > 1 and "[" not in address
    parts = urlsplit(f"//[{address}]" if bare_ipv6 else f"//{address}")
    monitor.resource |= non_empty_fields(host=parts.hostname)
    if dns := endpoint.dns:
        question = {"name": dns.query_name.rstrip("."), "record_type": dns.query_type.upper()}
        return question | non_empty_fields(resolver=parts.hostname, port=parts.port)
    port = None if kind == "ping" else parts.port or (22 if url.startswith("ssh") else None)
    tls = {"ignore_tls": endpoint.client.insecure} if kind == "cert-expiry" else {}
    return non_empty_fields(host=parts.hostname, port=port) | tls


def _window_fields(windows: list[_Window]) -> list[Fields]:
    found = []
    for window in (window for window in windows if window.enabled):
        start = re.fullmatch(r"(\d\d?):(\d\d)", window.start.strip())
        days = [day.strip().lower() for day in window.every]
        if not start or not set(days) <= set(_DAYS):
            raise ValueError("a maintenance window needs a `start` such as 23:00, and weekdays in English")
        cron = f"{int(start[2])} {int(start[1])} * * {','.join(day[:3] for day in days) or '*'}"
        duration_s = round(parse_go_duration(window.duration))
        found.append({"cron": cron, "duration_s": duration_s, "timezone": window.timezone})
    return found


def _merge_config(old: Any, new: Any) -> Any:
    """Merge as Gatus merges a folder's files: lists are joined, and mappings are merged."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merge_config(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return old + new
    return old if new is None else new
