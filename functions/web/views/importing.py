"""Importing from an upload or a server, and syncing with Karakeep."""

from urllib.parse import urlsplit
from uuid import UUID

from flask import Response

from functions.capture import files
from functions.capture.operations.importing import count_unfetched, fetch_unfetched
from functions.capture.pictures.operations import count_not_fetched
from functions.imports.karakeep import operations as karakeep
from functions.imports.karakeep.models import Connect
from functions.imports.kinds import KINDS
from functions.imports.run import parse_name_value_lines
from functions.imports.uploads import operations as runs
from functions.imports.uploads.models import ImportForm, ImportRun
from functions.imports.uploads.storing import store_source
from functions.web.pasted_secrets import store_pasted_secret
from functions.web.view import MAX_LIMIT, Done, Screen, View, Visit, command_view
from shared.errors import Invalid
from shared.operation import parse_input

_KARAKEEP_KEY = "KARAKEEP_API_KEY"


def _import_run_url(run: ImportRun) -> str:
    return f"/import/runs/{run.id}"


def _show_import_form(visit: Visit) -> Screen:
    wanted = visit.request.args.get("kind", "")
    return Screen(
        "importing/import.html",
        kinds=KINDS,
        chosen=wanted if wanted in KINDS else "bookmarks",
        runs=visit.query(runs.list_runs, limit=20),
        unfetched=visit.call(count_unfetched).total,
        without_pictures=visit.call(count_not_fetched).total,
    )


def _start_dry_run(visit: Visit) -> Done:
    """Start an import as a dry run. Its report offers the real import."""
    with files.parse_upload_form(visit.request, visit.actor) as (form, uploads):
        asked = {
            "kind": form.get("kind"),
            "address": form.get("address", "").strip() or None,
            "space": form.get("new_space", "").strip() or form.get("space") or None,
            "base_url": form.get("base_url", "").strip() or None,
            "no_fetch": "offers_fetch" in form and "fetch" not in form,
            "mapping": parse_name_value_lines("Columns", form.get("mapping", "").splitlines()),
            "options": parse_name_value_lines("Options", form.get("options", "").splitlines()),
        }
        checked = parse_input(ImportForm, asked)
        if len(uploads) + bool(checked.address) != 1:
            ending = ", or give an address." if KINDS[checked.kind].server else "."
            raise Invalid(f"Choose one file{ending}")
        typed = {name: form.get(name, "").strip() for name in KINDS[checked.kind].credentials}
        credentials = {
            name: store_pasted_secret(visit, name, urlsplit(checked.address).netloc, value)
            for name, value in typed.items()
            if value and checked.address
        }
        file = store_source(checked.kind, uploads[0]) if uploads else None
    run = visit.call(runs.start_run, **asked, credentials=credentials, file=file, dry_run=True)
    return Done(to=_import_run_url(run))


def _show_import_run(visit: Visit, id: UUID) -> Screen:
    return Screen("importing/run.html", run=visit.call(runs.get_run, id=id), kinds=KINDS)


def _download_report(visit: Visit, id: UUID) -> Response:
    report = visit.call(runs.get_run, id=id).report
    headers = {"Content-Disposition": "attachment; filename=import-report.json"}
    return Response(report.model_dump_json(indent=2) if report else "{}", 200, headers, "application/json")


def _show_karakeep(visit: Visit) -> Screen:
    connections = visit.call(karakeep.list_connections, limit=MAX_LIMIT).items
    arrivals = visit.call(karakeep.list_arrivals)
    return Screen("importing/karakeep.html", connections=connections, arrivals=arrivals)


def _store_karakeep_key(visit: Visit) -> str:
    """Store the API key and return its pointer. The form is validated first, so a refused one stores no secret."""
    form = visit.request.form
    rest = {name: form.get(name) for name in ("url", "poll_minutes")}
    url = parse_input(Connect, rest | {"api_key": f"env:{_KARAKEEP_KEY}"}).url
    return store_pasted_secret(visit, _KARAKEEP_KEY, urlsplit(url).netloc, form.get("api_key", "").strip())


def _connect_karakeep(visit: Visit) -> Screen:
    connection = visit.submit(karakeep.create_connection, api_key=_store_karakeep_key(visit))
    return Screen("importing/webhook.html", connection=connection)


def _update_karakeep_connection(visit: Visit, id: UUID) -> Done:
    key = {"api_key": _store_karakeep_key(visit)} if "api_key" in visit.request.form else {}
    visit.submit(karakeep.update_connection, id=id, **key)
    return Done("Saved.")


def _renew_webhook_token(visit: Visit, id: UUID) -> Screen:
    return Screen("importing/webhook.html", connection=visit.call(karakeep.renew_webhook_token, id=id))


VIEWS = [
    View("GET", "/import", _show_import_form),
    View("POST", "/import", _start_dry_run),
    command_view("/import/fetch", fetch_unfetched, "The pages will be fetched after all other work."),
    View("GET", "/import/runs/<uuid:id>", _show_import_run),
    View("GET", "/import/runs/<uuid:id>/report.json", _download_report),
    command_view("/import/runs/<uuid:id>/repeat", runs.repeat_run, to=_import_run_url),
    command_view(
        "/import/runs/<uuid:id>/cancel", runs.cancel_run, "Stopped. The items imported so far are kept."
    ),
    command_view(
        "/import/runs/<uuid:id>/delete", runs.delete_run, "The report is deleted.", to=lambda _: "/import"
    ),
    View("GET", "/import/karakeep", _show_karakeep),
    View("POST", "/import/karakeep", _connect_karakeep),
    View("POST", "/import/karakeep/<uuid:id>", _update_karakeep_connection),
    View("POST", "/import/karakeep/<uuid:id>/token", _renew_webhook_token),
    command_view("/import/karakeep/<uuid:id>/sync", karakeep.sync_now, "Syncing with Karakeep now."),
    command_view(
        "/import/karakeep/<uuid:id>/delete",
        karakeep.delete_connection,
        "Disconnected. The imported items are kept.",
    ),
]
