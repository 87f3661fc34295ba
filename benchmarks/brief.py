"""How long a brief takes with 1,000 resources, a year of incidents, and an outage that reaches nearly all of them.

Every check is of a port on loopback. The outage is real, and the probes go on while the brief is timed.
"""

import socket
from collections.abc import Callable
from typing import Any

import httpx

from benchmarks.timing import latency, seconds
from tests.support.api import create, items, link, ok
from tests.support.runtime import Runtime, eventually

HOSTS = 9
GUESTS = 10
SERVICES = 10
RUNBOOK_EVERY = 5
INCIDENTS = 2_000
REQUESTS = 200

# No command is sent. It only lets a fix be offered.
_LOGIN = {"key": "env:NO_KEY", "host_key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43}
_SECTIONS = {
    "Connection refused": "It has exited. Look at its log, then restart it.",
    "Disk full": "Prune the old snapshots, and give it more space.",
    "Upgrading": "Take a snapshot first, and read the release notes.",
    "Certificates": "They renew by themselves, unless the proxy is down.",
}
_HISTORY = """
    WITH past AS MATERIALIZED (
        SELECT gen_random_uuid() AS id, r.id AS resource_id, r.slug, r.type, n %% 7 <> 0 AS worked,
               now() - n * interval '4 hours' AS at
        FROM generate_series(1, %(count)s) AS n
        JOIN (SELECT *, row_number() OVER (ORDER BY created_at) - 1 AS number FROM resources) AS r
          ON r.number = n * 7 %% 1000
    ), signalled AS (
        INSERT INTO signals (id, resource_id, kind, title, message, severity, flapping, state, resolution,
                             created_at, updated_at, resolved_at)
        SELECT id, resource_id, 'availability', slug || ' is down', '', 'critical', false, 'resolved', 'recovered',
               at, at, at + interval '5 minutes' FROM past
    ), executed AS (
        INSERT INTO executions (id, resource_id, target_digest, runs_as, command, purpose, risk, reasons, timeout_s,
                                requested_by, status, held, cancel_requested, exit_code, watched, verifying,
                                started_at, finished_at, created_at, updated_at)
        SELECT id, resource_id, '', '', 'systemctl restart ' || slug, '', 'reversible_low', '{}', 300, 'owner',
               'succeeded', false, false, 0, ARRAY[resource_id], false, at, at, at, at FROM past
    ), learnt AS (
        INSERT INTO patterns
        SELECT gen_random_uuid(), 'availability', type, 'systemctl restart {slug}', '{slug}', 'resource',
               'reversible_low', 'validated', NULL, now(), now() FROM past GROUP BY type RETURNING *)
    INSERT INTO outcomes (id, pattern_id, signal_id, verdict, reason, note, created_at, updated_at)
    SELECT past.id, learnt.id, past.id, CASE WHEN worked THEN 'fixed' ELSE 'failed' END, '', '', at, at
    FROM past JOIN learnt ON resource_type = type"""


def measure(runtime: Runtime) -> list[tuple[str, str]]:
    owner = runtime.owner
    with socket.socket() as closed, runtime.client() as web:
        closed.bind(("127.0.0.1", 0))
        total = _homelab(owner, closed.getsockname()[1])
        with runtime.db() as db:
            db.execute(_HISTORY, count=INCIDENTS)
        eventually(lambda: ok(owner.get("/api/signals?state=unresolved"))["total"] == total, 300, every=2)
        runtime.wait_idle(600)
        web.post("/login", data={"token": runtime.token})
        deepest = f"/resources/service-0-0-{SERVICES - 1}/brief"
        brief = ok(owner.get(f"/api{deepest}"))
        assert ([it["slug"] for it in brief["root_causes"]], len(brief["affected"])) == (["nas"], total - 1)
        assert brief["passages"][0]["locator"]["heading"] == "Connection refused", brief["headline"]
        assert brief["past_fixes"]
        return [
            (f"Brief over REST, {total:,} resources, all down", _timed(lambda: owner.get(f"/api{deepest}"))),
            ("The same as a page", f"{_timed(lambda: web.get(deepest))}; the target is p95 under 200 ms"),
        ]


def _homelab(owner: httpx.Client, port: int) -> int:
    """Services run on guests, those on hosts, and the hosts need one NAS. Each service needs the one before it."""
    made: list[dict[str, Any]] = []

    def add(slug: str, **fields: Any) -> str:
        made.append(resource := create(owner, "resources", slug=slug, **fields))
        params = {"host": "127.0.0.1", "port": port}
        create(owner, "checks", resource=slug, name="probe", kind="tcp", params=params, failures=1)
        if len(made) % RUNBOOK_EVERY == 1:
            text = "\n\n".join(
                f"## {heading}\n\n{body} This is {slug}." for heading, body in _SECTIONS.items()
            )
            page = create(owner, "pages", title=f"Running {slug}", body_md=text)
            link(owner, ("page", page), ("resource", resource), "runbook")
        return slug

    login = {"type": "host", "host": "127.0.0.1", "ssh": _LOGIN | {"port": port}}
    add("nas", **login)
    for h in range(HOSTS):
        host = add(f"host-{h}", needs=["nas"], **login)
        for g in range(GUESTS):
            guest, needs = add(f"guest-{h}-{g}", type="lxc", runs_on=host), []
            for s in range(SERVICES):
                needs = [add(f"service-{h}-{g}-{s}", runs_on=guest, needs=needs)]
    for check in items(owner, "checks", kind="disk"):
        ok(owner.delete(f"/api/checks/{check['id']}"))
    return len(made)


def _timed(request: Callable[[], httpx.Response]) -> str:
    times = [seconds(lambda: request().raise_for_status()) for _ in range(REQUESTS + 1)]
    return str(latency(times[1:]))
