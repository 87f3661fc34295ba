import re
from typing import Annotated, ClassVar, Literal
from uuid import UUID

from pydantic import AfterValidator, Field, SecretStr, StringConstraints

from shared.domain.models import ById, Entity, Input, Listing, Output, Paging
from shared.domain.pointers import parse_pointer
from shared.domain.validation import matching

Status = Literal["pending", "fulfilled", "declined"]

_NAME = r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$"


def _validate_name_or_pointer(text: str) -> str:
    if ":" in text:
        parse_pointer(text)
    elif not re.fullmatch(_NAME, text):
        raise ValueError("should be a pointer, or at most 100 letters, digits, dots, dashes and underscores")
    return text


def _require_not_blank(value: SecretStr) -> SecretStr:
    if not value.get_secret_value().strip():
        raise ValueError("must not be blank")
    return value


Name = Annotated[
    str, matching(_NAME, "should be up to 100 letters, digits and _ . -, and not start with a dot or a dash")
]
Value = Annotated[SecretStr, Field(min_length=1, max_length=100_000), AfterValidator(_require_not_blank)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000)]


class Secret(Output):
    name: str
    store: str
    pointer: str
    """What to write wherever Void asks for a credential."""

    @classmethod
    def from_pointer(cls, pointer: str) -> "Secret":
        store, _, place = pointer.partition(":")
        return cls(name=place.rpartition("/" if store == "file" else "#")[2], store=store, pointer=pointer)


class Secrets(Listing[Secret]):
    problems: list[str]
    """Why a store is missing from the list."""


class SetSecret(Input):
    name: Annotated[str, AfterValidator(_validate_name_or_pointer)]
    """A bare name, which goes to the configured store, or a `sops:` or `infisical:` pointer."""
    value: Value


class SecretRequest(Entity):
    TYPE: ClassVar[str] = "secret_request"
    DERIVED: ClassVar[frozenset[str]] = frozenset({"agent_name"})

    agent_id: UUID | None
    agent_name: str | None = None
    name: str
    reason: str
    status: Status = "pending"
    pointer: str | None = None
    """Where the value is, once the request is fulfilled."""
    note: str = ""
    """Why the owner declined."""


class RequestSecret(Input):
    name: Name
    """What to call it, such as GITEA_TOKEN. Never the value."""
    reason: Reason
    """What it is for, and where the owner can get it."""


class ListRequests(Paging):
    status: Status | None = None


class FulfilRequest(ById):
    value: Value


class DeclineRequest(ById):
    note: Annotated[str, StringConstraints(max_length=2_000)] = ""
