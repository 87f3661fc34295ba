"""A real ntfy server on loopback."""

import json
import subprocess
from contextlib import contextmanager

import httpx
import psutil

from shared.adapters import programs
from tests.support.runtime import eventually


class Ntfy:
    def __init__(self, port):
        self._port, self.address = port, f"http://127.0.0.1:{port}"

    def url(self, topic):
        return f"ntfy://127.0.0.1:{self._port}/{topic}"

    def messages(self, topic):
        reply = httpx.get(f"{self.address}/{topic}/json?poll=1", trust_env=False)
        return [json.loads(line) for line in reply.raise_for_status().content.splitlines()]


@contextmanager
def ntfy_server(folder, *options):
    (config := folder / "server.yml").write_text("")
    program = programs.ensure_installed("ntfy") / "bin/ntfy"
    command = [program, "serve", "--config", config, "--listen-http", "127.0.0.1:0", *options]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            (listener,) = eventually(lambda: [it for it in server.net_connections() if it.status == "LISTEN"])
            yield Ntfy(listener.laddr.port)
        finally:
            server.kill()
