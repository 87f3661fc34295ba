"""The diff that the owner approves. It is never shortened, and shows characters that would be invisible."""

import re

from functions.edits.rules.masked_text import GAP, MaskedText, Secret
from functions.edits.rules.text import split_lines
from shared.domain.diffing import diff_lines

_NUMBERED_GAP = re.compile(rf"{GAP}\d+ ([^{GAP}]*){GAP}")
_INVISIBLE = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069]")


def masked_diff(
    path: str, old: MaskedText | None, new: MaskedText | None, *, by_value: bool = False, context: int = 3
) -> str:
    """Compare two sides, of which either may be no file at all."""
    before, after = comparable_lines(old or MaskedText(""), new or MaskedText(""), by_value=by_value)
    header = f"--- {path if old else '/dev/null'}\n+++ {path if new else '/dev/null'}\n"
    lines = diff_lines(before, after, context=context, lineterm="\n")
    body = "".join(it if it.endswith("\n") else f"{it}\n\\ No newline at end of file\n" for it in lines)
    return _INVISIBLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", header + _NUMBERED_GAP.sub(r"\1", body))


def comparable_lines(old: MaskedText, new: MaskedText, *, by_value: bool) -> tuple[list[str], list[str]]:
    """Return both sides' lines, with a number for each secret so that one that changed is a changed line.

    Secrets are told apart by their place in the old file. Use `by_value` only if a host wrote both sides.
    """
    numbers: dict[object, int] = {}

    def numbered_gap(secret: Secret) -> str:
        number = numbers.setdefault(secret.value if by_value else secret, len(numbers))
        return f"{GAP}{number} {secret.label}{GAP}"

    return split_lines(old.fill(numbered_gap)), split_lines(new.fill(numbered_gap))


def without_removed_lines(diff: str) -> str:
    lines = split_lines(diff)
    return "".join([*lines[:2], *(line for line in lines[2:] if not line.startswith("-"))])
