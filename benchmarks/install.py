"""The room that `make run` takes in a fresh clone, beside that of the set-up for tests."""

import subprocess
import tempfile
from pathlib import Path

_ROOT = Path(__file__).parent.parent


def measure(data: Path | None) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", _ROOT, clone], check=True)
        to_run, to_test = (
            _megabytes_after(clone, f".venv/.{target}") for target in ("runnable", "installed")
        )
    return [("The libraries that `make run` installs", f"{to_run} MB; with the tools for tests {to_test} MB")]


def _megabytes_after(clone: str, target: str) -> int:
    subprocess.run(["make", target], cwd=clone, check=True, stdout=subprocess.DEVNULL)
    return int(
        subprocess.check_output(["du", "--summarize", "--block-size=MB", ".venv"], cwd=clone).split(b"MB")[0]
    )
