"""Programs from conda-forge, installed in the cache folder on first need."""

import asyncio
import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from shared.errors import Unavailable
from shared.settings import settings

Program = Literal[
    "postgres",
    "tesseract",
    "nodejs",
    "ollama",
    "llama.cpp",
    "openssh",
    "sops",
    "git",
    "deno",
    "compose",
    "kubernetes",
    "ntfy",
    "gitea",
    "minio",
]

POSTGRES_MAJOR = 18
"""The data folder depends on it."""

# Other packages make a new folder, so that a release that needs them gets them.
_PACKAGES: dict[Program, tuple[str, list[str]]] = {
    "postgres": (f"postgres-{POSTGRES_MAJOR}", [f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8"]),
    "tesseract": ("tesseract-5", ["tesseract 5.*"]),
    "nodejs": ("nodejs", ["nodejs >=20"]),
    "ollama": ("ollama", ["ollama * cpu*"]),
    "llama.cpp": ("llama.cpp", ["llama.cpp * cpu*"]),
    "openssh": ("openssh", ["openssh"]),
    "git": ("git", ["git"]),
    "deno": ("deno", ["deno"]),
    "ntfy": ("ntfy", ["ntfy"]),
    "gitea": ("gitea", ["gitea"]),
    "minio": ("minio", ["minio-server"]),
    "compose": ("compose", ["docker-compose"]),
    "kubernetes": ("kubernetes", ["kubernetes-server", "etcd"]),
    "sops": ("sops", ["go-sops >=3.10", "age"]),
}
_COMPLETE = ".complete"


def find_installed(name: Program) -> Path | None:
    """Return the program's prefix, which holds `bin/`, if it is already installed."""
    prefix = _install_prefix(name)
    return prefix if os.access(prefix / _COMPLETE, os.F_OK) else None


def ensure_installed(name: Program) -> Path:
    """Return the program's prefix, which holds `bin/`. The first call downloads the program."""
    if prefix := find_installed(name):
        return prefix
    try:
        with _world_readable_umask(), lock_installer():
            return find_installed(name) or _install_program(name)
    except Exception as error:
        where = settings().cache
        raise Unavailable(f"Could not install {name} from conda-forge into {where}: {error}") from error


def _install_prefix(name: Program) -> Path:
    return settings().cache / "programs" / _PACKAGES[name][0]


@contextmanager
def _world_readable_umask() -> Iterator[None]:
    # Root's Postgres runs as another user.
    before = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(before)


@contextmanager
def lock_installer() -> Iterator[None]:
    folder = settings().cache / "programs"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _install_program(name: Program) -> Path:
    # A prefix cannot be moved once it is linked, so a marker tells a whole one from an interrupted one.
    prefix = _install_prefix(name)
    downloads = prefix.with_name(".downloads")
    for leftover in (prefix, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    print(f"Downloading {name} into {prefix} (first use only)...", file=sys.stderr, flush=True)
    asyncio.run(_download_packages(_PACKAGES[name][1], prefix, downloads))
    shutil.rmtree(downloads, ignore_errors=True)
    os.sync()
    (prefix / _COMPLETE).touch()
    return prefix


async def _download_packages(specs: list[str], prefix: Path, downloads: Path) -> None:
    import rattler

    progress = sys.stderr.isatty()
    gateway = rattler.Gateway(cache_dir=downloads / "index", show_progress=progress)
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"  {len(records)} packages, {megabytes:.0f} MB", file=sys.stderr, flush=True)
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=progress)
