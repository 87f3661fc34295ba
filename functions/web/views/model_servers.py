"""The two OpenAI-compatible servers on the Models screen: one for chat and summaries, and one for embeddings."""

from functools import partial
from typing import Any

from functions.providers import operations
from functions.providers.models import ShownSettings
from functions.web.view import Done, Screen, View, Visit
from shared.errors import Conflict, VoidError
from shared.model_settings import SERVERS


def _connect(visit: Visit, server: str) -> Done:
    """Save an address and its key once the server has answered."""
    names = (f"{server}_url", f"{server}_api_key")
    given = {name: value for name in names if (value := visit.request.form.get(name, "").strip())}
    available = visit.call(operations.list_available_models, provider=server, **given).items
    was_connected = bool(getattr(visit.call(operations.get_model_settings), f"{server}_url"))
    chosen = visit.call(operations.update_model_settings, **given)
    # A hosted model costs money, and gets the owner's texts. So the owner chooses it.
    if available and server not in chosen.outside_network:
        changes = {}
        if getattr(chosen, f"{server}_model") not in [it.name for it in available]:
            changes[f"{server}_model"] = available[0].name
        if server == "openai" and not (was_connected or chosen.ollama_url) and available[0].chats:
            changes["summariser"] = "openai"
        _save(visit, chosen, changes)
    return Done("Connected.", "/models")


def _disconnect(visit: Visit, server: str) -> Done:
    visit.call(operations.update_model_settings, **{f"{server}_url": None, f"{server}_model": None})
    return Done("Disconnected.", "/models")


def show_choices(visit: Visit, provider: str, template: str, **values: Any) -> Screen:
    """Show the form that chooses models. It is loaded apart, so that a provider that is down delays nothing else."""
    chosen, available, error = visit.call(operations.get_model_settings), [], None
    try:
        available = visit.call(operations.list_available_models, provider=provider).items
    except VoidError as failure:
        error = failure.message
    return Screen(template, provider=provider, chosen=chosen, available=available, error=error, **values)


def _choose_model(visit: Visit, server: str) -> Done:
    form, chosen = visit.request.form, visit.call(operations.get_model_settings)
    model = form.get("model") or getattr(chosen, f"{server}_model")
    changes = {f"{server}_model": model}
    choice = "summariser" if server == "openai" else "embedder"
    if "use" in form:
        changes[choice] = "openai"
    elif getattr(chosen, choice) == "openai":
        changes[choice] = None
    if changes.get("embedder"):
        # Most servers do not say which of their models embed, and the wrong one would hold up all indexing.
        [trial] = visit.call(operations.try_provider, provider=server, openai_embed_model=model).items
        if not trial.works:
            raise Conflict(trial.message)
    _save(visit, chosen, changes)
    return Done("Saved.", "/models")


def _save(visit: Visit, chosen: ShownSettings, changes: dict[str, Any]) -> None:
    free = {name: value for name, value in changes.items() if name not in chosen.set_in_environment}
    visit.call(operations.update_model_settings, **free)


def _server_views(server: str) -> list[View]:
    path = f"/models/{server}"
    return [
        View("GET", path, partial(show_choices, provider=server, template="settings/server_choices.html")),
        View("POST", path, partial(_connect, server=server)),
        View("POST", f"{path}/disconnect", partial(_disconnect, server=server)),
        View("POST", f"{path}/choose", partial(_choose_model, server=server)),
    ]


VIEWS = [view for server in SERVERS for view in _server_views(server)]
