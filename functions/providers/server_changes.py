"""What else changes with the address of an OpenAI-compatible server: its key, and the work that it was chosen for."""

from shared.domain.model_servers import ModelServer
from shared.errors import Conflict, Invalid
from shared.model_settings import SERVERS, ModelSettings, names_set_in_environment

Changes = dict[str, str | None]

# The field that gives each server its work in the background.
_CHOSEN_BY = {"openai": "summariser", "openai_embed": "embedder"}


def implied_changes(before: ModelSettings, changes: Changes) -> Changes:
    """Return the changes that follow from these. One that the owner has made wins over them."""
    implied: Changes = {}
    for server in SERVERS:
        url_field, key_field, choice = f"{server}_url", f"{server}_api_key", _CHOSEN_BY[server]
        old = getattr(before, url_field)
        new = old if url_field in names_set_in_environment() else changes.get(url_field, old)
        if changes.get(key_field) and not new:
            raise Invalid(f"{key_field}: a key belongs to one address, so give {url_field} too")
        if new != old or key_field in changes:
            implied |= {key_field: None, f"{server}_key_url": new if changes.get(key_field) else None}
        # Everything in Void would go to the new address, so the owner has to choose that again.
        if new != old and getattr(before, choice) == "openai" and (not new or ModelServer(new).is_outside):
            if choice in names_set_in_environment():
                raise Conflict(f"VOID_{choice.upper()} gives this server work. Remove that setting first.")
            implied[choice] = None
    return implied


def require_chosen_servers(changes: Changes, after: ModelSettings) -> None:
    if changes.get("summariser") == "openai" and not (after.openai_url and after.openai_model):
        raise Invalid("Summaries are to come from the server, so it needs openai_url and openai_model.")
    if changes.get("embedder") == "openai" and not (after.openai_embed_url and after.openai_embed_model):
        raise Invalid(
            "Embeddings are to come from a server, so it needs openai_embed_url and openai_embed_model."
        )
