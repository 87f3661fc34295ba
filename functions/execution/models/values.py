"""The values that commands, approvals and policy share."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from functions.execution.policy import MAX_LENGTH
from functions.monitoring.models import values
from shared.domain.validation import matching

Status = Literal[
    "awaiting_approval",
    "queued",
    "running",
    "succeeded",
    "failed",
    "timed_out",
    "cancelled",
    "denied",
    "interrupted",
]
ApprovalStatus = Literal["pending", "approved", "rejected", "expired", "withdrawn"]
GrantStatus = Literal["active", "expired", "ended"]
Health = values.Status

UNFINISHED = ("awaiting_approval", "queued", "running")
LONGEST_WAIT_S = 60

_INVISIBLE_CHARACTERS = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _validate_command_text(text: str) -> str:
    """Refuse blank commands and invisible characters: what the owner reads in an approval must be what runs."""
    text = text.replace("\r\n", "\n")
    if not text.strip():
        raise ValueError("must not be blank")
    if found := _INVISIBLE_CHARACTERS.search(text):
        raise ValueError(f"holds the invisible character U+{ord(found[0]):04X}; write it as an escape")
    return text


Command = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_LENGTH), AfterValidator(_validate_command_text)
]
ShortNote = Annotated[str, StringConstraints(max_length=2000)]
Timeout = Annotated[float, Field(ge=1, le=7200)]
SnapshotChoice = (
    bool
    | Annotated[
        str,
        matching(
            r"^[A-Za-z][A-Za-z0-9_.:/-]*$",
            "should start with a letter, and hold only letters, digits and _ . : / -",
            max_length=200,
        ),
    ]
)
Wait = Annotated[float, Field(ge=0, le=LONGEST_WAIT_S)]
