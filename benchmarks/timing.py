import json
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.client import HTTPConnection
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil

from tests.support.runtime import Runtime


class Connection:
    """The owner's, kept open. httpx would add a millisecond of its own to every request."""

    def __init__(self, runtime: Runtime) -> None:
        self._address = urlsplit(runtime.url).netloc
        self._headers = {"Authorization": f"Bearer {runtime.token}"}
        self._open, self._used_at = HTTPConnection(self._address), time.monotonic()

    def json(self, path: str, body: object = None, /, **query: object) -> Any:
        """GET, or POST if there is a body."""
        if time.monotonic() - self._used_at > 60:
            self._open.close()
        method, sent = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self._open.request(method, f"{path}?{urlencode(query)}", sent, self._headers)
        reply = self._open.getresponse()
        content, self._used_at = reply.read(), time.monotonic()
        assert reply.status < 300, content
        return json.loads(content)


class Latency(NamedTuple):
    """In milliseconds."""

    p50: float
    p95: float

    def __str__(self) -> str:
        return f"p50 {self.p50:.1f} ms, p95 {self.p95:.1f} ms"


def seconds(action: Callable[..., object], *args: object) -> float:
    started = time.perf_counter()
    action(*args)
    return time.perf_counter() - started


def latency(times: Iterable[float]) -> Latency:
    return Latency(*np.percentile([each * 1000 for each in times], [50, 95]).tolist())


def cpu_seconds(pid: int) -> float:
    """Of a process and all below it, those that have ended included."""
    root, total = psutil.Process(pid), 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def sample_memory(runtime: Runtime, seconds: float) -> list[float]:
    """Return the megabytes that Void and its Postgres use, every two seconds."""
    samples, deadline = [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        total = 0
        for process in (psutil.Process(runtime.process.pid), *runtime.children()):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        samples.append(total / 1e6)
        time.sleep(2)
    return samples
