"""Builds the commands that create and migrate Proxmox guests."""

import shlex
from uuid import UUID

from functions.execution.plans.models import NewGuest, Step
from functions.execution.reach import InventoryEntry

CLUSTER = "pvesh get /cluster/resources --output-format json"
BUSY = "void-still-moving"

_LONG_TIMEOUT_S = 7200
_Options = dict[str, object]


def guest_marker(provision_id: UUID) -> str:
    """Return the text for a new guest's description, which distinguishes it from another guest with the same id."""
    return f"void-{provision_id.hex}"


def creation_steps(guest: NewGuest, provision_id: UUID, sudo: str) -> list[Step]:
    vmid, program = str(guest.vmid or "$VMID"), sudo + ("pct" if guest.kind == "lxc" else "qm")
    create, *configure = (_create_lxc_commands if guest.kind == "lxc" else _create_vm_commands)(
        program, guest, vmid, guest_marker(provision_id)
    )
    next_id = Step(
        kind="next_id",
        title="Find a free id",
        command=f"{sudo}pvesh get /cluster/nextid --output-format json",
    )
    return [
        *([] if guest.vmid else [next_id]),
        Step(
            kind="create",
            title="Create it",
            command=create,
            check=f"{program} config {vmid}",
            timeout_s=_LONG_TIMEOUT_S,
        ),
        *(Step(kind="configure", title="Configure it", command=command) for command in configure),
        Step(
            kind="start",
            title="Start it",
            command=f"{program} start {vmid}",
            check=f"{program} status {vmid}",
        ),
    ]


def evacuation_steps(
    guests: list[InventoryEntry], own: list[InventoryEntry], node: str, storage: str | None, sudo: str
) -> list[Step]:
    survey = Step(kind="survey", title="See that both nodes are there", command=sudo + CLUSTER)
    moves = [_migration_step(guest, node, storage, sudo) for guest in guests if guest not in own]
    last = [_as_background_step(_migration_step(guest, node, storage, sudo)) for guest in own]
    return [survey, *moves, *last]


def _create_lxc_commands(pct: str, guest: NewGuest, vmid: str, description: str) -> list[str]:
    network = {"name": "eth0", "bridge": guest.bridge or "vmbr0", "tag": guest.vlan, **_ip_options(guest)}
    options: _Options = {
        "hostname": guest.name,
        "description": description,
        "unprivileged": 1,
        "cores": guest.cores,
        "memory": guest.memory_mb,
        "rootfs": f"{guest.storage or 'local-lvm'}:{guest.disk_gb or 8}",
        "net0": _format_properties(network),
        # As in Proxmox's wizard, nesting is always on: current systemd needs it. Docker needs `keyctl` too.
        "features": "nesting=1,keyctl=1" if guest.nesting else "nesting=1",
        "onboot": int(guest.onboot),
    }
    create = f"{pct} create {vmid} {shlex.quote(str(guest.template))} {_format_flags(options)}"
    return [_command_with_ssh_keys(create, "--ssh-public-keys", guest.ssh_keys)]


def _create_vm_commands(qm: str, guest: NewGuest, vmid: str, description: str) -> list[str]:
    clone: _Options = {"name": guest.name, "description": description, "full": 1, "storage": guest.storage}
    network = _format_properties({"bridge": guest.bridge or "vmbr0", "tag": guest.vlan})
    options: _Options = {
        "cores": guest.cores,
        "memory": guest.memory_mb,
        "net0": f"virtio,{network}" if guest.bridge or guest.vlan else None,
        "ipconfig0": _format_properties(_ip_options(guest)),
        "ciuser": guest.user,
        "onboot": int(guest.onboot),
    }
    return [
        f"{qm} clone {int(guest.template)} {vmid} {_format_flags(clone)}",
        _command_with_ssh_keys(f"{qm} set {vmid} {_format_flags(options)}", "--sshkeys", guest.ssh_keys),
        *([_resize_command(qm, vmid, guest.disk_gb)] if guest.disk_gb else []),
    ]


def _resize_command(qm: str, vmid: str, gigabytes: int) -> str:
    """`qm resize` exits with 0 even if its task fails, so the size is read back, in the unit that Proxmox writes."""
    size = f"{gigabytes}G" if gigabytes % 1024 else f"{gigabytes // 1024}T"
    return f"{qm} resize {vmid} scsi0 {size} && {qm} config {vmid} | grep '^scsi0: .*size={size}'"


def _migration_step(guest: InventoryEntry, node: str, storage: str | None, sudo: str) -> Step:
    vmid = int(guest.vmid or 0)
    if "vm" in guest.lineage:
        title, program = f"Move {guest.slug}, live", "qm"
        flags = f"--online --with-local-disks {_format_flags({'targetstorage': storage})}"
    else:
        title, program = f"Move {guest.slug}, with a restart", "pct"
        flags = f"--restart {_format_flags({'target-storage': storage})}"
    command = f"{sudo}{program} migrate {vmid} {shlex.quote(node)} {flags}".strip()
    return Step(
        kind="move",
        title=title,
        command=command,
        check=sudo + CLUSTER,
        timeout_s=_LONG_TIMEOUT_S,
        guest_id=guest.id,
        vmid=vmid,
    )


def _as_background_step(move: Step) -> Step:
    """Make a migration outlive the connection, which ends if Void runs in that guest.

    The lock on its log shows that it is still running.
    """
    log = f'"$HOME/void-migrate-{move.vmid}.log"'
    later = shlex.quote(f"sleep 3; {move.command}")
    changes = {
        "kind": "move_own",
        "title": f"{move.title}, detached",
        "command": f"nohup setsid flock -n -o {log} sh -c {later} >{log} 2>&1 </dev/null &",
        # In this order, so that a move which ends in between is not taken for one that failed.
        "check": f"flock -n {log} true || echo {BUSY}; {move.check} && tail -n 12 {log}",
    }
    return move.model_copy(update=changes)


def _command_with_ssh_keys(command: str, flag: str, keys: list[str]) -> str:
    """Pass SSH keys to a command in a temporary file, since Proxmox reads keys only from a file on the node."""
    if not keys:
        return command
    write = f"""keys=$(mktemp) && trap 'rm -f "$keys"' EXIT && printf '%s\\n' {shlex.join(keys)} >"$keys\""""
    return f'{write} && {command} {flag} "$keys"'


def _ip_options(guest: NewGuest) -> _Options:
    return {"ip": guest.ip or "dhcp", "gw": guest.gateway}


def _format_properties(values: _Options) -> str:
    return ",".join(f"{name}={value}" for name, value in values.items() if value is not None)


def _format_flags(options: _Options) -> str:
    return " ".join(
        f"--{name} {shlex.quote(str(value))}" for name, value in options.items() if value is not None
    )
