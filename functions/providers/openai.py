"""Asks an OpenAI-compatible server which models it has, and tries the chosen one."""

from contextlib import suppress

from functions.providers.models import AvailableModel, Trial
from functions.providers.trials import ANSWER_TIMEOUT, NO_TOOLS, time_trial
from shared.adapters.embedders.by_openai import OpenAiEmbedder
from shared.adapters.openai import catalogue, client
from shared.domain.model_servers import ModelServer
from shared.errors import Conflict, VoidError

_TOOL = {
    "type": "function",
    "function": {
        "name": "greet",
        "description": "Say hello.",
        "parameters": {"type": "object", "properties": {}},
    },
}


def list_models(server: ModelServer, *, for_embeddings: bool) -> list[AvailableModel]:
    try:
        models = (catalogue.list_embedding_models if for_embeddings else catalogue.list_models)(server)
    except VoidError as error:
        raise Conflict(error.message, code="provider_failed") from None
    return [
        AvailableModel(
            name=it.name, chats=not it.embeds, calls_tools=it.calls_tools and not it.embeds, embeds=it.embeds
        )
        for it in sorted(models, key=lambda it: (it.embeds != for_embeddings, it.name))
    ]


def try_chat_model(server: ModelServer, name: str | None) -> Trial:
    return time_trial(name or "The server's model", "chat", lambda _: _answer_briefly(server, name))


def try_embedding_model(server: ModelServer, name: str) -> Trial:
    def embed_one_line(model: str) -> str:
        OpenAiEmbedder(server, model).embed_query("Is the model answering?")
        return ""

    return time_trial(name, "embeddings", embed_one_line)


def _answer_briefly(server: ModelServer, name: str | None) -> str:
    model = catalogue.fetch_model(server, name)
    request = {"model": model.name, "messages": [{"role": "user", "content": "Hello"}]}
    # Some of OpenRouter's providers refuse a lower limit.
    request |= client.length_limit(server, 16)
    remark = f" Void takes its context to be {model.context:,} tokens."
    if model.calls_tools:
        with suppress(client.ToolsRefused):
            client.request_json(server, "/chat/completions", request | {"tools": [_TOOL]}, ANSWER_TIMEOUT)
            return remark
    client.request_json(server, "/chat/completions", request, ANSWER_TIMEOUT)
    return remark + NO_TOOLS
