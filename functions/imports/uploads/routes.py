import json
from contextlib import suppress

from flask import Response

from functions.capture import files
from functions.imports.uploads import operations
from functions.imports.uploads.models import ImportForm
from functions.imports.uploads.storing import store_source
from shared.errors import Invalid
from shared.operation import parse_input
from shared.rest import ApiCall, Route


def _handle_start_request(call: ApiCall) -> Response:
    if call.request.mimetype != "multipart/form-data":
        return call.reply(call.run())
    with files.parse_upload_form(call.request, call.actor) as (form, uploads):
        args = files.form_args(form)
        for name in {"mapping", "options", "credentials"} & args.keys():
            with suppress(ValueError):
                args[name] = json.loads(args[name])
        # Checked first, so that a refused request leaves no blob behind.
        checked = parse_input(ImportForm, {name: value for name, value in args.items() if name != "reason"})
        if len(uploads) > 1:
            raise Invalid("file: send one file, or a ZIP of several")
        file = store_source(checked.kind, uploads[0]) if uploads else None
        return call.reply(call.run(args | {"file": file}))


ROUTES = [
    Route("GET", "/api/imports/runs", operations.list_runs),
    Route("POST", "/api/imports/runs", operations.start_run, 202, _handle_start_request, form=ImportForm),
    Route("GET", "/api/imports/runs/{id}", operations.get_run),
    Route("DELETE", "/api/imports/runs/{id}", operations.delete_run),
    Route("POST", "/api/imports/runs/{id}/repeat", operations.repeat_run, 202),
    Route("POST", "/api/imports/runs/{id}/cancel", operations.cancel_run),
]
