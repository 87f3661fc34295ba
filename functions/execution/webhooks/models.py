import re
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints

from functions.execution.models.values import Command, Status, Timeout
from shared.domain.models import KEEP, ById, Entity, Handle, Input, Output, Title
from shared.domain.pointers import Pointer
from shared.domain.validation import matching

Forge = Literal["gitea", "github"]
PushStatus = Literal[
    "waiting_for_ci", "waiting_for_earlier", "submitted", "failed", "superseded", "cancelled"
]

# What `git check-ref-format` refuses.
_NOT_IN_A_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$|^(HEAD)?$"
)


def short_branch_name(name: str) -> str:
    return name.removeprefix("refs/heads/")


def short_repository_name(name: str) -> str:
    return name.removesuffix(".git")


def _validate_branch(given: str) -> str:
    if (name := short_branch_name(given)).startswith("refs/"):
        raise ValueError("should be a branch, such as `main`. Tags and other refs are not deployed")
    if _NOT_IN_A_BRANCH.search(name):
        raise ValueError(
            "should be the name of one branch, such as `main`. Git allows no branch of this name"
        )
    return name


def _validate_forge_url(given: str) -> str:
    parts = urlsplit(url := given.strip().rstrip("/"))
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.port == 0
        or re.search(r"[@?#\s]", url)
    ):
        raise ValueError("should be the forge's address without a login, such as https://git.example.org")
    return url


def _split_check_names(given: list[str]) -> list[str]:
    """Take each line as a name, as a form sends them. A name may hold commas."""
    return list(dict.fromkeys(line.strip() for text in given for line in text.splitlines() if line.strip()))


_Repository = Annotated[
    str,
    matching(r"^[\w.-]+/[\w.-]+$", "should be an owner and a name, such as ada/blog", max_length=250),
    AfterValidator(short_repository_name),
]
_Branch = Annotated[str, StringConstraints(max_length=250), AfterValidator(_validate_branch)]
_ForgeUrl = Annotated[str, StringConstraints(max_length=500), AfterValidator(_validate_forge_url)]
_CheckNames = Annotated[
    list[Annotated[str, StringConstraints(max_length=5000)]],
    Field(max_length=100),
    AfterValidator(_split_check_names),
]
_CiTimeout = Annotated[int, Field(ge=60, le=86_400)]
# Only this kind of value reaches a command. Hex digits mean the same with or without quotes.
_Commit = Annotated[str, matching(r"^([0-9a-f]{40}|[0-9a-f]{64})$", "should be a commit's whole hash")]


class ReceivedPush(Output):
    id: UUID
    webhook_id: UUID
    repository: str
    ref: str
    before: str | None
    after: str
    """The commit to deploy."""
    pushed_at: datetime | None
    """By the forge's clock. It serves only to put pushes in order."""
    delivery_id: str | None
    """As the forge shows it among the webhook's recent deliveries."""
    status: PushStatus = "submitted"
    reason: str | None = None
    """What it waits for, or why it was not deployed."""
    ci_deadline: datetime | None = None
    ci_passed_at: datetime | None = None
    execution_id: UUID | None = None
    execution_status: Status | None = None
    can_retry: bool = False
    created_at: datetime
    updated_at: datetime

    @property
    def is_waiting(self) -> bool:
        return self.status in ("waiting_for_ci", "waiting_for_earlier")


class PushJob(BaseModel):
    """A job of the queue `waiting_pushes`."""

    id: UUID
    webhook_id: UUID


class Webhook(Entity):
    TYPE = "webhook"
    DERIVED = frozenset({"target", "space_id", "agent", "path", "last_execution_id", "last_push"})

    name: str
    forge: Forge = "gitea"
    secret: str
    """A pointer to the secret that the forge signs with."""
    repository: str
    branch: str
    resource_id: UUID
    target: str = ""
    space_id: UUID | None = None
    command: str
    timeout_s: float
    agent_id: UUID
    agent: str = ""
    enabled: bool
    wait_for_ci: bool = False
    ci_checks: list[str] = []
    ci_timeout_s: int = 3600
    forge_url: str | None = None
    token: str | None = None
    """A pointer to the token with which CI's results are read."""
    path: str = ""
    """The path that the forge posts to."""
    last_execution_id: UUID | None = None
    last_push: ReceivedPush | None = None


class CreateWebhook(Input):
    name: Title
    forge: Forge = "gitea"
    secret: Pointer
    repository: _Repository
    """As `owner/name`."""
    branch: _Branch = "main"
    target: Handle
    command: Command
    """`{commit}` stands for the id of the commit that was pushed."""
    timeout_s: Timeout = 900
    agent: Handle
    """The command is this agent's request, under its rights."""
    enabled: bool = True
    wait_for_ci: bool = False
    """Deploy a commit only once its CI has passed."""
    ci_checks: _CheckNames = []
    """The names of the checks that must pass. If there are none, every check that reports counts."""
    ci_timeout_s: _CiTimeout = 3600
    forge_url: _ForgeUrl | None = None
    """Where CI's results are read: the address of Gitea or of a GitHub Enterprise Server."""
    token: Pointer | None = None
    """For reading CI's results in a private repository."""


class UpdateWebhook(ById):
    name: Title = KEEP
    forge: Forge = KEEP
    secret: Pointer = KEEP
    repository: _Repository = KEEP
    branch: _Branch = KEEP
    target: Handle = KEEP
    command: Command = KEEP
    timeout_s: Timeout = KEEP
    agent: Handle = KEEP
    enabled: bool = KEEP
    wait_for_ci: bool = KEEP
    ci_checks: _CheckNames = KEEP
    ci_timeout_s: _CiTimeout = KEEP
    forge_url: _ForgeUrl | None = KEEP
    token: Pointer | None = KEEP


class PushedRepository(Input):
    model_config = ConfigDict(extra="ignore")

    full_name: str


class Push(ById):
    ref: Annotated[str, StringConstraints(max_length=1000)]
    before: _Commit | None = None
    after: _Commit
    repository: PushedRepository
    pushed_at: AwareDatetime | None = None
    """Void takes this from the payload's `repository`."""
    delivery_id: str | None = None
    """Void takes this from the delivery's header."""


class DeliveryReceipt(Output):
    """The forge shows this among the hook's recent deliveries."""

    result: Literal["submitted", "waiting", "duplicate", "ignored"]
    reason: str | None = None
    execution_id: UUID | None = None
    status: Status | None = None
