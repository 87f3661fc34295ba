"""`make service`, from the source, on a Debian host that has only make and Python."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from shared.adapters import programs
from shared.settings import settings
from tests.support import lab
from tests.support.lab import wheels
from tests.support.runtime import eventually

HOMES = {"root": "/root", lab.USER: f"/home/{lab.USER}"}


@pytest.fixture
def host():
    folder = wheels.ensure_wheels()
    shared = [folder, programs.ensure_installed("postgres")]
    with lab.boot(packages=("make", "python3-venv"), shared_folders=shared, login_sessions=True) as booted:
        booted.write("/etc/pip.conf", f"[global]\nno-index = true\nfind-links = {folder}\n")
        booted.write("/etc/uv/uv.toml", f'no-index = true\nfind-links = ["{folder}"]\n')
        for user, home in HOMES.items():
            wheels.copy_source(booted.path(f"{home}/void"))
            booted.run(f"chown -R {user}: {home}/void")
        yield booted


def log_in_and_run(host, user, command):
    return host.run(f"runuser --login {user} -c {shlex.quote(command)}", timeout=600)


def is_healthy(port):
    return httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False, timeout=60).is_success


def test_root_and_a_user_each_get_a_void_that_signs_them_in_and_comes_back_after_a_reboot(host):
    ports = {user: host.free_port() for user in HOMES}

    def install(user):
        # The host cannot download Postgres or a model, so it gets the one and does without the other.
        chosen = (
            f"VOID_HOST=127.0.0.1 VOID_PORT={ports[user]} VOID_CACHE={settings().cache} VOID_RUN_ONLY=http"
        )
        # Compiling every library ahead would take most of the test's time.
        chosen += " UV_COMPILE_BYTECODE=0"
        return log_in_and_run(host, user, f"cd void && {chosen} make service && cd && rm -r void .cache/uv")

    with ThreadPoolExecutor() as threads:
        printed = dict(zip(HOMES, threads.map(install, HOMES), strict=True))
    cookies = {}
    for user, port in ports.items():
        assert "starts at boot" in printed[user]
        link = re.search(rf"http://127.0.0.1:{port}/login/\w+", printed[user])[0]
        cookies[user] = {"void_session": httpx.post(link, trust_env=False).cookies["void_session"]}
    journal = "journalctl --identifier void --output cat"
    assert host.run(f"{journal} --priority 6..6").count("void: Void is ready") == len(HOMES)
    assert "/login/" not in host.run(journal).replace("/login/*", "")

    host.reboot()
    for user, port in ports.items():
        host.wait_for_port(port)
        eventually(lambda port=port: is_healthy(port))
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", cookies=cookies[user], trust_env=False
        ) as browser:
            page = browser.get("/today", timeout=60)
            assert page.status_code == 200
            assert browser.get(re.search(r'"(/static/[^"]*htmx[^"]*)"', page.text)[1]).is_success

    for user, port in ports.items():
        assert "Your data is still in" in log_in_and_run(host, user, "void service uninstall")
        with pytest.raises(httpx.ConnectError):
            is_healthy(port)
