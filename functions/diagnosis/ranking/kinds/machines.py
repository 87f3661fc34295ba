"""A machine does not answer, was restarted or has a wrong clock, or something that Void cannot look into is down."""

import re
from collections.abc import Iterator

from functions.diagnosis.ranking.findings import Clue, Finding, error_clues
from functions.diagnosis.ranking.hosts import Host
from functions.diagnosis.ranking.outage import Outage
from functions.diagnosis.ranking.text import quote
from functions.monitoring.rules.wording import format_duration

_CLOCK_TOLERANCE_S = 300
_ABOUT_TIME = re.compile(
    r"not yet valid|not valid (?:yet|before)|has expired|skew|in the future", re.IGNORECASE
)


def find_machine_faults(outage: Outage) -> Iterator[Finding]:
    yield from _unreachable_machines(outage)
    yield from _failing_dependencies(outage)
    for host in outage.hosts.values():
        yield from _restart(outage, host)
        yield from _wrong_clock(outage, host)


def _unreachable_machines(outage: Outage) -> Iterator[Finding]:
    unreachable = [machine for machine in outage.inputs.machines if machine.look_result == "unreachable"]
    for machine in unreachable:
        resource = outage.resources[machine.id]
        # A service that answers with an error shows that its machine is up, and that only SSH is in trouble.
        has_answered = outage.check_got_reply and outage.failing.machine_id == machine.id
        if has_answered or resource.status == "running":
            score = 0.3
        elif resource.status in ("down", "stopped"):
            score = 0.86
        else:
            score = 0.75 if machine.state.looked_at else 0.55
        if any(other.id == resource.machine_id for other in unreachable if other is not machine):
            score = min(score, 0.45)  # Its own host is silent too.
        summary = f"{machine.name} does not answer over SSH"
        summary += " either, so it is probably off or cut off from the network" if score >= 0.5 else ""
        clues = [Clue("SSH", machine.answers.error or ""), Clue("its checks", resource.failure)]
        yield Finding(
            "unreachable",
            machine.name,
            score + 0.002 * resource.depth,
            summary,
            machine.id,
            machine.id,
            clues=clues,
            is_symptom=True,
        )


def _failing_dependencies(outage: Outage) -> Iterator[Finding]:
    failing = {
        it.id: it
        for it in outage.inputs.resources[1:]
        if it.status in ("down", "stopped") and (it.machine_id or it.id) not in outage.hosts
    }
    for resource in failing.values():
        # One that rests on another of them has only followed it down, however far it is from the symptom.
        if any(id_ in failing and resource.id not in failing[id_].depends_on for id_ in resource.depends_on):
            continue
        yield Finding(
            "dependency_down",
            resource.name,
            0.65 + 0.01 * min(resource.depth, 5),
            f"{resource.name} is {resource.status}, and {outage.failing.name} depends on it",
            resource.id,
            resource.id,
            clues=[Clue("its checks", resource.failure)],
            is_symptom=True,
        )


def _restart(outage: Outage, host: Host) -> Iterator[Finding]:
    system = host.state.system
    if system is None or not outage.window.is_recent(system.booted_at):
        return
    changes = [
        it
        for it in host.changes_of("system", "system")[-1:]
        if it.before and outage.window.is_recent(it.seen_at)
    ]
    if not changes and not outage.window.is_since_well(system.booted_at):
        return
    old_kernel = (changes[0].before or {}).get("kernel") if changes else None
    summary = f"{host.name} was restarted{outage.window.describe(system.booted_at)}"
    summary += (
        f", and its kernel went from {old_kernel} to {system.kernel}"
        if old_kernel not in (None, system.kernel)
        else ""
    )
    score = 0.52 if outage.window.is_since_well(system.booted_at) else 0.3
    clues = [Clue("system", change.summary) for change in changes]
    yield Finding("rebooted", host.name, score, summary, host.id, host.id, system.booted_at, clues)


def _wrong_clock(outage: Outage, host: Host) -> Iterator[Finding]:
    """Find a clock that is so far off that certificates and tokens seem to be out of date."""
    offset = host.state.clock_offset_s
    errors = [
        (it, error)
        for it in outage.services_on(host)
        for error in it.errors
        if _ABOUT_TIME.search(error.text)
    ]
    if errors and abs(offset) > _CLOCK_TOLERANCE_S:
        summary = f"The clock of {host.name} is {format_duration(abs(offset))} {'ahead' if offset > 0 else 'behind'}"
        summary += f", and {quote(errors[0][0].name)} says {quote(errors[0][1].text, 160)}"
        yield Finding("wrong_clock", "clock", 0.78, summary, host.id, host.id, clues=error_clues(errors, 1))
