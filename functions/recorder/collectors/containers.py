"""Docker's containers: their state, image, restarts and how they last ended."""

import json
import posixpath
from typing import Any

from functions.recorder.collectors.base import Collector, Event, number
from functions.recorder.models.facts import Container
from functions.recorder.shell import Reply

# The summary leaves out the log of the health check, which differs at every look.
_SCRIPT = r"""
if has docker; then
  if ids=$(within 5 docker ps -aq --no-trunc) && containers=$([ -z "$ids" ] || within 10 docker inspect $ids); then
    if differs container "$(print "$containers" |
        grep -Eo '"(Id|Name|Image|Status|Pid|RestartCount|StartedAt|FinishedAt)": *[^,]*' | sort)"; then
      section container; print "$containers"
    fi
  else
    gap 'Docker did not list its containers. It is not running, or the login may not use it.'
    unset containers
  fi
fi
"""
_COMPOSE = "com.docker.compose."


def parse(reply: Reply) -> list[Container]:
    return [_parse_container(row, reply) for row in _rows(reply)]


def _environments(reply: Reply) -> list[str]:
    """Return the containers' variables. They are not recorded, but a log line may repeat a secret of theirs."""
    return [variable for row in _rows(reply) for variable in row["Config"].get("Env") or ()]


def _rows(reply: Reply) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(reply.text("container") or "[]")
    return rows


def _parse_container(row: dict[str, Any], reply: Reply) -> Container:
    state, config = row["State"], row["Config"]
    published = (row.get("HostConfig") or {}).get("PortBindings") or {}
    ports = (number(binding.get("HostPort")) for bindings in published.values() for binding in bindings or ())
    labels = config.get("Labels") or {}
    folder = labels.get(f"{_COMPOSE}project.working_dir")
    env_files = labels.get(f"{_COMPOSE}project.environment_file", "").split(",")
    return Container(
        name=row["Name"].lstrip("/"),
        id=row["Id"],
        image=config["Image"],
        image_id=as_digest(row["Image"]),
        state=state["Status"],
        health=(state.get("Health") or {}).get("Status") or None,
        exit_code=None if state["Status"] in ("running", "paused", "created") else state["ExitCode"],
        oom_killed=state.get("OOMKilled", False),
        error=state.get("Error", ""),
        restarts=row.get("RestartCount", 0),
        pid=state.get("Pid") or None,
        started_at=reply.parse_time(state["StartedAt"]),
        ended_at=reply.parse_time(state["FinishedAt"]),
        ports=sorted(set(filter(None, ports))),
        mounts=sorted(mount["Source"] for mount in row.get("Mounts") or () if mount.get("Type") == "bind"),
        compose_files=_compose_paths(labels.get(f"{_COMPOSE}project.config_files", ""), folder),
        compose_project=labels.get(f"{_COMPOSE}project"),
        compose_service=labels.get(f"{_COMPOSE}service"),
        compose_folder=folder,
        compose_env_files=[posixpath.join(folder or "", path) for path in env_files if path],
    )


def as_digest(image_id: str) -> str:
    """Podman leaves the algorithm out of an image's id."""
    return image_id if ":" in image_id else f"sha256:{image_id}"


def _compose_paths(label: str, folder: str | None) -> list[str]:
    """Compose 1 and podman-compose give the paths as they were typed. The first file is in the project's folder."""
    paths = list(filter(None, label.split(",")))
    if not (paths and folder) or posixpath.isabs(paths[0]):
        return paths
    typed_folder = posixpath.dirname(paths[0]) or "."
    return [
        it if posixpath.isabs(it) else posixpath.normpath(f"{folder}/{posixpath.relpath(it, typed_folder)}")
        for it in paths
    ]


def describe(before: Container | None, after: Container | None) -> Event | None:
    if not after:
        return Event(f"The container {before.name} was removed") if before else None
    subject = f"The container {after.name}"
    if not before:
        return Event(f"{subject} was created from {after.image}", after.started_at)
    if before.image != after.image:
        return Event(f"{subject} went from the image {before.image} to {after.image}", after.started_at)
    if before.image_id != after.image_id:
        return Event(f"{subject} runs another build of the image {after.image}", after.started_at)
    if before.id != after.id:
        return Event(f"{subject} was created anew", after.started_at)
    if after.state in ("exited", "dead", "restarting"):
        if (before.state, before.restarts) == (after.state, after.restarts):
            return None
        ending = "ran out of memory" if after.oom_killed else f"exited with status {after.exit_code}"
        again = ", and is being restarted" if after.state == "restarting" else ""
        return Event(f"{subject} {ending}{again}", after.ended_at)
    if before.state != after.state:
        return Event(f"{subject} is now {after.state}", after.started_at)
    if before.pid != after.pid:
        return Event(f"{subject} was restarted", after.started_at)
    if before.health != after.health and "unhealthy" in (before.health, after.health):
        return Event(f"{subject} is now {after.health}")
    return None


COLLECTOR = Collector(
    Container,
    _SCRIPT,
    parse,
    describe,
    diff_fields=("image", "image_id", "state", "health", "exit_code", "restarts", "ports", "mounts"),
    masked_fields=("error",),
    unrecorded_texts=_environments,
)
