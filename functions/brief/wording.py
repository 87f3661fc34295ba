"""The brief's headline, and the words by which a failure is looked up."""

import re
from collections.abc import Sequence

from functions.brief.models import RootCause
from functions.diagnosis.models import Cause
from functions.inventory.models import Node
from functions.monitoring.models.signals import Signal
from functions.monitoring.probes import KINDS
from functions.monitoring.rules.faults import AVAILABILITY
from functions.monitoring.rules.wording import format_duration

_MAX_WORDS = 40
_SEARCH_WORDS = {AVAILABILITY: "down restart"} | {name: kind.search_words for name, kind in KINDS.items()}
_CAUSE_SEARCH_WORDS = {
    "certificate": "certificate expired renew",
    "disk_full": "disk full space",
    "image_changed": "upgrade rollback",
    "name_unresolved": "dns resolve",
    "out_of_inodes": "inodes full",
    "out_of_memory": "memory oom",
    "package_changed": "upgrade rollback",
    "password_refused": "password authentication",
    "permissions": "permission denied owner",
    "port_taken": "port address use",
    "read_only": "read-only remount",
    "unmounted": "mount unmounted",
}
# The words with which Void itself describes a cause.
_SUMMARY_WORDS = re.compile(
    r"\b(?:was|is|has|and|the|it|its|so|of|to|on|at|by|in|that|with|there|before|just|since|became|nothing|no|not|any"
    r"|more|longer|can|cannot|needs|keeps|file|files|system|service|etc|var|lib|usr|edited|added|changed|void)\b",
    re.IGNORECASE,
)
# Each line of a signal's message starts with a check's name. That of its kind, or a default one, says little.
_CHECK_NAME = re.compile(rf"^({'|'.join(['url', 'port', 'guest', *KINDS])}): ", re.MULTILINE)
# What a check expected describes health, and an address or a figure is found in any passage or in none.
_NOISE = re.compile(r", expected .*|Could not connect to \S+|\b\d+(?:[.:,]\d+)+|\d+ ?(?:%|m?s\b)|\b\d{1,2}\b")


def failure_keywords(signals: Sequence[Signal]) -> str:
    """Pick the words by which to search for these signals' failure."""
    text = " ".join(f"{_SEARCH_WORDS.get(it.kind, '')} {_symptom_text(it.message)}" for it in signals)
    return _distinct_words(text)


def cause_keywords(cause: Cause) -> str:
    """Pick the words by which to search for a cause."""
    if cause.kind == "dependency_down":
        return ""  # It says only which resource is down. That one's own symptoms find the better passage.
    summary = _SUMMARY_WORDS.sub(" ", _NOISE.sub(" ", cause.summary))
    return _distinct_words(f"{_CAUSE_SEARCH_WORDS.get(cause.kind, '')} {summary}")


def _distinct_words(text: str) -> str:
    return " ".join(list(dict.fromkeys(re.findall(r"\w{2,40}", text.lower())))[:_MAX_WORDS])


def _symptom_text(message: str) -> str:
    """Return a signal's message without noise, and with its checks' names replaced by their kinds' search words."""
    return _NOISE.sub(" ", _CHECK_NAME.sub(lambda name: f"{_SEARCH_WORDS.get(name[1], '')} ", message))


def failing_headline(
    resource: Node, own_signal: Signal | None, causes: Sequence[RootCause], signals: Sequence[Signal]
) -> str:
    """Say what is failing and why. `signals` are those of the causes."""
    if [cause.id for cause in causes] == [resource.id]:
        return own_signal.title if own_signal else _describe_cause(causes[0], signals)
    beneath = " and ".join(_describe_cause(cause, signals) for cause in causes[:3])
    beneath += f", and {len(causes) - 3} more are out" if causes[3:] else ""
    return (
        f"{own_signal.title}, because {beneath}"
        if own_signal
        else f"{beneath}, and {resource.name} depends on that"
    )


def with_cause(headline: str, cause: Cause | None) -> str:
    return f"{headline}. {cause.statement}" if cause else headline


def resolved_headline(signal: Signal) -> str:
    """Say how a signal ended, and how long it lasted."""
    lasted = format_duration(((signal.resolved_at or signal.updated_at) - signal.created_at).total_seconds())
    name = signal.resource_name or f"Void's {signal.kind.replace('_', ' ')}"
    if signal.resolution == "withdrawn":
        return f"The signal of {name} was withdrawn after {lasted}"
    return f"{name} recovered after {lasted}"


def _describe_cause(cause: RootCause, signals: Sequence[Signal]) -> str:
    if cause.pinned:
        return f"{cause.name} is marked as {cause.status}"
    # Its outage is the cause, even if its backup has failed too and that signal is more severe.
    outages_first = sorted(signals, key=lambda signal: signal.kind != AVAILABILITY)
    titles = (signal.title for signal in outages_first if signal.resource_id == cause.id)
    return next(
        titles, f"{cause.name} is {cause.status if cause.status != 'unknown' else 'not being checked'}"
    )
