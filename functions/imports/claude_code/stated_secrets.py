"""Finds the secrets that a sentence states, as in “the password is …”."""

import re
from collections.abc import Iterator

from shared.domain.masking.names import is_ordinary_word, is_placeholder, looks_like_password

_STATED = re.compile(
    r"""\b(?:(?P<chosen>password|passphrase|passwd|passcode)|token|secret|api[ _-]?key)\b
        (?:\ (?:for|of|on)(?:\ \S{1,40}){1,3}?)?
        (?P<verb>\ is\ (?:now|just|still|simply)|\ is|\ was|\ to|:)?\ {1,3}
        (?:[`"'“*]{1,2}(?P<quoted>[^`"'”*\n]{4,200})[`"'”*]|(?P<bare>[^\s`"'“]{4,200}))
        (?=(?P<last>\ *$|\ (?:and|but|for|on|if|so|too|now|there|here)\b|\ [-–—(])?)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_PUNCTUATION = ".,;:)!?"
_NAME = re.compile(r"[A-Z\d_]+_[A-Z\d_]+|[~.]?/.*|.*\(\)|.*://.*|\w+\.[a-z]{2,4}|--?[a-z].*")
# These say something about a password, in “the password is …” and “a password to …”.
_DESCRIBES = re.compile(
    r"""\w+(?:able|ible|ly|less|ive|ous)|right|correct|fine|good|okay|weak|strong|short|long|blank|null|none|same
    |different|missing|gone|lost|there|this|that|mine|yours|safe|secure|insecure|secret|private|public|hidden|shown
    |known|kept|stale|simple|random|unique|optional|default|below|above|elsewhere|ready|done|taken|written|given
    |true|false|case|only|also|still|just|again|first|login|work|connect|access|unlock|enter|type|match|change
    |something|anything|what|which|them|your|their|field|prompt|hash|disk|logs?|stdin""",
    re.IGNORECASE | re.VERBOSE,
)


def find_stated_secrets(text: str) -> Iterator[str]:
    for found in _STATED.finditer(text):
        value = found["quoted"] or found["bare"].rstrip(_PUNCTUATION)
        if _NAME.fullmatch(value) or is_placeholder(value):
            continue
        if looks_like_password(value) or _is_plain_password(found, value):
            yield value


def _is_plain_password(found: re.Match[str], value: str) -> bool:
    """People choose plain words as passwords, though never as tokens. Such a word is quoted, or ends its clause."""
    if not found["chosen"] or is_ordinary_word(value) or _DESCRIBES.fullmatch(value):
        return False
    ends_clause = found["last"] is not None or value != found["bare"]
    return bool(found["quoted"] or (found["verb"] and ends_clause))
