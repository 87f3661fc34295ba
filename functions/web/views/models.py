from functools import partial
from typing import Any

from functions.agents.operations import list_agents, update_agent
from functions.providers import operations
from functions.providers.models import AvailableModel
from functions.web.view import Done, Screen, View, Visit, query_view
from functions.web.views import model_servers

_CONNECTED_BY = {"ollama": "ollama_url", "claude": "anthropic_api_key"}
_CHAT_MODEL = {"ollama": "ollama_model", "claude": "anthropic_model"}


def _connect(visit: Visit, provider: str) -> Done:
    """Save an address or a key once the provider has answered, with a model that it has."""
    name = _CONNECTED_BY[provider]
    changes: dict[str, Any] = {name: visit.request.form.get(name, "")}
    available = visit.call(operations.list_available_models, provider=provider, **changes).items
    chosen, field = visit.call(operations.get_model_settings), _CHAT_MODEL[provider]
    chatting = sorted((it for it in available if it.chats), key=lambda it: not it.calls_tools)
    if (
        chatting
        and field not in chosen.set_in_environment
        and not _find_model(chatting, getattr(chosen, field))
    ):
        changes[field] = chatting[0].name
    visit.call(operations.update_model_settings, **changes)
    return Done("Connected.", "/models")


def _disconnect(visit: Visit, provider: str) -> Done:
    visit.call(operations.update_model_settings, **{_CONNECTED_BY[provider]: None})
    return Done("Disconnected.", "/models")


def _show_choices(visit: Visit, provider: str) -> Screen:
    return model_servers.show_choices(visit, provider, "settings/model_choices.html", find_model=_find_model)


def _choose_models(visit: Visit) -> Done:
    changes = {}
    if (embedding := visit.request.form.get("embedding")) is not None:
        changes = (
            {"embedder": "ollama", "ollama_embed_model": embedding} if embedding else {"embedder": "builtin"}
        )
    fixed = visit.call(operations.get_model_settings).set_in_environment
    visit.submit(
        operations.update_model_settings, **{name: it for name, it in changes.items() if name not in fixed}
    )
    return Done("Saved.", "/models")


def _try_provider(visit: Visit, provider: str) -> Screen:
    return Screen(
        "settings/model_trials.html", trials=visit.call(operations.try_provider, provider=provider).items
    )


def _move_companions(visit: Visit, provider: str) -> Done:
    """Give a provider the companions that are set to Ollama, as all seven are at first."""
    for agent in visit.list_all(list_agents):
        if agent.provider == "ollama":
            visit.call(update_agent, id=str(agent.id), provider=provider, model=None)
    return Done("Saved.", "/models")


def _find_model(available: list[AvailableModel], name: str) -> AvailableModel | None:
    return next((it for it in available if it.name in (name, f"{name}:latest")), None)


def _provider_views(provider: str) -> list[View]:
    path = f"/models/{provider}"
    return [
        View("GET", path, partial(_show_choices, provider=provider)),
        View("POST", path, partial(_connect, provider=provider)),
        View("POST", f"{path}/disconnect", partial(_disconnect, provider=provider)),
    ]


VIEWS = [
    query_view("/models", "settings/models.html", chosen=operations.get_model_settings, agents=list_agents),
    View("POST", "/models", _choose_models),
    *_provider_views("ollama"),
    *_provider_views("claude"),
    *model_servers.VIEWS,
    View("POST", "/models/<provider>/test", _try_provider),
    View("POST", "/models/<provider>/companions", _move_companions),
]
