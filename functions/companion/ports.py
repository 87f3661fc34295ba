"""The interface of a language model, and the values that pass between it, the tool loop and the tools."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Json = dict[str, Any]
Line = tuple[Literal["user", "assistant"], str]


class ModelFailed(Exception):
    """The model could not answer. The message tells the owner what to do."""


class ToolsNotSupported(ModelFailed):
    """The server refused a request for its tools. Some cannot be asked about that beforehand."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json
    only_reads: bool = True


@dataclass(frozen=True)
class ToolResult:
    data: Json = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class ToolCall:
    tool: str
    arguments: Json


@dataclass(frozen=True)
class ModelReply:
    text: str
    calls: list[ToolCall]
    raw: Json = field(default_factory=dict)
    """What the model's API wants back, unchanged, with the results of the calls."""
    cut_short: bool = False


@dataclass(frozen=True)
class Round:
    """An earlier reply of this turn, and the result of each of its calls."""

    reply: ModelReply
    results: list[str]


@dataclass(frozen=True)
class Prompt:
    system: str
    lines: list[Line]
    rounds: list[Round]
    tools: list[Tool]
    may_call: bool


@dataclass(frozen=True)
class ModelAbilities:
    room: int
    """How many characters a prompt may have, tools included."""
    calls_tools: bool


class Model(Protocol):
    async def fetch_abilities(self) -> ModelAbilities: ...

    async def generate_reply(self, prompt: Prompt, on_text: Callable[[str], None]) -> ModelReply: ...
