"""Runs the benchmarks, each on a Void of its own, and prints a table. docs/performance.md has the method."""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from inspect import signature
from multiprocessing import get_context
from pathlib import Path

from tests.support.runtime import Runtime

# What each one reads in the data folder.
_BENCHMARKS = {
    "articles": "articles",
    "documents": "documents",
    "retrieval": "retrieval",
    "known_items": "homelab-docs",
    "scale": "retrieval",
    "embedder": "retrieval",
    "intake": "articles",
    "speech": "speech",
    "imports": "imports",
    "mirrors": "homelab-docs",
    "lists": None,
    "pages": None,
    "mcp_sizes": None,
    "commands": "commands.jsonl",
    "masking": "homelab-docs",
    "footprint": None,
    "install": None,
    "probes": None,
    "brief": None,
    "attention": None,
    "looks": None,
    "causes": None,
}


def _rows(name: str, data: Path | None) -> list[tuple[str, str]]:
    reads = _BENCHMARKS[name]
    if reads and not (data and (data / reads).exists()):
        return [(name, f"not run: DATA should name a folder that holds `{reads}`")]
    measure = import_module(f"benchmarks.{name}").measure
    if "runtime" not in signature(measure).parameters:
        return measure(data)
    with tempfile.TemporaryDirectory() as folder, Runtime(folder) as runtime:
        return measure(runtime, data) if reads else measure(runtime)


def _print_rows(name: str, data: Path | None) -> None:
    for label, figure in _rows(name, data):
        print(f"| {label} | {figure} |", flush=True)


def _run_alone(name: str, data: Path | None) -> bool:
    """Each has a process of its own: libraries that an earlier one loaded would take a share of Void's memory."""
    process = get_context("fork").Process(target=_print_rows, args=(name, data))
    process.start()
    process.join()
    if process.exitcode:
        print(f"| {name} | failed; the cause is on standard error |", flush=True)
    return not process.exitcode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), default=os.environ.get("DATA"))
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Only these, of: {', '.join(_BENCHMARKS)}.")
    options = parser.parse_args()
    if unknown := set(options.names) - set(_BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    print("| Measure | Result |\n|---|---|", flush=True)
    succeeded = [_run_alone(name, options.data) for name in options.names or _BENCHMARKS]
    sys.exit(not all(succeeded))
