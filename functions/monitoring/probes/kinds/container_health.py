"""Asks Docker about a container, and about its own health check if it has one."""

import json
import shlex
from dataclasses import replace
from typing import Annotated, Any

from functions.monitoring.probes.attempt import ProbeAttempt, unreadable_output_failure
from functions.monitoring.probes.base import Kind, Outcome, Params, ProbeSubject, StateHold, masked_excerpt
from functions.monitoring.probes.fields import Limit, require_value
from shared.domain.targets import CONTAINER_NAME, SshTarget
from shared.domain.validation import matching

# `docker stop` ends a container with SIGTERM, or with SIGKILL if it ignores that.
_CLEAN_EXITS = {0, 130, 137, 143}


class ContainerHealthParams(Params):
    container: (
        Annotated[
            str,
            matching(
                f"^{CONTAINER_NAME}$", "should be a container's name or id, without spaces", max_length=255
            ),
        ]
        | None
    ) = None
    """Its name or id. By default the resource's `container` attribute."""
    max_start_minutes: Limit = 15
    """Down if its own health check is still starting after this long."""

    def fallback_values(self, subject: ProbeSubject) -> dict[str, Any]:
        return {"container": subject.attributes.get("container")}


async def _probe_container(params: ContainerHealthParams, attempt: ProbeAttempt) -> Outcome:
    name = require_value(params.container)
    # Only the state: the rest holds the container's environment, secrets included.
    words = ["docker", "inspect", "--type", "container", "--format", "{{json .State}}", name]
    result = await attempt.run_command(shlex.join(words))
    if result.exit_code and "no such container" in result.output.lower():
        return Outcome("down", f"Docker has no container {name}", unreachable=True)
    if result.exit_code:
        raise attempt.command_failure("docker", result)
    try:
        return _judge_container(name, json.loads(result.stdout), params.max_start_minutes)
    except (ValueError, TypeError, LookupError, AttributeError):
        raise unreadable_output_failure("docker", result.stdout) from None


def _judge_container(name: str, state: dict[str, Any], max_start_minutes: float) -> Outcome:
    status, health, code = state["Status"], state.get("Health") or {}, state.get("ExitCode", 0)
    observed = {"status": status, "health": health.get("Status"), "started_at": state.get("StartedAt")}
    if status == "running":
        return _judge_running_container(name, health, max_start_minutes).with_changes(observed=observed)
    down = Outcome("down", "", observed=observed, unreachable=True)
    if state.get("OOMKilled"):
        return down.with_changes(message=f"{name} was killed for lack of memory, expected running")
    how = f"exited with {code}" if status == "exited" else f"is {status}"
    stopped = status in ("exited", "created") and code in _CLEAN_EXITS
    return down.with_changes(message=f"{name} {how}, expected running", stopped=stopped)


def _judge_running_container(name: str, health: dict[str, Any], max_start_minutes: float) -> Outcome:
    if health.get("Status") == "starting":
        # A container that crashes and restarts before its first health check is "starting" for ever.
        stuck = Outcome("down", f"{name} is still starting after {max_start_minutes:g} min, expected healthy")
        return Outcome("unknown", f"{name} is starting", hold=StateHold(max_start_minutes * 60, stuck))
    if health.get("Status") == "unhealthy":
        said = masked_excerpt((health.get("Log") or [{}])[-1].get("Output", ""))
        return Outcome("down", f"{name} is unhealthy, expected healthy" + (f": {said}" if said else ""))
    return Outcome("up", f"{name} is {'healthy' if health.get('Status') == 'healthy' else 'running'}")


def _find_docker_host(subject: ProbeSubject) -> SshTarget | None:
    # A check on the machine itself, or on a service there, may name one of its containers.
    if "container" in subject.attributes or subject.target is None:
        return subject.host_target
    hops = subject.target.hops
    return replace(subject.target, hops=hops[:-1]) if hops and hops[-1].kind == "docker" else subject.target


KIND = Kind(
    "container-health",
    ContainerHealthParams,
    label="Container",
    run=_probe_container,
    needs_ssh="host",
    find_host=_find_docker_host,
    tests_availability=True,
    search_words="container health",
)
