"""Decides a provision's next move from how a step's command or its check ended."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from functions.execution.models.executions import Execution
from functions.execution.plans import proxmox
from functions.execution.plans.models import Provision, Step
from shared.domain.targets import GUEST_ID

_MAX_RUNS = 5
_MAX_CHECKS = 130
"""About two hours of waiting for Proxmox."""
_MAX_UNCLEAR_CHECKS = 6
_MAX_HA_REQUEST_CHECKS = 6
"""Nearly two minutes for the HA manager to take up a request. It looks for them every ten seconds."""
_HA_MOVING_STATES = ("migrate", "relocate")
# A disk that an earlier guest left behind "already exists" too, though the id is free.
_ID_TAKEN = re.compile(r"(CT|VM) \d+ already exists|config file already exists")
# A refused migration names its obstacles, and then ends with "check log" and "migration aborted".
_OBSTACLE = re.compile(r"can't migrate local .*")
_SNAPSHOT_HINT = "Remove the guest's snapshots in Proxmox, Void's own too, and resume."

_StepState = Literal["done", "undone", "busy", "requested", "taken", "elsewhere"]


@dataclass(frozen=True)
class NextMove:
    to: Literal["done", "skip", "check", "wait", "run", "new_id", "fail"]
    error: str | None = None
    note: str | None = None
    vmid: int | None = None


def seconds_until_check(step: Step) -> int:
    return min(5 * (step.looks + 1), 60)


def move_after_command(plan: Provision, step: Step, ended: Execution, output: str) -> NextMove:
    if ended.status == "succeeded":
        return _move_after_success(plan, step, output)
    error = ended.error or f"It exited with {ended.exit_code}: {_describe_output(output)}"
    if ended.status == "interrupted" and step.kind in ("next_id", "survey") and step.runs < _MAX_RUNS:
        return NextMove("run")
    if step.kind == "create" and ended.exit_code and _ID_TAKEN.search(output):
        return _move_after_id_conflict(plan, step)
    may_have_worked = ended.exit_code or ended.status in ("interrupted", "timed_out")
    return NextMove("check" if step.check and may_have_worked else "fail", error)


def move_after_check(plan: Provision, step: Step, ended: Execution, output: str) -> NextMove:
    if ended.status in ("denied", "cancelled"):
        return NextMove("fail", ended.error)
    finding = None if ended.exit_code is None else _parse_step_state(plan, step, output)
    if finding in (None, "busy"):
        if step.looks < (_MAX_CHECKS if finding else _MAX_UNCLEAR_CHECKS):
            return NextMove("wait")
        cause = "Proxmox is still busy with it." if finding else ended.error or _describe_output(output)
        return NextMove("fail", f"Void cannot tell whether it worked. {cause}")
    if finding == "requested":
        if step.looks < _MAX_HA_REQUEST_CHECKS:
            return NextMove("wait")
        return NextMove(
            "fail",
            f"Proxmox's HA manager has left it on {plan.spec['from_node']}. "
            "See the cluster's task log, and the guest's HA group or rules.",
        )
    if finding == "done":
        return NextMove("done", note=step.error and f"“{step.title}” took effect, despite this: {step.error}")
    if finding == "elsewhere":
        return NextMove(
            "skip", note=f"Guest {step.vmid} is on neither node, so the inventory is out of date."
        )
    if not step.resumed:
        return NextMove("fail", step.error or f"It did not take effect: {_describe_output(output)}")
    return _move_after_id_conflict(plan, step) if finding == "taken" else NextMove("run")


def _move_after_success(plan: Provision, step: Step, output: str) -> NextMove:
    if step.kind == "next_id":
        if found := re.search(rf'^"?({GUEST_ID})"?\s*$', output, re.MULTILINE):
            return NextMove("done", vmid=int(found[1]))
        return NextMove("fail", f"That is not a guest id: {_describe_output(output)}")
    if step.kind == "survey":
        return _move_after_survey(plan, _parse_cluster_resources(output))
    # For a guest under high availability, `migrate` only files a request and exits with 0.
    is_request = step.kind == "move" and "Requesting HA migration" in output
    return NextMove("wait" if is_request or step.kind == "move_own" else "done")


def _move_after_survey(plan: Provision, rows: list[dict[str, Any]]) -> NextMove:
    online = {row.get("node") for row in rows if row.get("type") == "node" and row.get("status") == "online"}
    for node in (plan.spec["from_node"], plan.spec["to_node"]):
        if node not in online:
            hint = "If Proxmox calls it something else, set the host's attribute `node`, and ask again."
            return NextMove("fail", f"The cluster has no node “{node}” online. {hint}")
    planned = {step.vmid for step in plan.steps}
    here = [row["vmid"] for row in rows if row.get("node") == plan.spec["from_node"] and "vmid" in row]
    left = ", ".join(str(vmid) for vmid in here if vmid not in planned)
    return NextMove(
        "done", note=f"These guests are not in the inventory, and stay: {left}." if left else None
    )


def _move_after_id_conflict(plan: Provision, step: Step) -> NextMove:
    if plan.steps[0].kind == "next_id" and step.runs < _MAX_RUNS:
        return NextMove("new_id")
    return NextMove("fail", f"Another guest has the id {plan.vmid}.")


def _parse_step_state(plan: Provision, step: Step, output: str) -> _StepState | None:
    """Read a step's state from its check's output. Return None if the output does not show it."""
    if step.kind == "create":
        return _parse_creation_state(plan, output)
    if step.kind == "start":
        return "done" if "status: running" in output else "undone" if "status: stopped" in output else None
    return _parse_migration_state(plan, step, output)


def _parse_creation_state(plan: Provision, config: str) -> _StepState | None:
    if re.search(r"^lock: (create|clone)", config, re.MULTILINE):
        return "busy"
    if proxmox.guest_marker(plan.id) in config:
        return "done"
    if re.search(r"^(memory|hostname|name|rootfs|cores): ", config, re.MULTILINE):
        return "taken"
    return "undone" if "does not exist" in config else None


def _parse_migration_state(plan: Provision, step: Step, output: str) -> _StepState | None:
    if not (rows := _parse_cluster_resources(output)):
        return None
    guest = next((row for row in rows if row.get("vmid") == step.vmid), {})
    if proxmox.BUSY in output or guest.get("lock") == "migrate" or guest.get("hastate") in _HA_MOVING_STATES:
        return "busy"
    if (
        "hastate" in guest
        and guest.get("node") == plan.spec["from_node"]
        and not (step.error or step.resumed)
    ):
        return "requested"
    places: dict[Any, _StepState] = {plan.spec["to_node"]: "done", plan.spec["from_node"]: "undone"}
    return places.get(guest.get("node"), "elsewhere")


def _parse_cluster_resources(output: str) -> list[dict[str, Any]]:
    """Parse the JSON list in the output. Warnings may surround it, since the output holds both streams."""
    start = re.search(r"^\[\s*\{", output, re.MULTILINE)
    try:
        rows = json.JSONDecoder().raw_decode(output, start.start())[0] if start else []
    except ValueError:
        return []
    return [row for row in rows if isinstance(row, dict)]


def _describe_output(output: str) -> str:
    if obstacles := "; ".join(_OBSTACLE.findall(output))[:500]:
        return f"{obstacles}. {_SNAPSHOT_HINT}" if "snapshot exists" in obstacles else obstacles
    lines = [line for line in output.strip().splitlines() if not line.startswith("[{")]
    return " ".join(lines[-2:])[-500:] or "it printed nothing."
