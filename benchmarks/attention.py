"""How long the attention list takes with 1,000 resources, two months of disk history, and problems of every kind.

The outages are real, on loopback, and their probes go on while the list is timed. The other results are written
to the database.
"""

import socket
from collections.abc import Callable
from datetime import date, timedelta

import httpx

from benchmarks.timing import Connection, latency, seconds
from tests.support.api import create, items, ok
from tests.support.runtime import Runtime, eventually

HOSTS = 100
SERVICES = 9
DOWN_EVERY = 20
"""One host in this many is down with all its services, and so is one service on each of as many others."""
REQUESTS = 200

# Each host has three disks. One disk in 20 fills, and the others grow slowly. One certificate in 40 expires soon.
_RESULTS = (
    """INSERT INTO checks (id, resource_id, name, kind, params, interval_s, timeout_s, failures, severity, paused,
                           created_at, updated_at)
       SELECT gen_random_uuid(), id, name_and_kind[1], name_and_kind[2], '{}', 86400, 10, 3, 'critical', false,
              now() - interval '60 days', now()
       FROM resources, LATERAL (
           SELECT ARRAY['disk ' || n, 'disk'] FROM generate_series(1, 3) AS n WHERE type = 'host'
           UNION ALL SELECT ARRAY['certificate', 'cert-expiry'] WHERE type <> 'host') AS added (name_and_kind)""",
    """INSERT INTO check_states (number, state, value, observed)
       SELECT number, 'up', 70, CASE kind WHEN 'disk' THEN '{"mount": "/srv"}' ELSE jsonb_build_object(
           'certificate', number || '.lab.test', 'issued_at', now() - interval '30 days',
           'expires_at', now() + make_interval(days => CASE number %% 40 WHEN 0 THEN 5 ELSE 60 END)) END
       FROM checks WHERE kind IN ('disk', 'cert-expiry')""",
    """INSERT INTO hourly_samples (number, at, ups, downs, latencies, "values", value_sum, value_min, value_max)
       SELECT number, date_trunc('hour', now()) - make_interval(hours => ago), 12, 0, 0, 1, used, used, used
       FROM generate_series(1440, 1, -1) AS ago,
            (SELECT number, row_number() OVER (ORDER BY number) AS n FROM checks WHERE kind = 'disk') AS disks,
            greatest(5, 70 - ago / 24.0 * CASE n %% 20 WHEN 0 THEN 2 ELSE 0.05 END) AS used""",
    """INSERT INTO dead_letters (queue, bulk, payload, error, code, attempts)
       SELECT 'capture-url', true, '{}', 'The server did not answer.', 'timeout', 5 FROM generate_series(1, 200)""",
    "ANALYZE",
)


def measure(runtime: Runtime) -> list[tuple[str, str]]:
    owner = runtime.owner
    with socket.socket() as closed, runtime.client() as web:
        closed.bind(("127.0.0.1", 0))
        down = _homelab(owner, closed.getsockname()[1])
        token = _work(runtime)
        with runtime.db() as db:
            for statement in _RESULTS:
                db.execute(statement)
        eventually(lambda: ok(owner.get("/api/signals?state=unresolved"))["total"] == down, 300, every=2)
        runtime.wait_idle(600)
        found = items(owner, "attention", limit=1000)
        kinds = {item["kind"] for item in found}
        expected = {"signal", "disk_filling", "certificate_expiring", "draft", "overdue_task"}
        assert kinds >= expected and "incomplete" not in kinds, kinds
        for item in found[::10]:
            create(owner, f"attention/{item['id']}/snooze")
        web.post("/login", data={"token": runtime.token})
        rest, resources = Connection(runtime), ok(owner.get("/api/resources"))["total"]
        with runtime.client(token) as agent:
            return [
                (
                    f"The attention list over REST, {resources:,} resources, {len(found)} items",
                    _timed(lambda: rest.json("/api/attention")),
                ),
                ("The same for an agent", _timed(lambda: agent.get("/api/attention").raise_for_status(), 50)),
                ("The same as a page", _timed(lambda: web.get("/today").raise_for_status())),
            ]


def _homelab(owner: httpx.Client, closed_port: int) -> int:
    """Make the hosts and their services, and return how many are down."""
    down = []
    for h in range(HOSTS):
        host = create(owner, "resources", slug=f"host-{h}", type="host")["slug"]
        services = [f"service-{h}-{s}" for s in range(SERVICES)]
        for slug in services:
            create(owner, "resources", slug=slug, runs_on=host)
        down += {0: [host, *services], 1: services[:1]}.get(h % DOWN_EVERY, [])
    for slug in down:
        params = {"host": "127.0.0.1", "port": closed_port}
        create(owner, "checks", resource=slug, name="probe", kind="tcp", params=params, failures=1)
    return len(down)


def _work(runtime: Runtime) -> str:
    """Make 500 tasks, of which 30 are overdue, and 20 drafts. Return the token of the agent who drafted them."""
    for number in range(500):
        due = date.today() + timedelta(days=number - 30)
        create(runtime.owner, "tasks", title=f"Task {number}", due_date=str(due))
    agent_id = create(runtime.owner, "agents", name="Scout")["id"]
    token: str = create(runtime.owner, f"agents/{agent_id}/tokens")["token"]
    with runtime.client(token) as agent:
        for number in range(20):
            create(agent, "tasks", title=f"Suggestion {number}")
    return token


def _timed(request: Callable[[], object], requests: int = REQUESTS) -> str:
    times = [seconds(request) for _ in range(requests + 1)]
    return str(latency(times[1:]))
