"""5,000 HTTP checks a minute, 200 of them hanging: how late they start, and what each costs.

The target is a loopback server in another process. Prometheus's blackbox exporter then probes the same mix
at the same pace. It stores nothing; Void's figure covers all its processes and Postgres.
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
import psutil

from benchmarks.timing import cpu_seconds
from functions.monitoring.rules import schedule
from functions.monitoring.store import triggers
from tests.support.runtime import Runtime, eventually, free_port

CHECKS = 5_000
HANGING_EVERY = 25
INTERVAL_S = 60
TIMEOUT_S = 10
WARM_UP_S = 15
MEASURE_S = 60
PEER_S = 30

_SERVER = """
import asyncio, sys
from aiohttp import web

async def answer(request):
    await asyncio.sleep(3600 if request.match_info["path"] == "hang" else 0)
    return web.Response(text="ok")

app = web.Application()
app.router.add_get("/{path}", answer)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, backlog=1024, handler_cancellation=True)
"""
_PEER_CONFIG = (
    f"modules: {{http: {{prober: http, timeout: {TIMEOUT_S}s, http: {{preferred_ip_protocol: ip4}}}}}}"
)


def measure(runtime: Runtime) -> list[tuple[str, str]]:
    with _listening(lambda port: [sys.executable, "-c", _SERVER, str(port)]) as (_, port):
        urls = [f"http://127.0.0.1:{port}/{'ok' if n % HANGING_EVERY else 'hang'}" for n in range(CHECKS)]
        figures, ours_ms = _void(runtime, urls)
        peer_ms = _blackbox(urls)
    peer = f"{peer_ms:.2f} ms (Void takes {ours_ms / peer_ms:.2f}×)" if peer_ms else "not installed"
    return [
        *figures,
        ("CPU per HTTP probe, storing included", f"{ours_ms:.2f} ms"),
        ("CPU per HTTP probe, prometheus-blackbox-exporter", peer),
    ]


def _void(runtime, urls):
    space = (
        runtime.owner.post("/api/spaces", json={"name": "Probe benchmark"}).raise_for_status().json()["id"]
    )
    with runtime.db() as db:
        try:
            _add_checks(db, space, urls)
            time.sleep(WARM_UP_S)
            began, before = datetime.now(UTC), cpu_seconds(runtime.process.pid)
            time.sleep(MEASURE_S)
            ended, cpu_s = datetime.now(UTC), cpu_seconds(runtime.process.pid) - before
            time.sleep(TIMEOUT_S + 2)
            row = db.rows(
                """SELECT count(*) AS probes, count(*) FILTER (WHERE NOT up) AS down, max(late_ms) AS worst,
                          percentile_cont(0.99) WITHIN GROUP (ORDER BY late_ms) AS p99
                   FROM samples JOIN checks c USING (number) JOIN resources r ON r.id = c.resource_id
                   WHERE r.space_id = %(space)s AND at >= %(began)s AND at < %(ended)s""",
                space=space,
                began=began,
                ended=ended,
            )[0]
        finally:
            runtime.owner.delete(f"/api/spaces/{space}").raise_for_status()
    expected = f"{len(urls) * MEASURE_S // INTERVAL_S:,} were due"
    figures = [
        (f"Probes stored in {MEASURE_S} s", f"{row['probes']:,} ({expected}), {row['down']} of them down"),
        ("Lateness p99 (target under 2 s)", f"{row['p99'] / 1000:.2f} s; worst {row['worst'] / 1000:.2f} s"),
    ]
    return figures, 1000 * cpu_s / row["probes"]


def _add_checks(db, space, urls):
    """By SQL, and as after a first round: each at its slot, and the hanging ones down."""
    numbers = db.column(
        """WITH made AS (
               INSERT INTO resources (space_id, slug, name, type, lineage, url)
               SELECT %(space)s, 'site-' || n, 'Site ' || n, 'service', '{service}', url
               FROM unnest(%(urls)s::text[]) WITH ORDINALITY AS urls (url, n) RETURNING id)
           INSERT INTO checks (id, resource_id, name, kind, params, interval_s, timeout_s, failures, severity,
                               paused, created_at, updated_at)
           SELECT gen_random_uuid(), id, 'http', 'http', '{}', %(interval)s, %(timeout)s, 1, 'critical', false,
                  now(), now()
           FROM made RETURNING number""",
        space=space,
        urls=urls,
        interval=INTERVAL_S,
        timeout=TIMEOUT_S,
    )
    now = datetime.now(UTC)
    last_run = now - timedelta(seconds=INTERVAL_S)
    db.execute(
        "INSERT INTO check_states (number, due_at) SELECT * FROM unnest(%(numbers)s::int[], %(due)s::timestamptz[])",
        numbers=numbers,
        due=[schedule.next_run_at(number, INTERVAL_S, last_run, now, unsure=False) for number in numbers],
    )
    db.execute(
        """UPDATE check_states s SET state = 'down', seen = 'down', unreachable = true, changed_at = now()
           FROM checks c JOIN resources r ON r.id = c.resource_id
           WHERE c.number = s.number AND r.space_id = %(space)s AND r.url LIKE '%%/hang'""",
        space=space,
    )
    db.execute("ANALYZE resources, checks, check_states")
    triggers.trigger_worker(db, "probe")


def _blackbox(urls):
    if (program := shutil.which("prometheus-blackbox-exporter")) is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder) / "blackbox.yml").write_text(_PEER_CONFIG)
        options = [program, f"--config.file={config}", "--log.level=error"]
        with _listening(lambda port: [*options, f"--web.listen-address=127.0.0.1:{port}"]) as (process, port):
            some = urls[: len(urls) * PEER_S // INTERVAL_S]
            before = cpu_seconds(process.pid)
            up = asyncio.run(_scrape(port, some, INTERVAL_S / len(urls)))
            assert up == sum(url.endswith("/ok") for url in some), "the exporter's probes failed"
            return 1000 * (cpu_seconds(process.pid) - before) / len(some)


async def _scrape(port, urls, gap_s):
    """In groups of 16, as Void's checks fall due."""

    async def scrape(session, number, url):
        await asyncio.sleep(number // 16 * 16 * gap_s)
        query = {"module": "http", "target": url}
        async with session.get(f"http://127.0.0.1:{port}/probe", params=query) as reply:
            return "\nprobe_success 1" in await reply.text()

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, headers={"Accept-Encoding": "identity"}) as session:
        return sum(await asyncio.gather(*(scrape(session, *each) for each in enumerate(urls))))


@contextmanager
def _listening(command):
    port = free_port()
    process = psutil.Popen(command(port), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        eventually(lambda: any(c.status == "LISTEN" for c in process.net_connections()), what="listening")
        yield process, port
    finally:
        process.kill()
        process.wait()
