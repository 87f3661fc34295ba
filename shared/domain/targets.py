"""Where a command runs: an SSH login, and the guests to step into from there."""

import hashlib
import json
import re
import shlex
from dataclasses import astuple, dataclass, replace
from typing import Literal

from shared.errors import Invalid

HopKind = Literal["pct", "qm", "docker"]

GUEST_ID = r"[1-9][0-9]{2,8}"
CONTAINER_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
INSPECTION_MARK = "void-look"
"""Stands in every script that reads a machine's configuration, logs or services, so that a server can tell them."""

_ESCAPED_BYTES = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_NOUNS = {"pct": "LXC", "qm": "VM", "docker": "container"}

# Commands are judged as bash, and other shells read some of them differently: to dash, `[[ a > b ]]`
# writes a file. The last word keeps this shell alive, as the parent by which a stop finds the rest.
_LAUNCH = 'shell=$(command -v bash) || shell=sh; "$shell" -c "$1"; exit $?'

# `pct exec` passes on its own PATH, which lacks /usr/local.
_LXC_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# Without a rule in sudoers the program runs as it is, and gives its own error.
_THROUGH_SUDO = 'sudo -n -l "$@" >/dev/null 2>&1 </dev/null && exec sudo -n "$@"; exec "$@"'

# Finds the marked processes, then their children and the groups and sessions that they lead.
# It exits 0 only once all of them are gone. The second scan finds children whose ids have wrapped round.
_STOP = r"""
mark=VOID_RUN=$1 found=" "
[ -r /proc/self/environ ] && command -v grep >/dev/null || exit 3
scan() {
  alive=
  for file in $(grep -ls "$mark" /proc/[0-9]*/environ); do
    file=${file#/proc/}
    case $found in *" ${file%/*} "*) ;; *) found="$found${file%/*} " ;; esac
  done
  for file in /proc/[0-9]*/stat; do
    read -r line 2>/dev/null <"$file" || continue
    pid=${line%% *}
    set -- ${line##*) }
    case $found in
      *" $pid "*) ;;
      *" $2 "*|*" $3 "*|*" $4 "*) found="$found$pid " ;;
      *) continue ;;
    esac
    [ "$1" = Z ] || alive="$alive $pid"
  done
}
for signal in TERM 0 0 0 0 0 0 KILL KILL KILL KILL; do
  scan
  [ $signal != TERM ] || scan
  [ -n "$alive" ] || exit 0
  kill -$signal $alive 2>/dev/null
  sleep 0.2 2>/dev/null || sleep 1
done
exit 1
"""


@dataclass(frozen=True)
class Hop:
    kind: HopKind
    id: str
    """A guest's vmid, or a container's name."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", str(self.id))
        if self.kind == "docker" and not re.fullmatch(CONTAINER_NAME, self.id):
            raise Invalid(f"{self.id!r} is not a container name.")
        if self.kind != "docker" and not re.fullmatch(GUEST_ID, self.id):
            raise Invalid(f"{self.id!r} is not a guest id: those run from 100 to 999999999.")

    def wrap_arguments(self, words: list[str], *, with_input: bool = False) -> list[str]:
        """Return the arguments that run `words` inside this guest. None of these programs involves a shell."""
        if self.kind == "pct":
            return ["pct", "exec", self.id, "--", "env", _LXC_PATH, *words]
        if self.kind == "qm":
            passing = ["--pass-stdin", "1"] if with_input else []
            return ["qm", "guest", "exec", self.id, *passing, "--timeout", "0", "--", *words]
        return ["docker", "exec", *(["-i"] if with_input else []), self.id, *words]


@dataclass(frozen=True)
class SshTarget:
    host: str
    port: int
    user: str
    key: str
    """A pointer to the private key."""
    host_key: str
    """The pinned public key line."""
    hops: tuple[Hop, ...] = ()
    """Outermost first."""

    def inside(self, hop: Hop) -> "SshTarget":
        return replace(self, hops=(*self.hops, hop))

    def login(self) -> "SshTarget":
        """Return the target without its hops: the machine that SSH connects to."""
        return replace(self, hops=())

    def digest(self) -> str:
        """Return a hash that changes whenever a command would run somewhere else, or as someone else."""
        return hashlib.sha256(json.dumps(astuple(self)).encode()).hexdigest()

    def describe(self) -> str:
        """Describe the target, such as `container caddy in LXC 101 on root@pve1`."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        login = f"{self.user}@{host}" + ("" if self.port == 22 else f":{self.port}")
        guests = " in ".join(f"{_NOUNS[hop.kind]} {hop.id}" for hop in reversed(self.hops))
        return f"{guests} on {login}" if guests else login

    @property
    def sudo_prefix(self) -> str:
        """What a command that the owner is shown starts with, if it needs root."""
        return "" if self.user == "root" or self.hops else "sudo -n "

    def root_arguments(self, words: list[str]) -> list[str]:
        """Return the arguments that run a Proxmox program as root, through `sudo` if the login needs and has it."""
        return ["sh", "-c", _THROUGH_SUDO, "sh", *words] if self.sudo_prefix else words

    def command_line(self, command: str, mark: str = "", *, with_input: bool = False) -> str:
        """Return the line for the login shell that runs all of `command`, even its pipes, in the last guest."""
        words = ["env", f"VOID_RUN={mark}", "sh", "-c", _LAUNCH, "sh", command]
        return self._line_through_hops(words, with_input=with_input)

    def stop_line(self, mark: str) -> str:
        """Return the line that ends what `command_line` started with this mark, and exits 0 if it is all gone."""
        return self._line_through_hops(["sh", "-c", _STOP, "sh", mark])

    @property
    def guest_agents(self) -> int:
        """How many hops answer in JSON, once the command has ended, in place of streaming."""
        return sum(hop.kind == "qm" for hop in self.hops)

    def _line_through_hops(self, words: list[str], *, with_input: bool = False) -> str:
        for hop in reversed(self.hops):
            words = hop.wrap_arguments(words, with_input=with_input)
        if self.hops and self.hops[0].kind != "docker":
            words = self.login().root_arguments(words)
        # Backslashes go outside the quotes, where fish, as a login shell, reads them like any other.
        return "exec " + shlex.join(words).replace("\\", r"'\\'")


@dataclass(frozen=True)
class GuestReply:
    exit_code: int | None
    """None if the command was not seen to end."""
    stdout: str
    stderr: str
    truncated: bool = False


def parse_guest_reply(text: str) -> GuestReply | None:
    """Parse what `qm guest exec` printed. Return None if it is not its JSON."""
    try:
        reply = json.loads(text[text.index("{") :])
        code = 128 + int(reply["signal"]) if reply.get("signal") else reply.get("exitcode")
        return GuestReply(
            exit_code=int(code) if reply.get("exited") and code is not None else None,
            stdout=_decode_guest_text(str(reply.get("out-data", ""))),
            stderr=_decode_guest_text(str(reply.get("err-data", ""))),
            truncated=bool(reply.get("out-truncated") or reply.get("err-truncated")),
        )
    except (ValueError, TypeError):
        return None


def _decode_guest_text(text: str) -> str:
    """Undo the second encoding of `qm`, which prints each of the guest's bytes as a Latin-1 character.

    Older releases print the bytes as they are, so what does not decode is left alone.
    """
    try:
        decoded = text.encode("latin-1").decode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text
    return decoded.translate(_ESCAPED_BYTES)
