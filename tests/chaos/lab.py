"""What the faults are done to: two runtimes, and everything that they need. All of it is started here."""

import os
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil
import psycopg
import yaml

from infra.postgres import run_embedded_server
from shared.adapters import programs
from tests.support import dovecot, lab, ollama, postgres, sshd
from tests.support.runtime import Runtime, eventually
from tests.support.s3 import s3_server
from tests.support.small_disk import run_beside, small_disk
from tests.support.website import Website
from triggers.template import TEMPLATE

TICKER, TICK_S = "inventory-schedule", 2
"""A cron function of the product, sped up."""

PATIENCE_S = 300
"""Nothing here is a test of speed, so every wait is long enough for a slow machine."""

MAIL_USER = "scans"

_TOKEN = "chaos-owner-token-0123456789abcdef"
_DISK_MB = 128


class Lab:
    def __init__(self, folder, stack):
        self.sshd = stack.enter_context(sshd.server())
        self.host = stack.enter_context(lab.boot())
        """The only machine that the recorder can look at: `sshd` refuses it."""
        self.dovecot = stack.enter_context(dovecot.running([MAIL_USER]))
        (password := folder / "mail-password").write_text(dovecot.PASSWORD)
        self.mail_password = f"file:{password}"
        self.site = stack.enter_context(Website())
        self.ollama = stack.enter_context(Ollama())
        self.postgres = Postgres(folder / "postgres")
        stack.callback(self.postgres.stop)
        self.disks = {name: stack.enter_context(small_disk(_DISK_MB)) for name in ("store", "a", "b")}
        s3 = stack.enter_context(s3_server(self.disks["store"]))
        settings = {
            "template": _template(folder),
            "database_url": self.postgres.url,
            "blob_url": f"{s3.bucket()}/void",
            "owner_token": _TOKEN,
            "ollama_url": self.ollama.url,
            "embedder": "ollama",
        }
        self.voids = {name: Runtime(folder / name, **settings) for name in "ab"}
        for name, void in self.voids.items():
            void.env |= s3.env
            void.data.mkdir()
            void.command, scratch = run_beside(self.disks[name], void.command)
            (void.data / "scratch").symlink_to(scratch)
            stack.callback(_end, void, folder / f"{name}.log")
            void.launch()
        self.await_health()

    def check_alive(self):
        for name, void in self.voids.items():
            status = void.process.poll()
            assert status is None, f"Runtime {name} ended by itself, with status {status}: {void.log[-2000:]}"

    def _is_healthy(self, name):
        self.check_alive()
        with suppress(httpx.TransportError), self.voids[name].client() as client:
            return client.get("/healthz").is_success
        return False

    def await_health(self, *names):
        for name in names or self.voids:
            eventually(lambda name=name: self._is_healthy(name), PATIENCE_S, f"{name} being healthy", 0.25)


def _end(void, log):
    if void.process:
        void.stop()
    log.write_text(void.log)


def _template(folder):
    template = yaml.safe_load(TEMPLATE.read_text())
    for function in template["functions"].values():
        function["source"] = str(TEMPLATE.parent / function["source"])
    template["functions"][TICKER]["trigger"] = {"cron": f"*/{TICK_S} * * * * *"}
    (path := folder / "template.yaml").write_text(yaml.safe_dump(template))
    return path


class Postgres:
    """Void's embedded server with its durable settings, which starts again when it dies."""

    def __init__(self, folder):
        self._folder = folder
        self._running = ExitStack()
        self.start()

    def start(self):
        self.url = self._running.enter_context(run_embedded_server(self._folder))

    def stop(self):
        self._running.close()

    def processes(self):
        """The postmaster first."""
        lock_file = self._folder / str(programs.POSTGRES_MAJOR) / "postmaster.pid"
        server = psutil.Process(int(lock_file.read_text().split()[0]))
        assert server.ppid() == os.getpid()
        return [server, *server.children()]

    def connect(self):
        return postgres.connect(self.url)

    def await_answer(self):
        def answers():
            with suppress(psycopg.OperationalError), self.connect() as db:
                return db.value("SELECT true")

        eventually(answers, PATIENCE_S, "Postgres answering", 0.2)


class Ollama(ollama.StandIn):
    """The stand-in, slow enough to be caught in mid-answer."""

    def __enter__(self):
        # A port that was bound by its number stays with a socket that stops listening.
        self.socket.close()
        self.socket = socket.create_server(self.server_address)
        self._is_away = False
        self._serve()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def _serve(self):
        threading.Thread(target=self.serve_forever, args=[0.2], daemon=True).start()

    def answer(self, path, request):
        time.sleep(0.1)
        if self._is_away:
            raise ConnectionAbortedError
        return super().answer(path, request)

    def handle_error(self, *_):
        """Both sides hang up here all the time."""

    @contextmanager
    def away(self):
        self._is_away = True
        self.shutdown()
        self.socket.shutdown(socket.SHUT_RDWR)
        try:
            yield
        finally:
            self._is_away = False
            self.server_activate()
            self._serve()
