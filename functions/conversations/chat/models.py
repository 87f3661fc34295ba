from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from shared.domain.models import ById, Handle, Input, Output, Paging, Title
from shared.domain.rights import Scopes
from shared.domain.validation import NOT_BLANK

QUEUE = "companion"

TurnStatus = Literal["queued", "running", "done", "failed", "stopped"]
Cause = Literal["message", "outcome", "assent"]
StepStatus = Literal["queued", "running", "done", "failed", "unknown", "waiting", "assented", "declined"]
Reach = dict[str, list[str]]
"""What a companion could see: `spaces` and `types`, each only where it limits something."""

Wait = Annotated[
    float,
    Field(
        ge=0, le=300, description="Seconds to wait for the answer. The reply comes after 80 at the latest."
    ),
]
MessageBody = Annotated[str, NOT_BLANK, Field(max_length=200_000)]
ViewPath = Annotated[str, Field(max_length=2000)]


class CitableSource(Output):
    """A passage that a companion was shown."""

    number: int
    type: str
    id: UUID
    title: str
    place: str
    """Its page, time or heading."""
    text: str
    link: str
    """A path in the web app, which opens at the passage."""


class Step(Output):
    id: UUID
    round: int
    """Which of the model's replies it comes from. Round 0 is looked up before the model is asked."""
    kind: Literal["said", "tool", "plan"]
    tool: str = ""
    arguments: dict[str, Any] = {}
    text: str = ""
    """What was said, what the tool gave, or the step of a plan."""
    status: StepStatus
    """`unknown`: a call was cut off, and may or may not have taken effect. A step of a plan is `waiting`."""
    awaits: UUID | None = None
    """The draft, execution or provision whose end resumes the conversation."""
    awaits_type: Literal["draft", "execution"] | None = None
    approval_id: UUID | None = None


class Turn(Output):
    """One companion's work on one message, on one outcome, or on one step of a plan."""

    id: UUID
    conversation_id: UUID
    agent_id: UUID
    agent_name: str
    cause: Cause
    message_id: UUID | None
    view: str | None
    status: TurnStatus
    text: str
    """What the model has said so far, while it runs."""
    steps: list[Step]
    sources: list[CitableSource]
    answer_id: UUID | None
    answer: str | None
    """Markdown, with citations as links."""
    notice: str | None
    """Why it failed or was cut short."""
    created_at: datetime

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")

    def cited_sources(self) -> list[CitableSource]:
        return [source for source in self.sources if f"]({source.link})" in (self.answer or "")]


class Companion(Output):
    id: UUID
    name: str
    persona: str
    provider: Literal["ollama", "openai", "claude", "claude_code"]
    model: str | None
    scopes: Scopes


class HistoryMessage(Output):
    """An earlier message, as one companion may read it."""

    agent_id: UUID | None
    author: str
    body: str


class TurnAssignment(Output):
    """All that a worker is given for a turn."""

    turn: Turn
    companion: Companion
    lease: UUID
    token: str
    history: list[HistoryMessage]
    question: str
    causes: list[Step]
    """The calls whose outcome is known now, or the step of a plan that the owner agreed to."""
    unprompted: int
    """How many turns in a row, with this one, the owner did not ask for."""


class TurnJob(BaseModel):
    turn_id: UUID


class ListTurns(Paging, ById):
    pass


class ByTurn(ById):
    turn_id: UUID
    wait: Wait = 0


class FollowTurns(ById):
    turns: Annotated[list[UUID], Field(max_length=1000)] = []
    """Turns to report even if they have ended."""


class DecideSteps(ById):
    steps: Annotated[list[UUID], Field(min_length=1, max_length=50)]


class StartChat(Input):
    body: MessageBody
    to: Handle | None = None
    view: ViewPath | None = None
    space: Handle | None = None
    project: Handle | None = None


class GetAnswerer(Input):
    conversation: UUID | None = None
    space: UUID | None = None


class Answerer(Output):
    agent_id: UUID | None


class MakeProject(ById):
    name: Title | None = None
    """By default the conversation's title."""
