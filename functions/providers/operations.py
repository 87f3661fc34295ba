"""Connects Void to the providers of its models."""

from uuid import NAMESPACE_URL, uuid5

from functions.providers import claude, claude_code, ollama, openai, server_changes
from functions.providers.models import (
    AvailableModel,
    ListAvailable,
    ShownSettings,
    Trial,
    TryProvider,
    UpdateSettings,
)
from shared import audit, model_settings, queue
from shared.adapters.ollama import with_scheme
from shared.context import Context
from shared.domain.changes import Change
from shared.domain.masking import mask_address, restore_address
from shared.domain.model_servers import ModelServer
from shared.domain.models import Input, Listing
from shared.errors import Conflict, Invalid
from shared.model_settings import ModelSettings
from shared.operation import command, query
from shared.settings import settings
from shared.store import model_settings as store

_AUDIT_ID = uuid5(NAMESPACE_URL, "void:models")


@query("models.get", owner_only=True)
def get_model_settings(ctx: Context, args: Input) -> ShownSettings:
    """Say which providers and models Void uses, and which of those the environment decides."""
    return _without_credentials(model_settings.merge_with_environment(store.read(ctx.db)))


@command("models.update", owner_only=True)
def update_model_settings(ctx: Context, args: UpdateSettings) -> ShownSettings:
    """Connect or disconnect a provider, or choose its models. It needs no restart, and contacts nobody."""
    changes, stored = args.provided_fields(*model_settings.NAMES), store.read(ctx.db, lock=True)
    for name in changes.keys() & model_settings.names_set_in_environment():
        # A stored value that a setting hides can still be removed.
        if changes[name] is not None:
            raise Conflict(
                f"VOID_{name.upper()} is set, and wins. Remove it and restart Void to choose this here."
            )
    if args.ollama_url:
        changes["ollama_url"] = _with_saved_login(args.ollama_url, stored.get("ollama_url"))
    before = model_settings.merge_with_environment(stored)
    changes = server_changes.implied_changes(before, changes) | changes
    wanted = {name: value for name, value in (stored | changes).items() if value}
    after = model_settings.merge_with_environment(wanted)
    server_changes.require_chosen_servers(changes, after)
    if (
        not after.ollama_url
        and "ollama" in (args.embedder, after.embedder)
        and (args.embedder or before.ollama_url)
    ):
        raise Invalid("Embeddings are to come from Ollama, so it needs an address.")
    if after.embedder == "builtin" and wanted.get("embedder") != "builtin":
        changes["embedder"] = None
    if changes:
        store.update(ctx.db, changes)
    if _embedding_model(before) != _embedding_model(after):
        queue.trigger_cron_function(ctx.db, "reindex")
    _audit_settings(ctx, before, after)
    model_settings.expire_cache()
    return _without_credentials(after)


@query("models.available", owner_only=True)
def list_available_models(ctx: Context, args: ListAvailable) -> Listing[AvailableModel]:
    """Ask a provider for its models. With an address or a key, this tries it before it is saved."""
    saved = _read_saved_settings()
    if args.provider == "claude":
        found = claude.list_models(args.anthropic_api_key or _require_key(saved))
    elif args.provider == "claude_code":
        raise Invalid("Claude Code lists no models. A companion can name one, such as `sonnet` or `opus`.")
    elif args.provider in model_settings.SERVERS:
        server = _server_to_ask(args, saved)
        found = openai.list_models(server, for_embeddings=args.provider == "openai_embed")
    elif args.ollama_url:
        found = ollama.list_models(_with_saved_login(args.ollama_url, saved.ollama_url))
    else:
        found = ollama.list_models(_require_address(saved))
    return Listing(items=found, total=len(found))


@query("models.test", owner_only=True)
def try_provider(ctx: Context, args: TryProvider) -> Listing[Trial]:
    """Have a provider's chosen models answer once. Only the word "Hello" and a test sentence are sent."""
    saved = _read_saved_settings()
    if args.provider == "claude":
        trials = [claude.try_model(_require_key(saved), saved.anthropic_model)]
    elif args.provider == "claude_code":
        trials = [claude_code.try_program()]
    elif args.provider == "openai":
        trials = [openai.try_chat_model(_require_server(saved.openai_server), saved.openai_model)]
    elif args.provider == "openai_embed":
        server = _require_server(saved.openai_embed_server)
        if not (model := args.openai_embed_model or saved.openai_embed_model):
            raise Conflict("No embedding model is chosen.", code="not_connected")
        trials = [openai.try_embedding_model(server, model)]
    else:
        _require_address(saved)
        trials = ollama.try_models(saved)
    return Listing(items=trials, total=len(trials))


def _read_saved_settings() -> ModelSettings:
    """Read them afresh, and outside the transaction, which then never begins while a provider is slow."""
    model_settings.expire_cache()
    return model_settings.model_settings()


def _require_address(saved: ModelSettings) -> str:
    if not saved.ollama_url:
        raise Conflict("Ollama is not connected.", code="not_connected")
    return with_scheme(saved.ollama_url)


def _require_key(saved: ModelSettings) -> str:
    if not saved.anthropic_api_key:
        raise Conflict("There is no API key for Claude.", code="not_connected")
    return saved.anthropic_api_key


def _require_server(server: ModelServer | None) -> ModelServer:
    if server is None:
        raise Conflict("No OpenAI-compatible server is connected.", code="not_connected")
    return server


def _server_to_ask(args: ListAvailable, saved: ModelSettings) -> ModelServer:
    """Return the server that a request means. Only the saved address gets the saved key."""
    url, key = getattr(args, f"{args.provider}_url"), getattr(args, f"{args.provider}_api_key")
    known = saved.openai_server if args.provider == "openai" else saved.openai_embed_server
    if url and not (known and known.url == url):
        return ModelServer(url, key)
    known = _require_server(known)
    return ModelServer(known.url, key or known.key)


def _with_saved_login(sent: str, saved: str | None) -> str:
    try:
        return restore_address(sent, saved)
    except ValueError as error:
        raise Invalid(f"ollama_url: {error}") from None


def _embedding_model(chosen: ModelSettings) -> tuple[str, str | None]:
    names = {"ollama": chosen.ollama_embed_model, "openai": chosen.openai_embed_model}
    return chosen.embedder, names.get(chosen.embedder)


def _without_credentials(chosen: ModelSettings) -> ShownSettings:
    servers = {"openai": chosen.openai_server, "openai_embed": chosen.openai_embed_server}
    return ShownSettings(
        ollama_url=chosen.ollama_url and mask_address(with_scheme(chosen.ollama_url)),
        ollama_model=chosen.ollama_model,
        embedder=chosen.embedder,
        ollama_embed_model=chosen.ollama_embed_model,
        has_anthropic_api_key=bool(chosen.anthropic_api_key),
        anthropic_model=chosen.anthropic_model,
        summariser=chosen.summariser,
        openai_url=chosen.openai_url,
        has_openai_api_key=bool(chosen.openai_api_key),
        openai_model=chosen.openai_model,
        openai_embed_url=chosen.openai_embed_url,
        has_openai_embed_api_key=bool(chosen.openai_embed_api_key),
        openai_embed_model=chosen.openai_embed_model,
        claude_program=settings().claude_program,
        outside_network=[name for name, server in servers.items() if server and server.is_outside],
        set_in_environment=model_settings.names_set_in_environment(),
    )


def _audit_settings(ctx: Context, before: ModelSettings, after: ModelSettings) -> None:
    old, new = (_without_credentials(each).model_dump(mode="json") for each in (before, after))
    if len(before.api_keys) == len(after.api_keys) and before.api_keys != after.api_keys:
        old["key_replaced"], new["key_replaced"] = False, True
    audit.record_change(ctx, Change("model_settings", _AUDIT_ID, "Models", None, old, new), "update")
