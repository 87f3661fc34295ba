"""What `void service` refuses and stores, on a lab host under real systemd."""

import shlex
import socket
import sys
from pathlib import Path

import pytest

from infra import address
from shared.adapters import programs
from shared.settings import settings
from tests.support import lab
from tests.support.runtime import VOID


class Shell:
    """A user's login shell on the host, in which this checkout's `void` is installed."""

    def __init__(self, host, user):
        self.host, self.user = host, user
        self.port = host.free_port()
        self.data = "/var/lib/void" if user == "root" else f"/home/{user}/.local/share/void"

    def try_run(self, command, *, login=True):
        environment = f"export VOID_CACHE={settings().cache} VOID_RUN_ONLY=http PATH={VOID.parent}:$PATH"
        script = shlex.quote(f"{environment}; {command}")
        return self.host.try_run(f"runuser {'--login' if login else ''} {self.user} -c {script}", timeout=300)

    def run(self, command):
        ended = self.try_run(command)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    def refusal(self, command, **options):
        ended = self.try_run(command, **options)
        assert ended.returncode != 0
        assert "Traceback" not in ended.stderr, ended.stderr
        return " ".join(ended.stderr.split())

    @property
    def install(self):
        return f"void service install --host 127.0.0.1 --port {self.port}"


@pytest.fixture
def host():
    folders = {
        Path(__file__).parents[2],
        sys.prefix,
        sys.base_prefix,
        programs.ensure_installed("postgres"),
    } - {"/usr"}
    with lab.boot(shared_folders=folders, login_sessions=True) as booted:
        # This machine's Python may be in root's home.
        booted.run("chmod 755 /root")
        yield booted


def test_a_start_that_fails_shows_why(host):
    shell = Shell(host, "root")
    with socket.create_server(("127.0.0.1", shell.port)):
        assert "is in use" in shell.refusal(shell.install)


def test_nothing_is_written_beside_a_running_void_or_without_systemd(host):
    shell = Shell(host, lab.USER)
    hold_the_folder = f"""
import subprocess, sys
from pathlib import Path
from infra.folder import lock_data_folder
with lock_data_folder(Path("{shell.data}")):
    sys.exit(subprocess.call(sys.argv[1:]))
"""
    assert "already running" in shell.refusal(f"python -c {shlex.quote(hold_the_folder)} {shell.install}")
    # Like `su`, this gives the user no way to reach their systemd.
    refusal = shell.refusal(shell.install, login=False)
    assert "systemd cannot be reached: Failed to connect to bus" in refusal

    assert not host.path(f"/home/{lab.USER}/.config/systemd/user/void.service").exists()
    assert not host.path(f"{shell.data}/.env").exists()


def test_the_address_for_links_follows_the_port_unless_the_owner_chose_it(host):
    shell = Shell(host, "root")

    def public_url(listen_on, port, environment=""):
        # Only installed, not started, so nothing listens on these addresses.
        script = f"""
from dotenv import dotenv_values
from infra.deploy.service import SystemdService
SystemdService().install({listen_on!r}, {port})
print(dotenv_values(SystemdService().env_file)["VOID_PUBLIC_URL"])
"""
        return shell.run(f"{environment} python -c {shlex.quote(script)}").strip()

    assert public_url(None, None) == address.lan_url("0.0.0.0", 8420)
    assert public_url("192.0.2.7", 9000) == "http://192.0.2.7:9000"
    assert public_url("127.0.0.1", None) == ""
    public_url("0.0.0.0", None, "VOID_PUBLIC_URL=https://void.example.com")
    assert public_url(None, 9001) == "https://void.example.com"
