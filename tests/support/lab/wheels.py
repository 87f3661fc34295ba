"""What a lab host, which has no network, needs to install Void from its source."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from shared.settings import settings

_CHECKOUT = Path(__file__).parents[3]
_LAB_PYTHON = "--python-version=3.11"
_BUILD_TOOLS = "uv\nhatchling\n"
_DOWNLOADERS = 4
# The build would fetch these from npm if they were missing.
_BROWSER_LIBRARIES = "functions/web/static/vendor"


def ensure_wheels():
    """Return a folder with Void's pinned libraries and its build tools. The first call downloads them."""
    recipe = b"".join((_CHECKOUT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock"))
    wheels = settings().cache / "lab" / f"wheels-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not wheels.exists():
        wheels.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".downloading-", dir=wheels.parent) as unfinished:
            _download(Path(unfinished))
            for outdated in wheels.parent.glob("wheels-*"):
                shutil.rmtree(outdated)
            Path(unfinished, "wheels").rename(wheels)
    return wheels


def copy_source(folder):
    """Copy the checkout as a user has it, without its environment."""
    listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!tests", ":!docs"]
    for name in subprocess.check_output(listed, cwd=_CHECKOUT, text=True).split("\0"):
        if (_CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(_CHECKOUT / name, folder / name)
    shutil.copytree(_CHECKOUT / _BROWSER_LIBRARIES, folder / _BROWSER_LIBRARIES)


def _download(folder):
    resolve = [
        Path(sys.executable).with_name("uv"),
        "pip",
        "compile",
        "--no-header",
        "--no-annotate",
        _LAB_PYTHON,
    ]
    resolve += ["-c", "requirements.lock", "pyproject.toml", "-"]
    pins = subprocess.check_output(resolve, input=_BUILD_TOOLS, text=True, cwd=_CHECKOUT).split()
    download = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "-qq",
        "--no-deps",
        _LAB_PYTHON,
        "-d",
        folder / "wheels",
    ]
    # pip waits for one file at a time.
    running = [subprocess.Popen([*download, *pins[n::_DOWNLOADERS]]) for n in range(_DOWNLOADERS)]
    assert {it.wait() for it in running} == {0}, "The libraries could not be downloaded."
