"""Asks systemd whether a unit runs, for a service that Void cannot connect to."""

import shlex
from typing import Annotated, Any

from functions.monitoring.probes.attempt import ProbeAttempt, unreadable_output_failure
from functions.monitoring.probes.base import (
    Kind,
    Outcome,
    Params,
    ProbeSubject,
    StateHold,
)
from functions.monitoring.probes.fields import Port, require_value
from shared.domain.validation import matching

_MAX_START_MINUTES = 5
# In /proc/net/tcp, the state 0A is "listening", and ports are in hex.
_LIST_PORTS = """cat /proc/net/tcp* | awk '$4 == "0A" { sub(/.*:/, "", $2); print "Port" $2 "=yes" }'"""


class SystemdUnitParams(Params):
    unit: (
        Annotated[
            str,
            matching(r"^\w[\w:.@\\-]*$", "should be a unit's name, such as nginx.service", max_length=255),
        ]
        | None
    ) = None
    """By default the resource's `unit` attribute."""
    port: Port | None = None
    """Down if nothing on the machine listens on this TCP port. By default the resource's `port` attribute, if any."""

    def fallback_values(self, subject: ProbeSubject) -> dict[str, Any]:
        port = subject.attributes.get("port")
        return {"unit": subject.attributes.get("unit")} | ({"port": port} if port else {})


async def _probe_unit(params: SystemdUnitParams, attempt: ProbeAttempt) -> Outcome:
    unit = require_value(params.unit)
    show = shlex.join(["systemctl", "show", "-p", "LoadState,ActiveState,SubState,Result", "--", unit])
    result = await attempt.run_command(f"{show} && {_LIST_PORTS}")
    if result.exit_code:
        raise attempt.command_failure("systemctl", result)
    values = dict(line.partition("=")[::2] for line in result.stdout.splitlines())
    try:
        return _judge_unit(unit, params.port, values)
    except KeyError:
        raise unreadable_output_failure("systemctl", result.stdout) from None


def _judge_unit(unit: str, port: int | None, values: dict[str, str]) -> Outcome:
    state, sub_state = values["ActiveState"], values["SubState"]

    def down(message: str) -> Outcome:
        return Outcome("down", message, observed={"state": state, "sub_state": sub_state}, unreachable=True)

    if state in ("active", "reloading"):
        if port and f"Port{port:04X}" not in values:
            return down(f"{unit} is active, but nothing listens on port {port}")
        return Outcome("up", f"{unit} is active" + (f", and port {port} is open" if port else ""))
    if values["LoadState"] == "not-found":
        return down(f"systemd has no unit {unit}")
    if state == "failed" or sub_state.startswith("auto-restart"):
        return down(f"{unit} has failed ({values['Result']}), expected active")
    if state == "activating":
        stuck = down(f"{unit} is still starting after {_MAX_START_MINUTES} min, expected active")
        return Outcome("unknown", f"{unit} is starting", hold=StateHold(_MAX_START_MINUTES * 60, stuck))
    return down(f"{unit} is {state}, expected active")


KIND = Kind(
    "systemd-unit",
    SystemdUnitParams,
    label="systemd unit",
    run=_probe_unit,
    needs_ssh="self",
    tests_availability=True,
    search_words="service failed restart",
)
