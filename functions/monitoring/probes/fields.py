"""The types of the fields that several kinds of check have among their parameters."""

import re
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field, StringConstraints

from shared.domain.addresses import is_ip_address
from shared.domain.validation import ABSOLUTE_PATH, matching

T = TypeVar("T")


def validate_host(text: str) -> str:
    """Return a host name or an address without spaces and brackets, or raise `ValueError`."""
    text = text.strip().removeprefix("[").removesuffix("]")
    if not (is_ip_address(text) or re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", text)):
        raise ValueError("must be a host name or an address, without a scheme or a port")
    return text


Host = Annotated[str, StringConstraints(max_length=253), AfterValidator(validate_host)]
Port = Annotated[int, Field(ge=1, le=65535)]
Text = Annotated[str, StringConstraints(min_length=1, max_length=2000)]
Limit = Annotated[float, Field(gt=0, le=1e9)]
Percent = Annotated[float, Field(gt=0, le=100)]
Days = Annotated[float, Field(ge=0, le=3650)]
RemotePath = Annotated[str, ABSOLUTE_PATH, StringConstraints(max_length=1000)]
CaFile = Annotated[str, matching(r"^/", "should be a path that starts with /", max_length=1000)]
Family = Literal["any", "ipv4", "ipv6"]


def require_value(value: T | None) -> T:
    """Return a value that is known not to be None, such as a parameter that has a fallback."""
    assert value is not None
    return value
