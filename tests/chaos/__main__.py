"""`make chaos`: two runtimes at work under faults, and then a check of what Void promises."""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.chaos.faults import Faults, plan
from tests.chaos.lab import Lab
from tests.chaos.load import Load
from tests.chaos.promises import Promises

_FEWEST_FAULTS = 9
_BREACHES_SHOWN = 10


def _run(folder, faults, seed, pause):
    began = time.monotonic()

    def say(text):
        print(f"{time.monotonic() - began:6.1f} s  {text}", flush=True)

    with ExitStack() as stack:
        lab = Lab(folder, stack)
        load = Load(lab, seed)
        promises, kinds = Promises(lab, load), plan(faults, seed)
        say(f"Two runtimes are up. Seed: {seed}")
        with load.running():
            (inflicted := Faults(lab, load, seed, pause)).inflict(kinds, say)
        say("The faults are over")
        verdicts = promises.judge()
        figures = {"Faults": dict(Counter(kinds)), "Killed in mid-job": dict(inflicted.caught)}
        for name, figure in (figures | promises.figures()).items():
            print(f"{name}: {figure}")
    for promise, breaches in verdicts.items():
        print(f"{f'BROKEN ({len(breaches)})' if breaches else 'kept':<12}{promise}")
        print("".join(f"    {breach[:1000]}\n" for breach in breaches[:_BREACHES_SHOWN]), end="")
    return not any(verdicts.values())


def _main():
    parser = argparse.ArgumentParser(prog="make chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=200, help="how many (default: 200)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    parser.add_argument(
        "--pause", type=float, default=60, help="seconds that a runtime is paused (default: 60)"
    )
    options = parser.parse_args()
    if options.faults < _FEWEST_FAULTS:
        parser.error(f"--faults must be at least {_FEWEST_FAULTS}, one of each kind")
    if os.geteuid():
        parser.error("it needs root, to boot the lab host that the recorder looks at")
    folder, kept = Path(tempfile.mkdtemp(prefix="void-chaos-")), False
    # None of the developer's own settings may lead a fault to a real Void.
    for name in [name for name in os.environ if name.startswith(("VOID_", "AWS_")) and name != "VOID_CACHE"]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"VOID_DATA": str(folder), "AWS_EC2_METADATA_DISABLED": "true"}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        kept = _run(folder, **vars(options))
    finally:
        if kept:
            shutil.rmtree(folder)
        else:
            print(
                f"Seed {options.seed} failed. The logs and the database are in {folder}.",
                file=sys.stderr,
            )
    sys.exit(not kept)


if __name__ == "__main__":
    _main()
