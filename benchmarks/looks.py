"""What the recorder costs: one look at a host on which nothing changed, and memory with 50 machines."""

import socket
import socketserver
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from statistics import mean, median

from benchmarks.timing import cpu_seconds, sample_memory
from tests.support import lab
from tests.support.api import create, items, ok
from tests.support.lab.services import POSTGRES_UNIT
from tests.support.runtime import eventually

LOOKS = 5
MACHINES = 50
ROUND_SECONDS = 300
# A login starts the user's own systemd, which stops ten seconds after the logout.
_LOGOUT_SECONDS = 12


def measure(runtime):
    # A search waits for the embedding model, which the gateway loads by itself soon after it starts.
    items(runtime.owner, "search", q="disks")
    without_machines = _memory_at_rest(runtime)
    with lab.boot(login_sessions=True) as host, _counting_relay(host.ports["ssh"]) as relay:
        host.run(f"systemctl start nginx redis-server mosquitto {POSTGRES_UNIT}")
        rows = _look_rows(runtime, host, relay)
        for number in range(2, MACHINES + 1):
            _add_machine(runtime.owner, host.resource(f"machine-{number}"))
        runtime.wait_idle(1200)
        with_machines = _memory_at_rest(runtime)
        over_a_round = sample_memory(runtime, ROUND_SECONDS)
        recordings = [
            _recording(runtime.owner, each["slug"]) for each in items(runtime.owner, "resources", limit=100)
        ]
        assert [bool(each["looked_at"]) and not each["error"] for each in recordings] == [True] * MACHINES
    return [
        *rows,
        ("At rest, no machines: memory (PSS, Postgres too)", f"{without_machines:.0f} MB"),
        (f"At rest, {MACHINES} machines: memory between rounds of looks", f"{with_machines:.0f} MB"),
        (
            "The same over five minutes, with one round",
            f"mean {mean(over_a_round):.0f} MB, peak {max(over_a_round):.0f} MB",
        ),
    ]


def _add_machine(owner, body):
    create(owner, "resources", **body)
    # Checks have their own benchmark.
    for check in items(owner, "checks", resource=body["slug"]):
        ok(owner.delete(f"/api/checks/{check['id']}"))
    ok(owner.post(f"/api/resources/{body['slug']}/observe"))


def _recording(owner, slug):
    return ok(owner.get(f"/api/resources/{slug}/recording"))


def _look_rows(runtime, host, relay):
    def cost_of(action):
        cpu_before, bytes_before = cpu_seconds(host.pid), relay.sent.total()
        action()
        runtime.wait_idle(600)
        time.sleep(_LOGOUT_SECONDS)
        return cpu_seconds(host.pid) - cpu_before, relay.sent.total() - bytes_before

    def look():
        ok(runtime.owner.post("/api/resources/machine-1/observe"))

    def describe(costs):
        cpu, sent = map(median, zip(*costs, strict=True))
        return f"{cpu:.2f} s of the host's CPU, {sent / 1000:.0f} kB both ways"

    body = host.resource("machine-1") | {"ssh": host.ssh | {"port": relay.server_address[1]}}
    first = cost_of(lambda: _add_machine(runtime.owner, body))
    cost_of(look)
    rows_before = _count_rows(runtime)
    unchanged = [cost_of(look) for _ in range(LOOKS)]
    new_rows = _count_rows(runtime) - rows_before
    assert not _recording(runtime.owner, "machine-1")["error"]
    return [
        ("The first look at a host", describe([first])),
        ("A look at an unchanged host, with its login", describe(unchanged)),
        ("The same time without a look", describe([cost_of(lambda: None)])),
        (
            f"Rows added by {LOOKS} such looks",
            ", ".join(f"{n} in {table}" for table, n in new_rows.items()) or "none",
        ),
    ]


def _count_rows(runtime):
    with runtime.db() as db:
        tables = db.column("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return Counter({table: db.value(f'SELECT count(*) FROM "{table}"') for table in tables})


def _memory_at_rest(runtime):
    eventually(lambda: not runtime.workers(), 2 * ROUND_SECONDS, "every worker stopping", every=1)
    return min(sample_memory(runtime, 10))


@contextmanager
def _counting_relay(port):
    """Pass connections on to a loopback port, and count their bytes in `sent`."""

    def copy(source, target, direction):
        with suppress(OSError):
            while data := source.recv(65536):
                relay.sent[direction] += len(data)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                threading.Thread(target=copy, args=(self.request, server, "in"), daemon=True).start()
                copy(server, self.request, "out")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        relay.sent, relay.daemon_threads = Counter(), True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
