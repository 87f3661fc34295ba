"""Builds the fixes that causes offer. A fix never deletes anything."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from functions.diagnosis.models import CauseFix
from functions.diagnosis.ranking.hosts import Host
from functions.diagnosis.ranking.outage import Outage
from functions.diagnosis.ranking.services import Service

Command = Sequence[str]

_START_LIMIT = re.compile("repeated too quickly|Scheduled restart job")


def command_fix(label: str, outage: Outage, service: Service, *commands: Command) -> CauseFix | None:
    """Build the request that runs these commands in turn, and then starts the services that the fault took down."""
    if not (steps := [*commands, *_start_commands(outage, service)]):
        return None
    body = {"target": _target(service), "command": _shell_line(service.host, steps), "purpose": label}
    return CauseFix(label=label, path="/api/executions", body=body)


def edit_fix(
    label: str, outage: Outage, service: Service, change: dict[str, Any], *reload: Command
) -> CauseFix:
    """Build the request that edits a file. Void validates it with the program's usual command."""
    line = _shell_line(service.host, [*reload, *_start_commands(outage, service)])
    body = {"target": _target(service), **change, "reload": line, "purpose": label}
    return CauseFix(label=label, path="/api/file-edits", body=body)


def restart_commands(*services: Service) -> list[Command]:
    """Return the commands that make running services start afresh. One that is down is started by every fix."""
    running = [it for it in dict.fromkeys(services) if (it.unit or it.container) and not it.is_down]
    return [["docker" if it.container else "systemctl", "restart", it.name] for it in running]


def reread_commands(outage: Outage, service: Service, path: str) -> list[Command]:
    """Return the commands that make a service and its other instances read a file again."""
    container = service.container
    if container and container.compose_files and (container.is_made_from(path) or path.endswith("/.env")):
        return [[*container.compose_arguments, "up", "-d"]]
    is_unit_file = service.unit is not None and "/systemd/system" in path
    others = [it for it in service.instances(outage.services) if path in it.usage.files]
    return [*([["systemctl", "daemon-reload"]] if is_unit_file else []), *restart_commands(service, *others)]


def _target(service: Service) -> str:
    # A request for a plain service runs on its machine too, and Void then checks whether it helped.
    return str(service.host.id if service.resource.is_machine else service.resource.id)


def _start_commands(outage: Outage, service: Service) -> list[Command]:
    """Start the service if it is down, and then those beside and above it that went down with it."""
    above = [
        it
        for it in outage.services_on(service.host)
        if it is not service and it.depth <= service.depth and it.went_down_lately
        # One that Void found by itself may have been stopped on purpose.
        if it.is_declared or it.has_failed or (it.unit and service.name in it.unit.requires)
    ]
    ordered = [service, *sorted(above, key=lambda it: -it.depth)]
    return [command for it in ordered if it.is_down and not it.name.startswith("-") for command in _start(it)]


def _start(service: Service) -> list[Command]:
    if service.container:
        return [] if service.container.state == "removed" else [["docker", "start", service.name]]
    start = ["systemctl", "restart" if service.has_failed else "start", service.name]
    # One that is restarted again and again will have hit its start limit by the time that the fix runs.
    is_limited = any(_START_LIMIT.search(line.text) for line in service.events)
    return [["systemctl", "reset-failed", service.name], start] if is_limited else [start]


def _shell_line(host: Host, commands: Sequence[Command]) -> str:
    """Join commands, with each word quoted for the shell."""
    prefix = [] if host.machine.is_root else ["sudo", "-n"]
    return " && ".join(shlex.join([*prefix, *words]) for words in commands)
