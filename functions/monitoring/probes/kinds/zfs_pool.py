"""Reads the health, the errors and the fullness of ZFS pools."""

import re
import shlex
from typing import Annotated

from functions.monitoring.probes.attempt import ProbeAttempt, unreadable_output_failure
from functions.monitoring.probes.base import Kind, Outcome, Params, ProbeSubject, judge_fullness
from functions.monitoring.probes.fields import Percent
from shared.domain.validation import matching

_POOL = re.compile(r"^([^\t\n]+)\t([A-Z]+)\t(\d+|-)%?$", re.MULTILINE)
_DEVICE = re.compile(r"^\s+(\S+)\s+([A-Z]+)\s+([\d.]+[KMG]?)\s+([\d.]+[KMG]?)\s+([\d.]+[KMG]?)", re.MULTILINE)
# A spare's row has no error counters. A sound one is AVAIL or INUSE.
_BROKEN_SPARE = re.compile(
    r"^[ \t]+(\S+) +(FAULTED|UNAVAIL|REMOVED|OFFLINE|DEGRADED)\b(?! +\d)", re.MULTILINE
)
_WORST_FIRST = ("down", "degraded", "up")

_PoolName = Annotated[
    str, matching(r"^[A-Za-z][A-Za-z0-9_.: -]*$", "should be a pool's name, such as tank", max_length=255)
]


class ZfsPoolParams(Params):
    pool: _PoolName | None = None
    """By default the resource's `pool` attribute, or else every pool."""
    warn_percent: Percent = 80
    """Degraded from this share in use."""
    critical_percent: Percent = 95
    """Down from this share."""

    def fallback_values(self, subject: ProbeSubject) -> dict[str, object]:
        return {"pool": pool} if (pool := subject.attributes.get("pool")) else {}


async def _probe_pools(params: ZfsPoolParams, attempt: ProbeAttempt) -> Outcome:
    which = f" {shlex.quote(params.pool)}" if params.pool else ""
    # An ordinary user's PATH often lacks the folders that hold zpool.
    setup = "export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin"
    command = f"{setup}; zpool list -H -o name,health,capacity{which} && zpool status{which}"
    text = await attempt.read_command_output(command, "zpool")
    if not (pools := _POOL.findall(text)):
        if not text.strip() or "no pools available" in text:
            return Outcome("down", "No ZFS pool is imported")
        raise unreadable_output_failure("zpool", text)
    reports = {part.partition("\n")[0].strip(): part for part in re.split(r"(?m)^\s*pool: ", text)[1:]}
    outcomes = [
        _judge_pool(params, name, health, used, reports.get(name, "")) for name, health, used in pools
    ]
    worst = min(outcomes, key=lambda outcome: (_WORST_FIRST.index(outcome.state), -(outcome.value or 0)))
    fullest = max((outcome.value for outcome in outcomes if outcome.value is not None), default=None)
    return worst.with_changes(value=fullest, observed={"pools": {name: health for name, health, _ in pools}})


def _judge_pool(params: ZfsPoolParams, name: str, health: str, used: str, report: str) -> Outcome:
    if health not in ("ONLINE", "DEGRADED") or used == "-":
        return Outcome("down", f"Pool {name} is {health}, expected ONLINE")
    outcome = judge_fullness(f"Pool {name}", float(used), params.warn_percent, params.critical_percent)
    if re.search(r"(?m)^errors: (?!No known)", report):
        return outcome.with_verdict("down", f"Pool {name} has lost data: see `zpool status -v`")
    faults = ", ".join(_device_faults(name, report))
    if outcome.state == "down" or (health == "ONLINE" and not faults):
        return outcome
    trouble = f"is {health}, expected ONLINE" if health != "ONLINE" else "has errors, expected none"
    return outcome.with_verdict("degraded", f"Pool {name} {trouble}" + (f": {faults}" if faults else ""))


def _device_faults(pool: str, report: str) -> list[str]:
    faults = []
    for device, state, *counts in _DEVICE.findall(report):
        is_group = device == pool or re.match(r"(mirror|raidz|draid|spare|replacing)\S*-\d+$", device)
        if state != "ONLINE" and not is_group:
            faults.append(f"{device} is {state}")
        elif set(counts) != {"0"}:
            faults.append("{} has {} read, {} write and {} checksum errors".format(device, *counts))
    spares = report.partition("\tspares")[2]
    faults += [f"the spare {device} is {state}" for device, state in _BROKEN_SPARE.findall(spares)]
    return faults[:5]


KIND = Kind(
    "zfs-pool",
    ZfsPoolParams,
    label="ZFS pool",
    run=_probe_pools,
    needs_ssh="self",
    default_interval_s=300,
    unit="%",
    measures_fullness=True,
    search_words="zfs zpool",
)
