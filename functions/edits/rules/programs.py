"""The usual commands that validate and reload the files of well-known programs."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from functions.edits.models import EditedFile


@dataclass(frozen=True)
class Program:
    files: str
    """A pattern for its files. Below, its groups are `{0}`, `{1}` and so on, and the file is `{path}` in `{folder}`."""
    needs: str = ""
    """A program that the host must have."""
    validate: str = ""
    units: str = ""
    """The names that its systemd unit may have."""
    verb: str = "reload-or-restart"
    reload: str = ""
    """For a host without that unit."""
    needs_root: bool = True


_NAME = r"\w[\w.-]*"
_PROGRAMS = (
    Program("/etc/nginx/.*", "nginx", "nginx -t", "nginx", reload="nginx -s reload"),
    Program("/etc/(?:apache2|httpd)/.*", "apachectl", "apachectl configtest", "apache2 httpd"),
    # `caddy validate` would create the log files as root, and the service could then not open them.
    Program(
        ".*/Caddyfile",
        "caddy",
        "caddy adapt --config {path} > /dev/null",
        "caddy",
        reload="caddy reload --config {path}",
    ),
    Program(r"/etc/haproxy/haproxy\.cfg", "haproxy", "haproxy -c -f {path}", "haproxy"),
    Program("/etc/ssh/sshd_config.*", "sshd", "sshd -t", "ssh sshd"),
    Program(r"/etc/sudoers(?:\.d/.*)?", "visudo", "visudo -c"),
    Program(r"/etc/nftables\.conf", "nft", "nft -c -f {path}", "nftables"),
    Program(
        r"/etc/iptables/rules\.v4",
        "iptables-restore",
        "iptables-restore --test {path}",
        "netfilter-persistent",
    ),
    Program("/etc/ufw/.*", "ufw", reload="ufw reload"),
    Program(r"/etc/network/interfaces(?:\.d/.*)?", "ifreload", "ifreload -a -s", reload="ifreload -a"),
    Program("/etc/netplan/.*", "netplan", "netplan generate", reload="netplan apply"),
    Program("/etc/systemd/network/.*", "networkctl", reload="networkctl reload"),
    Program(r"/etc/dnsmasq\.(?:conf|d/.*)", "dnsmasq", "dnsmasq --test", "dnsmasq", "restart"),
    Program("/etc/unbound/.*", "unbound-checkconf", "unbound-checkconf", "unbound"),
    Program("/etc/bind/.*", "named-checkconf", "named-checkconf -z", "named"),
    Program("/etc/samba/.*", "testparm", "testparm -s > /dev/null", "smbd smb"),
    Program(r"/etc/exports(?:\.d/.*)?", "exportfs", reload="exportfs -ra"),
    Program(r"/etc/postfix/.*\.cf", "postfix", "postfix check", reload="postfix reload"),
    Program("/etc/dovecot/.*", "doveconf", "doveconf -n > /dev/null", "dovecot"),
    Program("/etc/fail2ban/.*", "fail2ban-client", "fail2ban-client -t", "fail2ban"),
    Program(r"/etc/prometheus/prometheus\.yml", "promtool", "promtool check config {path}", "prometheus"),
    Program(rf"/etc/postgresql/(\d+)/({_NAME})/pg_\w+\.conf", units="postgresql@{0}-{1}"),
    # A reload would leave settings such as the port for the next start, where a mistake is no longer watched.
    Program(rf"/etc/postgresql/(\d+)/({_NAME})/.*", units="postgresql@{0}-{1}", verb="restart"),
    Program("/etc/mysql/.*", units="mariadb mysql", verb="restart"),
    Program("/etc/redis/.*", units="redis-server redis", verb="restart"),
    Program("/etc/mosquitto/.*", units="mosquitto", verb="restart"),
    Program(r"/etc/docker/daemon\.json", "dockerd", "dockerd --validate --config-file {path}", "docker"),
    # With `-f`, Compose would leave out the override file, and create the containers without its settings.
    Program(
        r".*/(?:docker-)?compose(?:\.override)?\.ya?ml",
        "docker",
        "docker compose --project-directory {folder} config -q",
        reload="docker compose --project-directory {folder} up -d",
        needs_root=False,
    ),
)
_UNIT_NAME = r"\w[\w.:@-]*"
_UNIT_FILE = re.compile(
    rf"/(?:etc|lib|usr/lib)/systemd/system/({_UNIT_NAME}?\.(?:service|timer|socket))(\.d/.*)?"
)
_SETTINGS_FILE = re.compile(r"/etc/.*|.*\.(?:env|conf|cfg|ini|toml|ya?ml|json)")
_RESTARTED_UNITS = re.compile(
    rf"systemctl (?:try-)?(?:reload-or-restart|reload|restart)((?: +{_UNIT_NAME})+)"
)
_DAEMON_RELOAD = "systemctl daemon-reload"


@dataclass(frozen=True)
class HostFacts:
    is_root: bool = True
    programs: frozenset[str] = frozenset()
    unit_states: Mapping[str, str] = field(default_factory=dict)
    """`active`, `failed`, `enabled` (but stopped) or `off`. A unit that the host does not have is left out."""


def programs_and_units(
    paths: Sequence[str], users: Mapping[str, Sequence[str]]
) -> tuple[list[str], list[str]]:
    """Return what to ask the host about. `users` has the units that are known to use each file."""
    matches = [match for path in paths if (match := _find_program(path))]
    units = [unit for program, groups in matches for unit in program.units.format(*groups).split()]
    units += [found[1] for path in paths if (found := _UNIT_FILE.fullmatch(path))]
    units += [unit for names in users.values() for unit in names]
    return ["systemctl", *(it.needs for it, _ in matches if it.needs)], list(dict.fromkeys(units))


def propose_commands(
    files: Sequence[EditedFile],
    host: HostFacts,
    users: Mapping[str, Sequence[str]],
    compose_calls: Mapping[str, Sequence[str]],
) -> dict[str, str | None]:
    """`compose_calls` has the call of Compose for each project that is known to be made from a file."""
    validations: list[str] = []
    reloads: list[str] = []
    for file in files:
        if (calls := compose_calls.get(file.path)) and file.action != "delete":
            validations += [f"{call} config -q" for call in calls]
            reloads += [f"{call} up -d" for call in calls]
            continue
        match = _find_program(file.path)
        validate, reload = _commands_for_program(file, *match, host) if match else ("", "")
        validations += [validate]
        reloads += [reload]
        # A well-known program may also run under a unit of the owner's own.
        if host.is_root and not reload and (not match or match[0].units):
            reloads += _commands_for_units(file, host, users.get(file.path, []))
    reloads.sort(key=lambda command: command != _DAEMON_RELOAD)
    return {"validate_command": _joined(validations), "reload_command": _joined(reloads)}


def is_settings_file(path: str) -> bool:
    return bool(_SETTINGS_FILE.fullmatch(path))


def restarted_units(command: str | None) -> list[str]:
    """Return the systemd units that a command reloads or restarts."""
    return list(dict.fromkeys(" ".join(_RESTARTED_UNITS.findall(command or "")).split()))


def restart_command(units: Sequence[str]) -> str:
    """Return the command that also starts a unit which has crashed too often for systemd to try again."""
    names = " ".join(units)
    return f"systemctl reset-failed {names} && systemctl restart {names}"


def _find_program(path: str) -> tuple[Program, tuple[str, ...]] | None:
    return next(((it, found.groups()) for it in _PROGRAMS if (found := re.fullmatch(it.files, path))), None)


def _commands_for_program(
    file: EditedFile, program: Program, groups: tuple[str, ...], host: HostFacts
) -> tuple[str, str]:
    if (program.needs and program.needs not in host.programs) or (program.needs_root and not host.is_root):
        return "", ""

    def fill(template: str) -> str:
        is_gone = file.action == "delete" and ("{path}" in template or "{folder}" in template)
        path, folder = shlex.quote(file.path), shlex.quote(posixpath.dirname(file.path))
        return "" if is_gone else template.format(*groups, path=path, folder=folder)

    unit = next((name for name in fill(program.units).split() if name in host.unit_states), None)
    return fill(program.validate), _unit_command(unit, program.verb, host) if unit else fill(program.reload)


def _commands_for_units(file: EditedFile, host: HostFacts, users: Sequence[str]) -> Iterator[str]:
    if unit_file := _UNIT_FILE.fullmatch(file.path):
        yield _DAEMON_RELOAD if "systemctl" in host.programs else ""
        users = [] if file.action == "delete" and not unit_file[2] else [unit_file[1]]
    for unit in filter(re.compile(_UNIT_NAME).fullmatch, users):
        yield _unit_command(unit.removesuffix(".service"), "restart", host, host.unit_states.get(unit))


def _unit_command(unit: str, verb: str, host: HostFacts, state: str | None = None) -> str:
    """Return the command that makes a unit read its files. One that is off on purpose stays off."""
    return {
        "active": f"systemctl {verb} {unit}",
        "failed": restart_command([unit]),
        "enabled": f"systemctl restart {unit}",
    }.get(state or host.unit_states.get(unit, "off"), "")


def _joined(commands: list[str]) -> str | None:
    return " && ".join(dict.fromkeys(filter(None, commands))) or None
