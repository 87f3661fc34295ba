"""Boot a Debian host with real systemd, and act on it as a person at its console would."""

import re
import shlex
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import asyncssh
import psutil

from shared.domain.targets import SshTarget
from tests.support.lab import services
from tests.support.lab.image import ensure_image, ensure_layer
from tests.support.runtime import eventually

USER = "alice"
"""The login that is not root. It is in no special group, and has no right to use sudo."""

_CONSOLE_ENV = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
}


@contextmanager
def boot(name="lab", *, shared_folders=(), login_sessions=False, packages=(), nspawn_options=()):
    """Boot a fresh host, on which only systemd, the journal, cron and sshd run. Nothing of it outlives the block.

    It can read `shared_folders` of this machine, at the same paths. With `login_sessions`, each login starts a
    session and the user's own systemd, as on most real hosts, which makes logins slower. `packages` are installed
    besides those of the image.
    """
    image = f"{ensure_layer(packages)}:{ensure_image()}" if packages else ensure_image()
    options = [*(f"--bind-ro={folder}" for folder in shared_folders), *nspawn_options]
    with ExitStack() as cleanup:
        host = Host(name, image, options, cleanup)
        host.start(login_sessions)
        yield host


class Host:
    address = "127.0.0.1"

    def __init__(self, name, image, nspawn_options, cleanup):
        self.name = name
        self.folder = Path(tempfile.mkdtemp(prefix="void-lab-"))
        """Outside the host. It holds the client's key and the output of systemd-nspawn."""
        self.key_file = self.folder / "client_key"
        self._cleanup = cleanup
        self._init = None
        self.ports = {service: self.free_port() for service in services.NAMES}
        """The port on which each packaged service listens once it is started."""
        with (self.folder / "log").open("w") as log:
            command = ["sh", Path(__file__).with_name("boot.sh"), image, self.folder, *nspawn_options]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            # Leaving the process closes its input, which ends the host, and waits for the clean-up.
            self._process = cleanup.enter_context(
                subprocess.Popen(command, text=True, start_new_session=True, **pipes)
            )
        assert self._process.stdout.readline() == "mounted\n", "Could not mount the lab's overlay."

    @property
    def pid(self):
        """The id of the host's systemd on this machine."""
        return self._init.pid

    @property
    def ssh(self):
        """A resource's `ssh` field, to sign in as root."""
        key = f"file:{self.key_file}"
        return {"user": "root", "port": self.ports["ssh"], "key": key, "host_key": self.host_key}

    @property
    def user_ssh(self):
        """A resource's `ssh` field, to sign in as a user that is not root."""
        return self.ssh | {"user": USER}

    def resource(self, slug=None, *, root=True):
        """Return the body with which `POST /api/resources` adds this host to Void."""
        slug = slug or self.name
        login = self.ssh if root else self.user_ssh
        return {"slug": slug, "name": slug, "type": "host", "host": self.address, "ssh": login}

    def target(self, *, root=True):
        return SshTarget(self.address, **(self.ssh if root else self.user_ssh))

    def free_port(self):
        """Reserve a loopback port for the life of the host. Any server that sets SO_REUSEADDR can listen on it."""
        reservation = self._cleanup.enter_context(socket.socket())
        reservation.bind((self.address, 0))
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return reservation.getsockname()[1]

    def run(self, script, *, input="", check=True, timeout=120):
        """Run a shell script as root at the console, and return its output. It stops at the first error."""
        ended = self.try_run(script, input=input, timeout=timeout)
        assert ended.returncode == 0 or not check, f"`{script}` failed:\n{ended.stdout}{ended.stderr}"
        return ended.stdout

    def try_run(self, script, *, input="", timeout=120):
        """Like `run`, but return the CompletedProcess whether or not the script failed."""
        command = ["nsenter", f"--target={self.pid}", "--all", "--root", "--wd", "sh", "-ec", script]
        return subprocess.run(
            command, input=input, env=_CONSOLE_ENV, capture_output=True, errors="replace", timeout=timeout
        )

    def write(self, path, text, *, mode=None, owner=None):
        """Write a file and make its folders. A file that exists keeps its inode, and by default its owner and mode."""
        quoted = shlex.quote(path)
        steps = [f'mkdir -p "$(dirname {quoted})"', f"cat > {quoted}"]
        steps += [f"chmod {mode:o} {quoted}"] if mode is not None else []
        steps += [f"chown {owner} {quoted}"] if owner else []
        self.run("\n".join(steps), input=text)

    def read(self, path):
        return self.run(f"cat {shlex.quote(path)}")

    def replace(self, path, old, new):
        """Replace text in a file, which must hold it."""
        text = self.read(path)
        assert old in text, f"{path} does not hold {old!r}"
        self.write(path, text.replace(old, new))

    def path(self, path):
        """Return a Path at which this machine reaches a file of the host. Do not follow absolute links with it."""
        return Path(f"/proc/{self.pid}/root{path}")

    def add_service(self, unit, command, *settings):
        """Write and start a simple unit. `settings` are more lines for its [Service] section."""
        lines = [
            "[Service]",
            f"ExecStart={command}",
            *settings,
            "[Install]",
            "WantedBy=multi-user.target",
            "",
        ]
        self.write(f"/etc/systemd/system/{unit}.service", "\n".join(lines))
        self.run(f"systemctl enable --now {unit}")

    def mount_disk(self, path, options="size=1m"):
        """Mount a small file system, which a test can fill. `nr_inodes=50` makes one that runs out of inodes."""
        self.run(f"mkdir -p {path} && mount -t tmpfs -o {options} tmpfs {path}")

    def install_package(self, name, version, files):
        """Build a Debian package from `{path: text}` and install it. Files that start with #! are executable."""
        tree = f"/tmp/{name}_{version}"
        control = (
            f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: Lab\nDescription: {name}\n"
        )
        for path, text in {"/DEBIAN/control": control, **files}.items():
            self.write(tree + path, text, mode=0o755 if text.startswith("#!") else 0o644)
        self.run(f"dpkg-deb -Znone --build {tree} && dpkg --install {tree}.deb && rm -r {tree} {tree}.deb")

    def wait_for_port(self, port):
        """Wait until a process of this host listens on the port, without sending anything to it."""
        listeners = f"ss -Hltnp 'sport = :{port}'"
        eventually(lambda: "pid=" in self.run(listeners), what=f"listening on port {port}", every=0.1)

    def reboot(self):
        before = self._init
        self.run("systemctl reboot", check=False)
        eventually(lambda: not before.is_running(), what="shutting down")
        self._wait_for_boot()

    def start(self, login_sessions):
        first_process = psutil.Process(self._process.pid).children(recursive=True)[1]
        self._configure(Path(f"/proc/{first_process.pid}/root/run/host"), login_sessions)
        print(self.name, file=self._process.stdin, flush=True)
        self._wait_for_boot()
        self.run(
            f"useradd --create-home --shell /bin/bash --password '*' {USER} && systemctl enable --now ssh"
        )

    def _configure(self, root, login_sessions):
        (client_key, client_public), (host_key, host_public) = _new_key_pair(), _new_key_pair()
        self.host_key = host_public
        files = {
            "/etc/hostname": f"{self.name}\n",
            "/etc/hosts": f"127.0.0.1 localhost {self.name}\n",
            "/etc/machine-id": f"{uuid.uuid4().hex}\n",
            "/etc/ssh/ssh_host_ed25519_key": host_key,
            "/etc/ssh/authorized_keys": f"{client_public}\n",
        }
        if not login_sessions:
            pam = "etc/pam.d/common-session"
            files[pam] = re.sub(".*pam_systemd.*\n", "", (root / pam).read_text())
        for path, text in (files | services.config_files(root, self.ports)).items():
            (root / path.lstrip("/")).write_text(text)
        self.key_file.write_text(client_key)
        for private in (self.key_file, root / "etc/ssh/ssh_host_ed25519_key"):
            private.chmod(0o600)

    def _wait_for_boot(self):
        try:
            self._init = eventually(self._find_systemd, what="starting systemd")
            state = "systemctl is-system-running --wait"
            eventually(lambda: self.try_run(state).stdout.strip() in ("running", "degraded"), what="booting")
        except AssertionError as error:
            raise AssertionError(f"{error}\n{(self.folder / 'log').read_text()}") from None

    def _find_systemd(self):
        for process in psutil.Process(self._process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if process.name() == "systemd":
                    return process
        return None


def _new_key_pair():
    key = asyncssh.generate_private_key("ssh-ed25519")
    return key.export_private_key().decode(), key.export_public_key().decode().strip()
