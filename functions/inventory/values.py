"""The values that end up in a probe or a command, checked where they enter."""

import base64
import re
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from functions.inventory.ontology import Name
from shared.domain.addresses import is_ip_address
from shared.domain.models import Input, Note
from shared.domain.validation import ABSOLUTE_PATH, describe_error, matching

_HOST_NAME = re.compile(r"\w[\w-]{0,62}(\.\w[\w-]{0,62})*\.?")
_KEY_LINE = re.compile(r"(?:\S+[ \t]+)?(?P<line>(?P<type>(?:ssh|ecdsa|sk)-\S+)[ \t]+(?P<blob>\S+)[^\n]*)")


def _validate_host(text: str) -> str:
    host = text.strip().removeprefix("[").removesuffix("]")
    if not (_HOST_NAME.fullmatch(host) or (is_ip_address(host) and "%" not in host)):
        raise ValueError("should be a host name or an IP address, without a scheme or a port")
    return host


def _validate_url(text: str) -> str:
    try:
        parts = urlsplit(url := text.strip())
        whole = parts.scheme and parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:  # Its message quotes the text, which may be part of a password.
        whole = False
    if not whole:
        raise ValueError("should be a whole URL, such as https://git.example.org")
    if parts.password:
        raise ValueError("must not hold a password: give a pointer to it under `credentials`")
    return url


def _validate_host_key(text: str) -> str:
    """Accept a line as in a `.pub` file. The host name that `ssh-keyscan` puts in front is dropped."""
    if found := _KEY_LINE.fullmatch(text.strip()):
        with suppress(ValueError):
            if base64.b64decode(found["blob"], validate=True)[4:].startswith(found["type"].encode()):
                return found["line"]
    raise ValueError("should be a public key line, such as `ssh-ed25519 AAAA…`")


Host = Annotated[str, StringConstraints(max_length=255), AfterValidator(_validate_host)]
Url = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_validate_url)]
HostKey = Annotated[str, StringConstraints(max_length=4000), AfterValidator(_validate_host_key)]
Port = Annotated[int, Field(ge=1, le=65535)]
User = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9_][A-Za-z0-9_.@-]*$",
        "should be a user's name: letters, digits and, after the first, . @ -",
        max_length=100,
    ),
]
Version = Annotated[str, StringConstraints(max_length=200)]
_Word = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9][A-Za-z0-9_.:-]*$",
        "should start with a letter or a digit, and hold only those and _ . : -",
        max_length=255,
    ),
]
_Path = Annotated[str, ABSOLUTE_PATH, StringConstraints(max_length=2000)]


class _SteeringAttributes(Input):
    """The attributes that probes, commands and discovery read."""

    model_config = ConfigDict(extra="ignore")

    vmid: Annotated[int, Field(ge=100, le=999_999_999)] | None = None
    container: _Word | None = None
    node: _Word | None = None
    port: Port | None = None
    pool: _Word | None = None
    mount: _Path | None = None
    backup_path: _Path | None = None
    max_age_hours: Annotated[int | float, Field(gt=0)] | None = None
    discover: bool | None = None


STEERING_ATTRIBUTES = frozenset(_SteeringAttributes.model_fields)


def _validate_attributes(given: dict[str, Any]) -> dict[str, Any]:
    if fields := [name for name in ("host", "url", "version") if name in given]:
        raise ValueError(f"{fields[0]} is a field of its own, not an attribute")
    try:
        return given | _SteeringAttributes(**given).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise ValueError("; ".join(f"{e['loc'][0]}: {describe_error(e)}" for e in error.errors())) from None


def _validate_with_single_error(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Give one error, in place of one for each type that the value could have had."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("should be true, false, a number, a short text or a list of texts") from None


Value = Annotated[
    StrictBool | StrictInt | Note | float | Annotated[list[Note], Field(max_length=200)],
    WrapValidator(_validate_with_single_error),
]
Attributes = Annotated[dict[Name, Value | None], Field(max_length=200), AfterValidator(_validate_attributes)]
