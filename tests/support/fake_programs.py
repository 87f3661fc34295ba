"""Stand-ins for pct, qm, pvesh, docker and zpool, on the PATH of a test's SSH server.

    fakes = FakePrograms(sshd)
    fakes.reply("pvesh get /cluster/resources*", [{"vmid": 101, "status": "running"}])
    fakes.reply("docker ps*", "…", guest="pct:101")
    fakes.reply("pct exec 102 *", stderr="container '102' not running!", exit_code=255)
    assert fakes.calls("pct") == [["pct", "start", "101"]]

Unless a reply matches, `pct exec`, `qm guest exec` and `docker exec` really run their command, with the way in
as FAKE_GUEST in its environment: `pct:101`, or `pct:101/docker:caddy`. `qm resize` and `qm config` know a VM whose
`scsi0` has 10 GB. Any other call fails. After `require_sudo`, Proxmox's programs turn away every call without it.

This file is also the program that they all run, so it imports only the standard library.
"""

import json
import os
import subprocess
import sys
from fnmatch import fnmatchcase

PROGRAMS = ("pct", "qm", "pvesh", "docker", "zpool")
_TEMPLATE_DISK = "10G"


class FakePrograms:
    def __init__(self, sshd, *more_programs):
        self._sshd = sshd
        self._replies = sshd.bin / ".replies"
        self._calls = sshd.bin / ".calls"
        self._replies.touch()
        self._calls.touch()
        for name in (*PROGRAMS, *more_programs):
            sshd.program(name, f'exec "{sys.executable}" -IS "{__file__}" "{sshd.bin}" {name} "$@"')

    def reply(self, pattern, stdout="", *, stderr="", exit_code=0, guest="*", run=None):
        """Answer the calls whose words, joined by spaces, match the glob. The latest reply that matches wins.

        `stdout` is sent as JSON unless it is text. `guest` is a glob for FAKE_GUEST, which is empty on the host.
        `run` is a shell line to run first, with the call's arguments as `$@`.
        """
        text = stdout if isinstance(stdout, str) else json.dumps(stdout)
        _append(self._replies, [pattern, guest, text, stderr, exit_code, run])

    def require_sudo(self):
        """Let the server's account, which is not root, reach Proxmox's programs through sudo and no other way."""
        (self._sshd.bin / ".not_root").touch()
        self._sshd.program("sudo", 'shift; [ "$1" = -l ] || FAKE_ROOT=yes exec "$@"')

    def calls(self, program=None, *, guest="*"):
        """The words of each call so far."""
        return [
            words
            for where, words in _read(self._calls)
            if program in (None, words[0]) and fnmatchcase(where, guest)
        ]


def _append(path, entry):
    with open(path, "a") as file:  # noqa: PTH123
        file.write(json.dumps(entry) + "\n")


def _read(path):
    with open(path) as file:  # noqa: PTH123
        return [json.loads(line) for line in file]


def _main(folder, *words):
    here = os.environ.get("FAKE_GUEST", "")
    _append(f"{folder}/.calls", [here, words])
    is_root = "FAKE_ROOT" in os.environ or not os.path.exists(f"{folder}/.not_root")  # noqa: PTH110
    if words[0] in ("pct", "qm", "pvesh") and not is_root:
        return (
            "ipcc_send_rec[1] failed: Unknown error -1\nUnable to load access control list: Unknown error -1"
        )
    for pattern, guest, stdout, stderr, exit_code, run in reversed(_read(f"{folder}/.replies")):
        if fnmatchcase(" ".join(words), pattern) and fnmatchcase(here, guest):
            if run:
                subprocess.run(["sh", "-c", run, *words])
            sys.stdout.write(stdout)
            sys.stderr.write(stderr)
            return exit_code
    match words:
        case (
            ("pct" as kind, "exec", guest, "--", *command)
            | ("docker" as kind, "exec", "-i", guest, *command)
            | ("docker" as kind, "exec", guest, *command)
        ):
            stdin = None if kind == "pct" or words[2] == "-i" else subprocess.DEVNULL
            if kind == "pct":
                command = _with_lxc_path(folder, command)
            code = _in_guest(f"{here}/{kind}:{guest}", command, stdin=stdin).returncode
            return code if code >= 0 else 128 - code
        case ("qm", "guest", "exec", guest, *rest):
            options, command = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
            given = sys.stdin.buffer.read() if "--pass-stdin" in options else b""
            if len(given) > 2**20:
                return "'input-data' (STDIN) is limited to 1 MiB, aborting"
            done = _in_guest(f"{here}/qm:{guest}", command, input=given, capture_output=True)
            sys.stdout.buffer.write(json.dumps(_guest_reply(done), indent=3, ensure_ascii=False).encode())
            return 0
        case ("qm", "resize", _, _, size):
            # The real qm does not take its exit code from this task (qemu-server, qm.pm).
            if _gigabytes(size) < _gigabytes(_TEMPLATE_DISK):
                print("shrinking disks is not supported", file=sys.stderr)
            return 0
        case ("qm", "config", guest):
            sizes = [call[-1] for _, call in _read(f"{folder}/.calls") if call[:3] == ["qm", "resize", guest]]
            print(f"scsi0: local-lvm:vm-{guest}-disk-0,size={max([_TEMPLATE_DISK, *sizes], key=_gigabytes)}")
            return 0
    return f"The stand-in has no reply for: {' '.join(words)}"


def _gigabytes(size):
    return int(size[:-1]) * {"G": 1, "T": 1024}[size[-1]]


def _with_lxc_path(folder, command):
    # The real pct passes on this PATH (pve-common, CLIHandler.pm). The guest's /usr/local is `local` in the folder.
    words = ["env", "PATH=/sbin:/bin:/usr/sbin:/usr/bin", *command]
    return [
        f"PATH={folder}:{word[5:].replace('/usr/local', f'{folder}/local')}"
        if word.startswith("PATH=/")
        else word
        for word in words
    ]


def _in_guest(way_in, command, **options):
    # In its own session, since a real guest's processes do not end with the SSH session either.
    environment = {**os.environ, "FAKE_GUEST": way_in.lstrip("/")}
    return subprocess.run(command, env=environment, start_new_session=True, **options)


def _guest_reply(done):
    ending = {"exitcode": done.returncode} if done.returncode >= 0 else {"signal": -done.returncode}
    streams = {"out-data": done.stdout, "err-data": done.stderr}
    # The real qm takes each byte for a character, and encodes it again (qemu-server, Agent.pm and qm.pm).
    return {"exited": 1, **ending, **{k: v.decode("latin-1") for k, v in streams.items() if v}}


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
