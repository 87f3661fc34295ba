"""Decides whether a named value is a secret, from the words of its name and the look of the value."""

import re
from enum import Enum
from functools import lru_cache


class Secrecy(Enum):
    NONE = "none"
    POSSIBLE = "possible"
    """The value is a secret if it looks generated, as with `key` or `auth`."""
    CERTAIN = "certain"


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_KINDS_OF_KEY = (
    "api|access|secret|private|priv|preshared|shared|encryption|encrypt|enc|master|app|application|auth"
    "|signing|license|licence|account|admin|client|session|setup|unseal|recovery|security|jwt|hmac|pass|rss|network"
)
_SECRET_WORD = re.compile(
    r"\w*(?:passwor[dt]|passwd|passphrase|secret|token)|pass|pwd?|psk|passcode|credentials?|creds"
    r"|(?:db|admin|root|user|smtp|mail|sql|ssh|require|auth|bind|store|key|ftp|rpc|proxy)(?:pass|pwd?)"
    rf"|(?:{_KINDS_OF_KEY})key|masterauth|authorization"
)
_POSSIBLY_SECRET_WORD = re.compile(
    r"\w*(?:key|salt|passwords|secrets|tokens)|keys|auth|pepper|cookie|jwt|sig|signature|hmac|sid|\w*sess(?:ion)?id"
    r"|session|bearer|community|claim|otp|pin|ticket"
)
# These words may follow the secret word and change nothing: `PASSWORD_HASH`, `SECRET_KEY_BASE`.
_SAME_THING = re.compile(r"hash(?:ed)?|b|base|hex|value|plain(?:text)?|string|str|data|old|new|confirm\w*")
# These make it a setting about a secret: `PASSWORD_FILE`, `token_url`, `secretName`.
_ABOUT_A_SECRET = re.compile(
    r"files?|filename|path|dir|directory|name|ids?|ref|url|uri|endpoint|type|length|size|ttl|expir\w+|lifetime"
    r"|timeout|policy|enabled?|authentication|algorithms?|method|command|cmd|env|header|field|prompt|format"
    r"|version|fingerprint|digest|checksum|sha|at|user|username|server|host|provider|helper|store|encryption"
    r"|mode|backend|namespace|region|prefix|regex|pattern|message|label|scheme"
)
# These come before it and make it something else: `public_key`, `proxy_pass`, `next_page_token`.
_NOT_SECRET = re.compile(
    r"(?:^|_)(?:(?:public|pub|host|gpg|primary|foreign|sort|cache|routing|sandbox|topology|idempotency|site)_?keys?"
    r"|(?:proxy|fastcgi|uwsgi|scgi|grpc|memcached|first|second|by)_pass|(?:page|next|continuation)_token"
    r"|nopasswd|existing_secret|(?:allow|permit|use|require|has|is|no|ask|show|enable|disable)_\w+)$"
)
_PLACEHOLDER = re.compile(
    r"\$\{?[A-Za-z_]\w*\}|\$[A-Z_][A-Z0-9_]*(?: .*)?|\$[a-z_]+|\$\{\w+:?[-?]\}|\$\{\w+:?\?.*|\$\$?\(.*|`.*`|\$\d"
    r"|\$?\{\{.*|\{%.*|%\(?\w+[%)]s?|%\w|<[A-Za-z_ ,.-]+>|<[\w.-]+ [\w ,.-]+>"
    r"|<your.*|\{\w*\}|\[\]|\[redacted\]\W*|REDACTED|[*•.…]+|[-~?=]"
    r"|![a-z_]+ .*|!secret|!vault|(?:env|file|sops|infisical|vault|op):\S+|vault:\w[^\n]*",
    re.DOTALL,
)
_SETTING = re.compile(
    r"yes|no|true|false|on|off|none|null|nil|undefined|enabled?|disabled?|required|optional|auto|[01]|\((?:null|none|hidden|empty|unset|set)\)",
    re.IGNORECASE,
)
_PATH = re.compile(
    r"(?:~|\.\.?|\$\{?\w+\}?|%\w)/[\w./@${}-]*|/|(?:/[a-z0-9_.-]+){2,}/?|[A-Z]:\\.*"
    r"|/(?:etc|run|var|usr|opt|srv|home|root|tmp|mnt|data|config|dev|app|certs?|ssl|secrets?)(?:/\S*)?"
    r"|[\w./-]+\.(?:pem|key|crt|pub|txt|json|ya?ml|conf|env|gpg|asc)"
)
# An environment variable may have the secret word anywhere, as in `PASSWORD_DB`.
_SECRET_VARIABLE = re.compile(r"[A-Z0-9_]*(?:(?:PASSWORD|PASSPHRASE|SECRET)_[A-Z0-9_]+|SALT|_PIN)")
_AMOUNT = re.compile(r"\d{1,3}[a-z]{0,2}|\d+00")
_GENERATED = re.compile(
    r"(?=(?:[^!#%^&*~|]*+[!#%^&*~|]){4})(?=.*\d)[ -~]{32,}"
    r"|(?=.*\d)(?=.*[A-Za-z])\S{12,}|(?=(?:.*?[a-z][A-Z]){4})\S{20,}"
)
_WORDS_AND_NUMBERS = re.compile(
    r"(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[a-z]?\d{1,4}+[a-z]?)(?:[-_./:@=,]++|$)){2,}"
)


_ORDINARY_WORD = re.compile(
    r"(?:[a-z]{2,}(?:ed|ing|tion|ment|ity)|not?|is|the|an?|eof|error|invalid|incorrect|wrong|empty|unknown|ok|reset"
    r"|mismatch|valid|found|set|unset|sent|str|string|open|bad|cannot|unable|here|file|manager|policy|auth)[.:!]*",
    re.IGNORECASE,
)
_LIKE_A_PASSWORD = re.compile(r"(?=.*[A-Za-z])(?=.*(?:\d|[a-z][A-Z].*[a-z][A-Z]|\w[!#%^&*+]\w))\S{6,}")


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy:
    """How sure it is that a value with this name is a secret."""
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and _SAME_THING.fullmatch(words[-1]):
        words.pop()
    if not words or _ABOUT_A_SECRET.fullmatch(words[-1]) or _NOT_SECRET.search("_".join(words[-3:])):
        return Secrecy.NONE
    is_secret_key = words[-1] == "key" and _SECRET_WORD.fullmatch("".join(words[-2:]))
    if is_secret_key or _SECRET_WORD.fullmatch(words[-1]):
        return Secrecy.CERTAIN
    if _POSSIBLY_SECRET_WORD.fullmatch(words[-1]) or any(_SECRET_WORD.fullmatch(word) for word in words):
        # A header such as `X-Auth` or `X-Key` has no other use.
        return Secrecy.CERTAIN if name[:2] in ("x-", "X-") else Secrecy.POSSIBLE
    return Secrecy.NONE


def is_placeholder(value: str) -> bool:
    """Whether the value only says where the secret is: a variable, a template, a pointer or a mask."""
    return bool(_PLACEHOLDER.fullmatch(value))


def looks_generated(value: str) -> bool:
    """Whether the value looks like a random string, and not like words, a number or an address."""
    value = value[:200]
    return (
        bool(_GENERATED.fullmatch(value)) and "://" not in value and not _WORDS_AND_NUMBERS.fullmatch(value)
    )


def looks_like_password(value: str) -> bool:
    """Whether a word in a sentence is more likely a password than a part of the sentence."""
    return bool(_LIKE_A_PASSWORD.fullmatch(value[:200])) and "://" not in value


def is_ordinary_word(value: str) -> bool:
    """Whether this is a word that often follows `password` or `token` in a message, such as `expired`."""
    return bool(_ORDINARY_WORD.fullmatch(value))


def is_secret(name: str, value: str) -> bool:
    """Whether this value, under this name, must be hidden."""
    secrecy = secrecy_of(name)
    if secrecy is Secrecy.NONE or not value.strip() or (len(value) == 1 and name == "accesskey"):
        return False
    if is_placeholder(value[:300]) or _SETTING.fullmatch(value) or _PATH.fullmatch(value[:300]):
        return False
    is_variable = bool(_SECRET_VARIABLE.fullmatch(name)) and not _AMOUNT.fullmatch(value)
    return secrecy is Secrecy.CERTAIN or is_variable or looks_generated(value)
