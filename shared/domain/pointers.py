"""Credentials are kept as pointers, which say where a secret is and never what it is."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

_LENGTH = 1000
_PLACES = {
    "env": r"[A-Za-z_][A-Za-z0-9_]*",
    "file": r"/.*[^/\s]",
    "sops": r"(/[^#]+#)?[\w@-][\w.@/-]*",
    "infisical": r"/?([\w-]+/)*[\w-][\w.-]*",
    # It becomes a command's argument, so it may neither look like an option nor lead out of a folder.
    "vault": r"(?!.*/\.\.(/|$))\w(.*\S)?",
}
_FORMS = "env:NAME, file:/absolute/path, sops:KEY, sops:/absolute/file#KEY, infisical:NAME or vault:NAME"


def parse_pointer(pointer: str) -> tuple[str, str]:
    """Return the store, and the place in it. The error never repeats the text, which may be a pasted secret."""
    store, _, place = pointer.partition(":")
    fits = len(pointer) <= _LENGTH and pointer.isprintable()
    if not (fits and store in _PLACES and re.fullmatch(_PLACES[store], place)):
        raise ValueError(f"must point to a secret, not hold it: {_FORMS}")
    return store, place


def _validate_pointer(text: str) -> str:
    parse_pointer(pointer := text.strip())
    return pointer


Pointer = Annotated[
    str, AfterValidator(_validate_pointer), Field(description=f"Where a secret is: {_FORMS}.")
]
