"""`void jobs` and `void enrich`: the work in the background."""

import json
from typing import Annotated, Any
from uuid import UUID

import typer

from infra.cli.client import VoidClient, path_segment, show, strip_control_chars
from infra.cli.options import AsJson, Space, flag
from shared.domain.durations import format_estimate
from shared.errors import Invalid

Name = Annotated[str, typer.Argument(help="A queue, or `gpu` for Whisper's and Ollama's together.")]

app = typer.Typer()
_PAUSES = {"all": "paused", "bulk": "bulk work paused"}


@app.callback(invoke_without_command=True)
def jobs(
    context: typer.Context,
    every: Annotated[bool, flag("--all", "Idle queues too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the backlogs and their time left, or pause one."""
    if context.invoked_subcommand:
        return
    void = VoidClient()
    listing = void.get("/api/jobs/backlogs")
    if as_json:
        print(json.dumps(listing, indent=2))
        return
    shown = [it for it in listing["items"] if every or it["waiting"] or it["running"] or it["paused"]]
    print("\n".join(map(_format_backlog, shown)) or "Nothing is waiting.")
    if void.get("/api/standby")["on_standby"]:
        print("Void is on standby, so no scheduled work runs. `void take-over` ends that.")
    if dead := void.get("/api/jobs/summary")["dead"]:
        print(f"Given up: {dead:,}. See why under Jobs, or at /api/jobs/dead.")


@app.command()
def pause(name: Name, bulk: Annotated[bool, flag("--bulk", "Let single captures through.")] = False) -> None:
    """Start no more of a backlog's jobs until it is resumed."""
    backlog = VoidClient().post(f"/api/jobs/backlogs/{path_segment(name)}/pause", bulk_only=bulk)
    print(_format_backlog(backlog))


@app.command()
def resume(name: Name) -> None:
    """Resume a paused backlog."""
    print(_format_backlog(VoidClient().post(f"/api/jobs/backlogs/{path_segment(name)}/resume")))


def enrich(
    refs: Annotated[
        list[UUID] | None, typer.Argument(help="The ids of references to summarise again.")
    ] = None,
    catch_up: Annotated[bool, flag("--catch-up", "Queue all that no model has summarised.")] = False,
    other_models: Annotated[
        bool, flag("--other-models", "Catch up, and redo what another model summarised.")
    ] = False,
    space: Space = None,
) -> None:
    """Follow the model's summaries, catch up, or redo some."""
    if refs and (catch_up or other_models):
        raise Invalid("Name references, or catch up, but not both.")
    void = VoidClient()
    for ref in refs or []:
        void.post(f"/api/enrichment/refs/{ref}")
    if catch_up or other_models:
        void.post("/api/enrichment/catch-up", space=space, other_models=other_models)
    state = void.get("/api/enrichment", space=space)
    counts = "{done:,} summarised, {queued:,} queued, {behind:,} with an extract only".format_map(state)
    print(f"{state['model'] or 'No model'}: {counts}")
    if not state["model"]:
        print("No model writes summaries. Connect one under Settings, Models, or set VOID_OLLAMA_URL.")
    elif state["problem"]:
        show(state["problem"])
    elif state["behind"]:
        print("`void enrich --catch-up` queues those.")


def _format_backlog(backlog: dict[str, Any]) -> str:
    notes = [_PAUSES.get(backlog["paused"]), backlog["problem"]]
    if backlog["waiting"] + backlog["running"] and not backlog["problem"]:
        left = backlog["seconds_left"]
        notes.append("speed not measured yet" if left is None else f"{format_estimate(left)} left")
    counts = f"{backlog['running']:>3} running {backlog['waiting']:>7,} waiting"
    return strip_control_chars(f"{backlog['name']:<18} {counts}  {'; '.join(filter(None, notes))}".rstrip())
