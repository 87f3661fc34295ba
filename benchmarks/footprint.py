"""What Void costs when it is not working, and while it watches a small homelab."""

import os
import subprocess
import time
from statistics import mean, median

from benchmarks.timing import cpu_seconds, sample_memory, seconds
from tests.support import lab, mcp, samples
from tests.support.api import create, items, ok
from tests.support.runtime import VOID, Runtime, eventually

TARGET_MB = 250
CHECKS = 100
MACHINES = 20
_REST_SECONDS = 30


def measure(runtime: Runtime) -> list[tuple[str, str]]:
    runtime.stop()
    start = seconds(runtime.start)
    runtime.owner.post(
        "/api/capture", files={"file": ("a.pdf", samples.scanned_pdf(["Scrub the pool monthly."]))}
    )
    runtime.wait_idle(600)
    command = [VOID, "search", "scrub"]
    search = median(seconds(lambda: subprocess.check_output(command, env=runtime.env)) for _ in range(9))
    busy = _at_rest(runtime)
    (memory,) = sample_memory(runtime, 1)
    _use_web_app_and_mcp(runtime)
    (with_clients,) = sample_memory(runtime, 1)
    return [
        ("`void up` to ready, warm", f"{start:.1f} s"),
        ("`void search` from the shell", f"{search:.2f} s"),
        ("At rest after use: memory (PSS, Postgres too)", f"{memory:.0f} MB; the target is {TARGET_MB} MB"),
        ("At rest after use: share of one core", f"{busy:.1%}"),
        ("Memory once the web app and an agent have been used too", f"{with_clients:.0f} MB"),
        (f"The same with {CHECKS} checks and {MACHINES} recorded machines", _memory_with_homelab(runtime)),
    ]


def _at_rest(runtime: Runtime) -> float:
    """The share of a core, over a stretch in which no housekeeping job starts a worker."""
    while True:
        eventually(lambda: not runtime.workers(), 300, every=1)
        before = cpu_seconds(runtime.process.pid)
        time.sleep(_REST_SECONDS)
        if not runtime.workers():
            return (cpu_seconds(runtime.process.pid) - before) / _REST_SECONDS


def _use_web_app_and_mcp(runtime: Runtime) -> None:
    with runtime.client() as web:
        web.post("/login", data={"token": runtime.token})
        for path in ("/today", "/search?q=scrub", "/resources"):
            web.get(path).raise_for_status()
    agent = items(runtime.owner, "agents")[0]
    token = create(runtime.owner, f"agents/{agent['id']}/tokens")["token"]
    assert mcp.call(runtime, token, "void.search", query="scrub")["items"]


def _memory_with_homelab(runtime: Runtime) -> str:
    if os.geteuid():
        return "not run: the lab needs root"
    # The workers of the set-up would otherwise stay for two minutes.
    runtime.stop()
    runtime.env["VOID_IDLE_SECONDS"] = "5"
    runtime.start()
    _use_web_app_and_mcp(runtime)
    with lab.boot() as host:
        host.run("systemctl start nginx")
        _add_homelab(runtime, host)
        runtime.wait_idle(600)
        eventually(lambda: runtime.workers() == runtime.workers("probe"), 300, every=1)
        found = sample_memory(runtime, 20)
    return f"mean {mean(found):.0f} MB, peak {max(found):.0f} MB, between rounds of looks"


def _add_homelab(runtime: Runtime, host: lab.Host) -> None:
    """The machines keep their default checks, which sign in over SSH. The other checks are of a web server."""
    owner, slugs = runtime.owner, [f"machine-{number}" for number in range(MACHINES)]
    for slug in slugs:
        create(owner, "resources", **host.resource(slug))
        ok(owner.post(f"/api/resources/{slug}/observe"))
    params = {"url": f"http://127.0.0.1:{host.ports['nginx']}/"}
    for number in range(len(items(owner, "checks", limit=CHECKS)), CHECKS):
        create(
            owner,
            "checks",
            resource=slugs[number % MACHINES],
            name=f"web {number}",
            kind="http",
            params=params,
        )
