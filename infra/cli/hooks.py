from typing import Annotated, Any

import typer

from infra.cli.client import VoidClient, show
from shared.errors import Invalid, NotFound

app = typer.Typer(help="Deploy when a branch is pushed to Gitea or GitHub.", no_args_is_help=True)

_HOOKS = "/api/webhooks"
_Name = Annotated[str, typer.Argument(help="The hook's name or id.")]
_Repository = Annotated[str | None, typer.Option(help="As owner/name.")]
_Secret = Annotated[str | None, typer.Option(help="A pointer to the secret that the forge signs with.")]
_Target = Annotated[str | None, typer.Option(help="The resource on which the command runs.")]
_Command = Annotated[str | None, typer.Option(help="{commit} stands for the commit that was pushed.")]
_Agent = Annotated[str | None, typer.Option(help="The agent that asks for the command.")]
_Forge = Annotated[str | None, typer.Option(help="gitea (the default) or github.")]
_Branch = Annotated[str | None, typer.Option(help="By default main.")]
_Timeout = Annotated[float | None, typer.Option(help="Seconds for the command: 900.")]
_WaitForCi = Annotated[bool | None, typer.Option(help="Deploy a commit only once its CI has passed.")]
_Checks = Annotated[list[str] | None, typer.Option(help="A check that must pass. By default all must.")]
_CiTimeout = Annotated[int | None, typer.Option(help="Seconds to wait for CI: 3600.")]
_ForgeUrl = Annotated[
    str | None, typer.Option(help="The address of Gitea, or of a GitHub Enterprise Server.")
]
_Token = Annotated[str | None, typer.Option(help="A pointer to a token that may read CI's results.")]


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="What to call it.")],
    repository: _Repository,
    secret: _Secret,
    target: _Target,
    command: _Command,
    agent: _Agent,
    forge: _Forge = None,
    branch: _Branch = None,
    timeout: _Timeout = None,
    wait_for_ci: _WaitForCi = None,
    check: _Checks = None,
    ci_timeout: _CiTimeout = None,
    forge_url: _ForgeUrl = None,
    token: _Token = None,
) -> None:
    """Add a deploy hook, and print the URL to give the forge."""
    fields = _given_fields(locals())
    void = VoidClient()
    _show_hook(void, void.post(_HOOKS, **fields))


@app.command()
def change(
    hook: _Name,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Turn it on or off.")] = None,
    repository: _Repository = None,
    secret: _Secret = None,
    target: _Target = None,
    command: _Command = None,
    agent: _Agent = None,
    forge: _Forge = None,
    branch: _Branch = None,
    timeout: _Timeout = None,
    wait_for_ci: _WaitForCi = None,
    check: _Checks = None,
    ci_timeout: _CiTimeout = None,
    forge_url: _ForgeUrl = None,
    token: _Token = None,
) -> None:
    """Change a deploy hook. An empty --check, --forge-url or --token removes that setting."""
    fields = _given_fields(locals())
    del fields["hook"]
    void = VoidClient()
    _show_hook(void, void.send("PATCH", _hook_path(void, hook), json=fields))


@app.command("list")
def list_() -> None:
    """Show each deploy hook, and what became of its latest push."""
    void = VoidClient()
    for hook in _list_hooks(void):
        _show_hook(void, hook)


@app.command()
def retry(hook: _Name) -> None:
    """Try the latest push again, if it was not deployed. Its CI must still pass."""
    void = VoidClient()
    void.post(f"{(path := _hook_path(void, hook))}/retry")
    _show_hook(void, void.get(path))


@app.command()
def remove(hook: _Name) -> None:
    """Remove a deploy hook for good."""
    void = VoidClient()
    show(f"Removed {void.send('DELETE', _hook_path(void, hook))['name']}.")


def _given_fields(options: dict[str, Any]) -> dict[str, Any]:
    renamed = {"timeout": "timeout_s", "ci_timeout": "ci_timeout_s", "check": "ci_checks"}
    given = {renamed.get(name, name): value for name, value in options.items() if value is not None}
    return given | {name: None for name in ("forge_url", "token") if given.get(name) == ""}


def _list_hooks(void: VoidClient) -> Any:
    return void.get(_HOOKS, limit=1000)["items"]


def _hook_path(void: VoidClient, name: str) -> str:
    ids = [it["id"] for it in _list_hooks(void) if name.casefold() in (it["id"], it["name"].casefold())]
    if not ids:
        raise NotFound(f"No deploy hook is called “{name}”.")
    if len(ids) > 1:
        raise Invalid(f"{len(ids)} hooks are called “{name}”. Give one of their ids: {', '.join(ids)}")
    return f"{_HOOKS}/{ids[0]}"


def _show_hook(void: VoidClient, hook: Any) -> None:
    notes = (", once CI has passed" if hook["wait_for_ci"] else "") + ("" if hook["enabled"] else " (off)")
    show(f"{hook['name']}: {hook['branch']} of {hook['repository']} to {hook['target']}{notes}")
    show(f"  {void.url}{hook['path']}")
    if push := hook["last_push"]:
        status = push["execution_status"] if push["status"] == "submitted" else push["status"]
        status = status.replace("_", " ").replace(" ci", " CI")
        show(f"  Latest push, {push['after'][:12]}: {status}. {push['reason'] or ''}".rstrip())
