"""Imports monitors. A rerun applies what changed at the source, but never over an edit made in Void."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from functions.imports.destination import import_transaction
from functions.imports.files import decode_files
from functions.imports.models import Destination, ImportGatus, ImportKuma
from functions.imports.monitors import store
from functions.imports.monitors.gatus import GatusConfig
from functions.imports.monitors.kuma import KumaTables
from functions.imports.monitors.kuma_backup import match_earlier_monitors
from functions.imports.monitors.kuma_status import StatusPageImporter
from functions.imports.monitors.monitor import Fields, Monitor, NoEquivalent
from functions.inventory.operations import resources
from functions.inventory.store import resources as resource_store
from functions.monitoring.operations import checks, maintenance
from functions.monitoring.probes import KINDS as PROBES
from functions.monitoring.store import checks as check_store
from shared.context import Context
from shared.domain import slugs
from shared.domain.import_reports import ImportOutcome, ImportProblem, ImportReport
from shared.domain.merging import merge_import
from shared.domain.models import ById
from shared.errors import Conflict, Invalid, NotFound
from shared.operation import Operation, command, parse_input


@dataclass(frozen=True)
class _PartOperations:
    get: Operation[Any, Any]
    update: Operation[Any, Any]
    delete: Operation[Any, Any] | None = None


_KINDS = {
    "resource": _PartOperations(resources.get_resource, resources.update_resource),
    "check": _PartOperations(checks.get_check, checks.update_check, checks.delete_check),
    "window": _PartOperations(maintenance.get_window, maintenance.update_window, maintenance.delete_window),
}
_BLANKS: Fields = {"tags": [], "description": ""}


@command("imports.gatus", owner_only=True)
def import_gatus(ctx: Context, args: ImportGatus) -> ImportReport:
    """Import a Gatus configuration: a resource with a check for each endpoint, and the maintenance windows."""
    texts, warnings = decode_files(args.files)
    report = _import_all(ctx, "gatus", GatusConfig(texts, args.environment), args)
    report.warnings += warnings
    return report


@command("imports.kuma", owner_only=True)
def import_kuma(ctx: Context, args: ImportKuma) -> ImportReport:
    """Import Uptime Kuma's monitors and status pages. Each monitor becomes a resource with a check."""
    return _import_all(ctx, "kuma", KumaTables(args.tables), args)


def _import_all(ctx: Context, kind: str, source: GatusConfig | KumaTables, to: Destination) -> ImportReport:
    with import_transaction(ctx, to.space, dry_run=to.dry_run) as space_id:
        if isinstance(to, ImportKuma):
            match_earlier_monitors(to.tables.get("monitor", []), store.monitor_parts(ctx.db, space_id, kind))
        importer = _MonitorImporter(ctx, kind, space_id)
        for name, read in source.items():
            importer.import_or_skip(name, read)
        if isinstance(to, ImportKuma):
            StatusPageImporter(ctx, to.tables, space_id, importer.report).import_all()
    importer.report.skipped += source.unsupported_items()
    return importer.report


class _MonitorImporter:
    def __init__(self, ctx: Context, kind: str, space_id: UUID) -> None:
        self.report = ImportReport()
        self._ctx, self._kind, self._space_id = ctx, kind, space_id
        self._earlier = store.monitor_parts(ctx.db, space_id, kind)
        self._keys: set[str] = set()
        taken = {parts["resource"]["id"] for parts in self._earlier.values() if "resource" in parts}
        here = (r for r in resource_store.list_live(ctx.db) if r.space_id == space_id and not r.retired_at)
        self._unclaimed = {resource.slug: resource.id for resource in here if str(resource.id) not in taken}

    def import_or_skip(self, name: str, read: Callable[[], Monitor]) -> None:
        try:
            monitor = read()
            with self._ctx.db.savepoint():
                self.report.count(self._save_monitor(monitor))
            reasons = monitor.left_out
        except (Conflict, Invalid, NotFound, NoEquivalent, ValueError, OverflowError) as error:
            reasons = [str(error)]
        self.report.skipped += [ImportProblem(item=name, reason=reason) for reason in reasons]

    def _save_monitor(self, monitor: Monitor) -> ImportOutcome:
        if monitor.key in self._keys or len(monitor.key.encode()) > 2000:
            raise Conflict("an earlier one has the same name and group, or the name is too long")
        self._keys.add(monitor.key)
        earlier, wanted = self._earlier.get(monitor.key, {}), _split_into_parts(monitor)
        if {name: part["fields"] for name, part in earlier.items()} == wanted:
            return "unchanged"
        for name in earlier.keys() - wanted.keys():
            self._delete_part(name, earlier[name])
        parts: dict[str, Fields] = {}
        for name, fields in wanted.items():
            if name in earlier:
                parts[name] = self._update_part(name, earlier[name], fields)
            else:
                parts[name] = self._create_part(name, monitor, fields, parts.get("resource", {}).get("id"))
        store.put_monitor_parts(self._ctx.db, self._space_id, self._kind, monitor.key, parts)
        return "updated" if earlier else "created"

    def _create_part(self, name: str, monitor: Monitor, fields: Fields, resource: str | None) -> Fields:
        ctx, (part, _, kind) = self._ctx, name.partition(" ")
        where = {"space": str(self._space_id), "resource": resource}
        if part == "resource":
            return self._find_or_create_resource(monitor, fields)
        if part == "check":
            token = {"push_token": monitor.checks[kind].get("push_token")}
            check = checks.create_check.parse(fields | where | token | {"kind": kind})
            made: Any = checks.create_check(ctx, check)
        else:
            made = maintenance.create_window(ctx, maintenance.create_window.parse(fields | where))
        return {"id": str(made.id), "fields": fields}

    def _find_or_create_resource(self, monitor: Monitor, fields: Fields) -> Fields:
        """Create the monitor's resource. An existing one of that name gets the check, and is otherwise left alone."""
        ctx = self._ctx
        if known := self._unclaimed.pop(slugs.make_slug(monitor.name), None):
            return {"id": str(known), "fields": fields, "borrowed": True}
        resource = resources.create_resource.parse(fields | {"space": str(self._space_id)})
        made = resources.create_resource(ctx, resource)
        # The monitor says how it is to be checked.
        for default in check_store.list_for_resource(ctx.db, made.id, ctx.now):
            checks.delete_check(ctx, ById(id=default.id))
        return {"id": str(made.id), "fields": fields}

    def _update_part(self, name: str, earlier: Fields, fields: Fields) -> Fields:
        if fields != earlier["fields"] and not earlier.get("borrowed"):
            update, old = _KINDS[name.split()[0]].update, earlier["fields"]
            try:
                changes = self._merge_changes(name, earlier, {key: _BLANKS.get(key) for key in old} | fields)
            except NotFound:
                raise Conflict(f"its {name} was deleted in Void") from None
            update(self._ctx, update.parse({"id": earlier["id"], **changes}))
        return earlier | {"fields": fields}

    def _delete_part(self, name: str, earlier: Fields) -> None:
        if delete := _KINDS[name.split()[0]].delete:
            with suppress(NotFound):
                # Pausing is left out: a check that lacked a credential arrived paused.
                self._merge_changes(name, earlier, dict.fromkeys(earlier["fields"].keys() - {"paused"}))
                delete(self._ctx, ById(id=earlier["id"]))

    def _merge_changes(self, name: str, earlier: Fields, fields: Fields) -> Fields:
        """Return the fields to change, or raise Conflict if one was edited in Void."""
        kind, old = _KINDS[name.split()[0]], earlier["fields"]
        current = kind.get(self._ctx, kind.get.parse({"id": earlier["id"]}))
        stored = dict(kind.update.parse({"id": earlier["id"], **old}))
        if params := stored.get("params"):
            parsed = parse_input(PROBES[current.kind].params, params)
            stored["params"] = parsed.model_dump(mode="json", exclude_unset=True)
        changes, conflicts = merge_import(dict(current), old, fields, stored)
        if conflicts:
            raise Conflict(
                f"its {name} has changed both there and in Void ({', '.join(sorted(conflicts))}), and was left as it is"
            )
        return changes


def _split_into_parts(monitor: Monitor) -> dict[str, Fields]:
    """Split a monitor into its resource, checks and windows, in that order. Only the check stores a push token."""
    parts = {"resource": monitor.resource} if monitor.resource else {}
    for kind, check in monitor.checks.items():
        parts[f"check {kind}"] = {name: value for name, value in check.items() if name != "push_token"}
        parts[f"check {kind}"]["paused"] |= monitor.lacks_credential
    return parts | {f"window {number}": window for number, window in enumerate(monitor.windows, 1)}
