"""Watches the date on which a domain's registration ends."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any

import idna
from pydantic import AfterValidator, StringConstraints

from functions.monitoring.probes.attempt import ProbeAttempt
from functions.monitoring.probes.base import Kind, Outcome, Params, ProbeFailed, ProbeSubject
from functions.monitoring.probes.fields import Days, require_value
from shared.domain.validation import matching
from shared.domain.wording import format_count

# Registries turn away those who ask often, and their outages are not worth an alert.
_ASK_AGAIN_AFTER = timedelta(hours=1)
_ANSWER_LASTS = timedelta(days=7)


def _validate_domain(text: str) -> str:
    """Return the name as registries know it: in lower case, and in ASCII."""
    try:
        # Not Python's own codec, which turns straße.de into strasse.de.
        name = idna.encode(text.strip().rstrip("."), uts46=True).decode()
    except UnicodeError:
        name = ""
    if not re.fullmatch(r"([a-z0-9-]+\.)+[a-z][a-z0-9-]+", name):
        raise ValueError("must be a domain such as example.org")
    return name


_Domain = Annotated[str, StringConstraints(max_length=253), AfterValidator(_validate_domain)]
_Server = Annotated[
    str,
    matching(
        r"^https?://[^\s/?#@]+(/[^\s?#]*)?$",
        "should be an http:// or https:// address, without a login or a query",
        max_length=500,
    ),
]


class DomainExpiryParams(Params):
    domain: _Domain | None = None
    """By default the resource's host. For a subdomain, the registered domain above it counts."""
    warn_days: Days = 14
    """Degraded with fewer days left."""
    critical_days: Days = 3
    """Down with fewer days left."""
    expires_on: date | None = None
    """The date, such as 2030-01-31, for a registry that does not publish it. Nobody is asked then."""
    rdap_url: _Server | None = None
    """The registry's RDAP server, if IANA does not list it."""

    def fallback_values(self, subject: ProbeSubject) -> dict[str, Any]:
        return {"domain": subject.hostname}


async def _probe_domain(params: DomainExpiryParams, attempt: ProbeAttempt) -> Outcome:
    from functions.monitoring.probes.rdap import fetch_expiry, name_and_parents

    now = attempt.clients.clock()
    if params.expires_on:
        expires = datetime.combine(params.expires_on, time(), UTC)
        return _judge_expiry(params, {"domain": params.domain, "expires_at": expires.isoformat()}, now)
    name, last = require_value(params.domain), attempt.observed_before
    is_same = "asked_at" in last and last["asked_for"] == name
    age = now - datetime.fromisoformat(last["asked_at"]) if is_same else timedelta.max
    if age < _ASK_AGAIN_AFTER:
        return _judge_expiry(params, last, now)
    try:
        # Once the registered domain is known, no parent may stand in for it.
        candidates = [last["domain"]] if is_same else name_and_parents(name)
        domain, expires = await fetch_expiry(attempt, candidates, params.rdap_url)
    except ProbeFailed as failure:
        if failure.outcome.state != "unknown" or age > _ANSWER_LASTS:
            raise
        outcome = _judge_expiry(params, last, now)
        return outcome.with_changes(message=f"{outcome.message}, as of {last['asked_at'][:10]}. {failure}")
    observed = {"domain": domain, "expires_at": expires.isoformat()}
    return _judge_expiry(params, observed | {"asked_for": name, "asked_at": now.isoformat()}, now)


def _judge_expiry(params: DomainExpiryParams, observed: dict[str, Any], now: datetime) -> Outcome:
    expires = datetime.fromisoformat(observed["expires_at"])
    days = (expires - now) / timedelta(days=1)
    when = f"expires in {format_count(round(days), 'day')}," if days > 0 else "expired"
    message = f"The domain {observed['domain']} {when} on {expires:%Y-%m-%d}"
    outcome = Outcome("up", message, value=round(days, 2), observed=observed)
    if days <= 0:
        return outcome.with_verdict("down", message)
    if days < params.critical_days:
        return outcome.with_verdict("down", f"{message}, expected at least {params.critical_days:g} days")
    if days < params.warn_days:
        return outcome.with_verdict("degraded", f"{message}, expected at least {params.warn_days:g} days")
    return outcome


KIND = Kind(
    "domain-expiry",
    DomainExpiryParams,
    label="Domain",
    run=_probe_domain,
    default_interval_s=86_400,
    unit="days",
    remembers=True,
    search_words="domain expired renew registrar",
    advanced_params=("expires_on", "rdap_url"),
    libraries=("functions.monitoring.probes.rdap",),
)
