"""The `void` command. Each command imports what it needs when it runs, so that the everyday ones start fast."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

# httpx would load its own command line, with rich and pygments: a sixth of the time that a search takes.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

from infra.cli import (  # noqa: E402
    agents,
    backups,
    blobs,
    capture,
    demo,
    deploy,
    doctor,
    hooks,
    hosts,
    imports,
    jobs,
    mirror,
    owner_token,
    search,
    secret,
    seed_and_export,
    standby,
    today,
)
from shared.errors import VoidError  # noqa: E402

app = typer.Typer(
    help="One home for a homelab's projects, knowledge and machines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # With rich, help is slow to come and shows every flag as if it took a value.
    rich_markup_mode=None,
)


@app.callback(invoke_without_command=True)
def _handle_global_options(
    version: Annotated[bool, typer.Option("--version", help="Print this release's number.")] = False,
) -> None:
    if version:
        from importlib import metadata

        print(f"Void {metadata.version('void-homelab')}")
        raise typer.Exit


@app.command()
def up(
    reload: Annotated[bool, typer.Option("--reload", help="Restart when a source file changes.")] = False,
) -> None:
    """Run Void in the foreground. The first run installs Postgres."""
    from shared.memory import garbage_collection_paused

    with garbage_collection_paused():
        from infra.up import up

    up(reload)


app.command()(owner_token.login)
app.command()(owner_token.reset_token)
app.command()(today.today)
app.command()(capture.capture)
# This lets `void search rm -rf` search for those words.
app.command(context_settings={"ignore_unknown_options": True})(search.search)
app.command("import")(imports.import_)
app.command()(seed_and_export.seed)
app.command()(seed_and_export.export)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(standby.take_over)
app.command()(backups.recovery_key)
app.command()(backups.decrypt_backup)
app.command()(backups.integrity)
app.command()(jobs.enrich)
app.command()(capture.update_yt_dlp)
app.command()(agents.mcp)
app.command()(demo.demo)
app.command()(doctor.doctor)
app.add_typer(deploy.service_app, name="service")
app.add_typer(deploy.deploy_app, name="deploy")
app.add_typer(agents.app, name="agent")
app.add_typer(hosts.app, name="host")
app.add_typer(hooks.app, name="hook")
app.add_typer(secret.app, name="secret")
app.add_typer(jobs.app, name="jobs")
app.add_typer(mirror.app, name="mirror")
app.add_typer(blobs.app, name="blobs")


def main() -> None:
    # Python would collect every module's objects on its way out: a fifth of the time that a search takes.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Piped lines then stay in order with the errors, and a pipe that has closed ends the command quietly.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    try:
        app()
    except VoidError as error:
        sys.exit(f"void: {error.message}")
    except OSError as error:
        sys.exit(f"void: {error}")
