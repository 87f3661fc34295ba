"""Says why a value was refused, without quoting a regular expression."""

from typing import Any

from pydantic import StringConstraints
from pydantic_core import ErrorDetails

_PATTERNS_IN_WORDS: dict[str, str] = {}


def matching(pattern: str, words: str, **constraints: Any) -> StringConstraints:
    """Constrain a text to a pattern. `words` are said of a value that does not match it.

    Pydantic's error names only the pattern, so the words must suit every field that has it.
    """
    _PATTERNS_IN_WORDS[pattern] = words
    return StringConstraints(pattern=pattern, **constraints)


def describe_error(error: ErrorDetails) -> str:
    if error["type"] == "string_pattern_mismatch":
        return _PATTERNS_IN_WORDS.get(error["ctx"]["pattern"], "is not in the expected form")
    return error["msg"].removeprefix("Value error, ")


NOT_BLANK = matching(r"\S", "must not be blank")
SLUG = matching(r"^[a-z0-9][a-z0-9_-]*$", "should be lower-case letters, digits, dashes and underscores")
LOWER_CASE_NAME = matching(
    r"^[a-z][a-z0-9_]*$", "should be lower-case letters, digits and underscores, and start with a letter"
)
ABSOLUTE_PATH = matching(r"^/[^\n]*$", "should be a path that starts with /, on one line")
