"""The policy, and what the gate says of a command before it runs."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from functions.execution.models.values import Command, ShortNote
from functions.execution.policy import MAX_LENGTH, Mode, Risk
from functions.execution.policy.gate import Verdict
from functions.inventory.models import Node
from shared.domain.models import (
    KEEP,
    Handle,
    Input,
    Output,
    Title,
)


class Rule(Input):
    pattern: Title
    """Matches a command that begins with these words. `*` stands for any text; case is ignored."""
    verdict: Literal["ask", "deny"]
    note: ShortNote = ""


class Policy(Output):
    """Holds no ids, and can be given to `set_policy` as it is."""

    mode: Mode
    resources: dict[str, Mode] = {}
    """Modes by slug, or by `space/slug` where several spaces have that slug."""
    rules: list[Rule]
    paused: bool
    approval_ttl_s: int


class SetPolicy(Input):
    mode: Mode = KEEP
    resources: Annotated[dict[Handle, Mode], Field(max_length=10_000)] = KEEP
    """Replaces all the modes of single resources."""
    rules: Annotated[list[Rule], Field(max_length=500)] = KEEP
    """Replaces all the rules."""
    paused: bool = KEEP
    """New requests are denied, and what is queued or gets approved is held."""
    approval_ttl_s: Annotated[int, Field(ge=1, le=30 * 86_400)] = KEEP
    """How long an approval waits for a decision."""


class SetMode(Input):
    resource: Handle
    mode: Mode | None
    """Null returns it to the global mode."""


class Classify(Input):
    command: Annotated[str, StringConstraints(min_length=1, max_length=MAX_LENGTH)]


class CommandClassification(Output):
    risk: Risk
    reasons: list[str]
    unknown: bool
    """Some part is not understood, so it never runs unasked."""
    reads_secrets: bool
    unbounded: bool
    """It may not end by itself."""
    hosts: list[str]
    """Those that it would contact; `*` for one that it does not name."""


class Preflight(Input):
    target: Handle
    command: Command
    """A bash line. It gets no input and no terminal."""
    purpose: ShortNote = ""
    """Why; the owner reads it before approving."""
    declared_risk: Risk | None = None
    """Counts only where it is higher than what Void finds."""


class CommandVerdict(Output):
    verdict: Verdict
    risk: Risk
    reasons: list[str]
    mode: Mode


class PreflightResult(CommandVerdict):
    runs_as: str
    blast_radius: list[Node]
