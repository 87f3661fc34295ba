"""Requests a URL, and judges the status, the body, the time taken and the certificates."""

import re
from base64 import b64encode
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from functions.monitoring.probes.attempt import ProbeAttempt
from functions.monitoring.probes.base import Kind, Outcome, Params, ProbeFailed, ProbeSubject, excerpt
from functions.monitoring.probes.fields import CaFile, Days, Family, Limit, Text, require_value, validate_host
from functions.monitoring.probes.json_rules import JsonRule, first_violation
from shared.domain.pointers import Pointer
from shared.domain.validation import matching

if TYPE_CHECKING:
    from functions.monitoring.probes.web import Reply

SECRET_HEADER = re.compile(r"authorization|cookie|token|secret|password|api[-_]?key", re.IGNORECASE)
"""The names of headers whose values belong in `header_pointers`."""
# How a proxy says that it cannot reach the service behind it. Those above 520 are Cloudflare's.
_GATEWAY_ERRORS = {502, 503, 504, 521, 522, 523, 530}

_ADVANCED = ("headers", "body", "username", "invert_keyword", "max_redirects", "ca_file", "ip_family")


def _validate_url(text: str) -> str:
    try:
        parts = urlsplit(text := text.strip())
        host = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:  # Its own words quote the text, which may be part of a password.
        host = None
    if not host:
        raise ValueError("must be a URL that starts with http:// or https://")
    if "@" in parts.netloc:
        raise ValueError("must not hold a login: use `username` and `password_pointer`")
    validate_host(host)
    return text


def _validate_status_range(text: str) -> str:
    if not re.fullmatch(r"[1-5]\d\d(-[1-5]\d\d)?", text, re.ASCII) or text[:3] > text[-3:]:
        raise ValueError("must be a status such as 200, or a range such as 200-299")
    return text


_Url = Annotated[str, StringConstraints(max_length=4000), AfterValidator(_validate_url)]
_Statuses = Annotated[str, BeforeValidator(str), AfterValidator(_validate_status_range)]
_HeaderName = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$",
        "should be a header's name, without spaces or a colon",
        max_length=200,
    ),
]
_HeaderValue = Annotated[
    str,
    matching(
        r"^[^\x00-\x08\x0a-\x1f\x7f]*$", "should be one line, without control characters", max_length=4000
    ),
]


class HttpParams(Params):
    url: _Url | None = None
    """By default the resource's."""
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] = "GET"
    """The request's method."""
    headers: dict[_HeaderName, _HeaderValue] = Field({}, max_length=50)
    """Headers that are no secret."""
    header_pointers: dict[_HeaderName, Pointer] = Field({}, max_length=10)
    """Headers whose values are secrets."""
    body: Annotated[str, StringConstraints(max_length=100_000)] | None = None
    """The request's body. One that starts with `{` or `[` is sent as JSON, unless a header says otherwise."""
    body_pointer: Pointer | None = None
    """A body that holds a secret."""
    username: Text | None = None
    """For basic authentication."""
    password_pointer: Pointer | None = None
    """The password that goes with `username`."""
    bearer_pointer: Pointer | None = None
    """A token to send as `Authorization: Bearer`."""
    statuses: list[_Statuses] = Field(["200-299"], min_length=1, max_length=100)
    """The statuses that count as up, such as `["200-299", 401]`."""
    accept_sign_in: bool = False
    """A sign-in is up: 401, 403, or a redirect to another site that is a login page or that Void cannot reach."""
    keyword: Text | None = None
    """Text that the body must contain. Case matters."""
    invert_keyword: bool = False
    """The body must not contain the keyword."""
    json_rules: list[JsonRule] = Field([], max_length=50)
    """Conditions on the body, which must all hold."""
    max_latency_ms: Limit | None = None
    """Slower than this is degraded."""
    max_redirects: int = Field(10, ge=0, le=30)
    """With 0, a redirect's own status is judged."""
    ignore_tls: bool = False
    """Accept any certificate. Its expiry is still watched."""
    ca_file: CaFile | None = None
    """A PEM file on Void's machine, with a private CA to trust."""
    cert_warn_days: Days = 14
    """Degraded when a certificate on any hop has fewer days left. 0 turns this off."""
    ip_family: Family = "any"
    """Use only IPv4 or only IPv6."""

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> Self:
        if secret := next(filter(SECRET_HEADER.search, self.headers), None):
            raise ValueError(f"the header {secret} holds a secret: put a pointer to it in `header_pointers`")
        if self.body is not None and self.body_pointer:
            raise ValueError("give `body` or `body_pointer`, not both")
        if self.password_pointer and not self.username:
            raise ValueError("`password_pointer` needs `username`")
        if self.username and self.bearer_pointer:
            raise ValueError("give `username` or `bearer_pointer`, not both")
        if self.method == "HEAD" and (self.keyword or self.json_rules):
            raise ValueError("the answer to HEAD has no body for `keyword` or `json_rules` to look at")
        return self

    def fallback_values(self, subject: ProbeSubject) -> dict[str, Any]:
        return {"url": subject.url}

    def is_enough_to_decide(self, text: str) -> bool:
        """Report whether the start of a body is enough for the rules, so that the rest cannot change the result."""
        return bool(self.keyword and self.keyword in text and (self.invert_keyword or not self.json_rules))


async def _probe_url(params: HttpParams, attempt: ProbeAttempt) -> Outcome:
    from functions.monitoring.probes import web

    body = await attempt.read_secret(params.body_pointer) if params.body_pointer else params.body
    request = web.Request(
        method=params.method,
        url=require_value(params.url),
        headers=await _build_headers(params, attempt, body),
        body=body.encode() if body else None,
        max_redirects=params.max_redirects,
        family=params.ip_family,
        verify=not params.ignore_tls,
        ca_file=params.ca_file,
        accept_sign_in=params.accept_sign_in,
        is_enough=params.is_enough_to_decide if params.keyword or params.json_rules else None,
    )
    before_ms = attempt.elapsed_ms()
    reply = await web.send_request(attempt, request)
    latency_ms = round(attempt.elapsed_ms() - before_ms - reply.body.streamed_ms, 2)
    violation = _find_violation(params, reply)
    observed = {"status": reply.status, "address": reply.address}
    moved = f", to {reply.moved_to}" if reply.moved_to else ""
    outcome = Outcome("up", f"Status {reply.status}{moved}", latency_ms, observed=observed)
    if violation:
        is_gateway_error = reply.from_first_host and reply.status in _GATEWAY_ERRORS
        is_gone = is_gateway_error and not _is_status_accepted(params, reply)
        outcome = outcome.with_changes(state="down", message=violation, unreachable=is_gone)
    return _judge_certificates(outcome, params, attempt, reply).with_latency_limit(params.max_latency_ms)


async def _build_headers(params: HttpParams, attempt: ProbeAttempt, body: str | None) -> dict[str, str]:
    headers = dict(params.headers)
    if body and body.lstrip().startswith(("{", "[")) and "content-type" not in map(str.lower, headers):
        headers["Content-Type"] = "application/json"
    for name, pointer in params.header_pointers.items():
        headers[name] = await _read_header_secret(attempt, pointer)
    if params.bearer_pointer:
        headers["Authorization"] = f"Bearer {await _read_header_secret(attempt, params.bearer_pointer)}"
    if params.username:
        password = await attempt.read_secret(params.password_pointer) if params.password_pointer else ""
        headers["Authorization"] = "Basic " + b64encode(f"{params.username}:{password}".encode()).decode()
    return headers


async def _read_header_secret(attempt: ProbeAttempt, pointer: str) -> str:
    if not (value := await attempt.read_secret(pointer)).isprintable():
        raise ProbeFailed(f"{pointer} is not one line of text, so it cannot be sent as a header", "unknown")
    return value


def _is_status_accepted(params: HttpParams, reply: "Reply") -> bool:
    if params.accept_sign_in and (reply.moved_to or reply.status in (401, 403)):
        return True
    return any(int(accepted[:3]) <= reply.status <= int(accepted[-3:]) for accepted in params.statuses)


def _find_violation(params: HttpParams, reply: "Reply") -> str | None:
    if not _is_status_accepted(params, reply):
        return f"Status {reply.status}, expected {' or '.join(params.statuses)}"
    found = bool(params.keyword and params.keyword in reply.body.text)
    if found and params.invert_keyword:
        return f'The body contains "{params.keyword}", expected it not to'
    if reply.body.clipped and (params.json_rules or (params.keyword and not found)):
        raise ProbeFailed(
            "The body is longer than the 4 MB that a check reads, so it cannot be judged", "unknown"
        )
    if params.keyword and not found and not params.invert_keyword:
        return f'The body is "{excerpt(reply.body.text, 100)}", expected it to contain "{params.keyword}"'
    return first_violation(params.json_rules, reply.body.text) if params.json_rules else None


def _judge_certificates(
    outcome: Outcome, params: HttpParams, attempt: ProbeAttempt, reply: "Reply"
) -> Outcome:
    if not reply.chains:
        return outcome
    now, days = attempt.clients.clock(), params.cert_warn_days
    expiring = [chain for chain in reply.chains if days and chain.expires_within(days, now)]
    chain = min(expiring or reply.chains, key=lambda chain: chain.first_to_expire.expires)
    outcome = outcome.with_changes(observed=outcome.observed | chain.observed_values())
    if expiring and outcome.state == "up":
        return outcome.with_verdict("degraded", chain.to_outcome("degraded", now, days).message)
    return outcome


KIND = Kind(
    "http",
    HttpParams,
    label="HTTP",
    run=_probe_url,
    tests_availability=True,
    advanced_params=_ADVANCED,
    libraries=("aiohttp", "w3lib.encoding"),
)
