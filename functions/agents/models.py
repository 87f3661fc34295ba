from datetime import datetime
from typing import Annotated, Literal, get_args
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, Field

from shared.domain.models import KEEP, ContentType, Entity, Handle, Input, Note, Output, Paging, Slug, Title
from shared.domain.rights import Capability, Scopes, WritableType

_ORDER: tuple[Capability, ...] = get_args(Capability)


def _with_implied_read(chosen: list[Capability]) -> list[Capability]:
    # A write's reply and its diff show the target, so there is no writing without reading.
    return [name for name in _ORDER if name in chosen or (name == "read" and chosen)]


Capabilities = Annotated[list[Capability], AfterValidator(_with_implied_read)]
Provider = Literal["ollama", "openai", "claude", "claude_code"]


class Agent(Entity):
    TYPE = "agent"
    DERIVED = frozenset({"last_seen_at", "pending_changes"})

    slug: str
    name: str
    description: str
    capabilities: list[Capability]
    scopes: Scopes
    persona: str = ""
    provider: Provider | None = None
    """The service that answers for it in chat. An agent with a provider is a companion."""
    model: str | None = None
    last_seen_at: datetime | None = None
    """When one of its tokens was last used, to the minute."""
    pending_changes: int = 0
    deleted_at: datetime | None = None


class GrantInput(Input):
    type: WritableType | None = None
    """Null for every type."""
    space: Handle | None = None
    """Null for every space."""


class ScopesInput(Input):
    spaces: Annotated[list[Handle], Field(max_length=500)] | None = None
    """The spaces that the agent can see; null for all."""
    types: list[ContentType] | None = None
    """The kinds of thing that it can see; null for all."""
    write: Annotated[list[GrantInput], Field(max_length=500)] | None = None
    """Where the `write` capability holds; null for all that it can see. Other writes are drafts."""


class CreateAgent(Input):
    name: Title
    slug: Slug | None = None
    description: Note = ""
    capabilities: Capabilities = ["read", "suggest"]
    scopes: ScopesInput = ScopesInput()
    persona: Note = ""
    """Its character and its job, as its model is told them."""
    provider: Provider | None = None
    """Makes it a companion, which answers in chat. With either Claude, all that it reads is sent to Anthropic."""
    model: Title | None = None
    """The provider's name for a model; null for the default."""


class ByAgent(Input):
    id: Handle


class UpdateAgent(ByAgent):
    name: Title = KEEP
    slug: Slug = KEEP
    description: Note = KEEP
    capabilities: Capabilities = KEEP
    scopes: ScopesInput = KEEP
    """Replaces all of its scopes."""
    persona: Note = KEEP
    provider: Provider | None = None
    model: Title | None = None


class Token(Entity):
    TYPE = "token"
    DERIVED = frozenset({"last_used_at"})

    agent_id: UUID
    name: str
    expires_at: datetime | None
    revoked_at: datetime | None = None
    last_used_at: datetime | None = None


class NewToken(Token):
    SECRET = True

    token: str
    """Shown this once."""


class CreateToken(ByAgent):
    name: Title = "Token"
    """Where it is used, such as `laptop`."""
    expires_at: AwareDatetime | None = None


class ListTokens(Paging, ByAgent):
    pass


class ByToken(ByAgent):
    token_id: UUID


class Me(Output):
    kind: str
    id: UUID | None
    name: str
    capabilities: list[Capability]
    scopes: Scopes


class AgentActivity(Output):
    agent: Agent
    drafts: dict[str, int]
    """How many of its drafts have each status."""
    direct_changes: int
    """Commands that its `write` capability let through."""
