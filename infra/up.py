"""`void up`: the composition root."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from functions.backups.data_files import UNFINISHED_RESTORE
from infra import address, folder, postgres, selection
from infra.blob_move import PLACE_FILE
from infra.processes import exit_on_stop_signal
from infra.watchdog import reporting_failed_start
from shared import db, memory
from shared.adapters.blobs import blob_location
from shared.auth import owner_token
from shared.errors import Invalid, VoidError
from shared.folders import ADDRESS_FILE
from shared.settings import settings
from triggers import logs
from triggers.template import TEMPLATE


def up(reload: bool = False, template: Path = TEMPLATE) -> None:
    """Run everything until SIGTERM or Ctrl-C ends the process. Raise errors that the user can fix."""
    logs.configure("void")
    memory.limit_malloc_arenas()
    data = settings().data
    if not (selection.serves_http() or settings().database_url):
        raise Invalid("A Void that runs no `http` functions needs another's database in VOID_DATABASE_URL.")
    with exit_on_stop_signal(), reporting_failed_start(), ExitStack() as stack:
        stack.enter_context(folder.lock_data_folder(data))
        if (data / UNFINISHED_RESTORE).exists():
            raise Invalid(
                f"A restore into {data} was cut short. Run `void restore` again, or empty the folder."
            )
        listener = stack.enter_context(address.bind_port())
        owner_token()
        url = settings().database_url or stack.enter_context(postgres.run_embedded_server(data / "postgres"))
        # These files tell other processes how to reach this Void while it runs.
        files = {db.URL_FILE: url, PLACE_FILE: blob_location()}
        if selection.serves_http():
            files[ADDRESS_FILE] = address.local_url(listener)
        for name, text in files.items():
            stack.enter_context(folder.temporary_private_file(data / name, text))
        with memory.garbage_collection_paused():
            if reload:
                from infra.reload import serve_with_reload as serve
            else:
                from infra.serve import serve
        serve(template, listener)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Run the functions of any template on Void's runtime.")
    parser.add_argument("--reload", action="store_true")
    parser.add_argument("--template", type=lambda path: Path(path).resolve(), default=TEMPLATE)
    try:
        up(**vars(parser.parse_args()))
    except VoidError as error:
        sys.exit(error.message)
