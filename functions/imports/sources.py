"""Starts an importer on its source."""

import os
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from functions.imports.kinds import ImportKind
from functions.imports.run import Run
from shared.errors import Invalid, TooLarge

_UNPACKED_BYTES = 20 * 1024**3
_UNPACKED_FILES = 200_000
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")


def run_importer(kind: ImportKind, run: Run, scratch: Path | None = None) -> None:
    """Run the importer, which fills in the run's report. A ZIP is first unpacked below `scratch`."""
    if unknown := sorted(set(run.options) - set(kind.settable)):
        others = ", ".join(kind.settable) or "none"
        raise Invalid(f"This kind of import has no option “{unknown[0]}”. It has: {others}.")
    for name, given in (("map", run.mapping), ("base_url", run.base_url)):
        if given and name not in kind.options:
            raise Invalid(f"This kind of import takes no --{name.replace('_', '-')}.")
    if run.is_url and not kind.server:
        raise Invalid(f"This kind of import reads no server. Give it this: {kind.source}.")
    run.name = run.name or run.source
    with unpacked_source(run, scratch):
        kind.load_importer()(run)
    run.report.space = run.space or "inbox"


@contextmanager
def unpacked_source(run: Run, scratch: Path | None) -> Iterator[None]:
    """If the run's source is a ZIP, make it the unpacked folder, which lasts as long as the block."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        if not run.is_url and _is_zip(run.path):
            run.source = str(_unpack_zip(run.path, Path(folder, run.path.stem)))
            run.uploaded = True
        yield


def _is_zip(path: Path) -> bool:
    if path.is_dir():
        return False
    try:
        with path.open("rb") as file:
            return file.read(4) in _ZIP
    except FileNotFoundError:
        raise Invalid(f"{path} does not exist.") from None
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None


def _unpack_zip(path: Path, folder: Path) -> Path:
    """Unpack a ZIP into `folder`, and return that, or the ZIP's top folder if it has nothing else."""
    folder.mkdir(exist_ok=True)
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
            _check_can_unpack(path, members, folder)
            for member in members:
                member.filename = _member_path(member)
                target = archive.extract(member, folder)
                with suppress(OverflowError, ValueError):
                    os.utime(target, (time.mktime((*member.date_time, 0, 0, -1)),) * 2)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError) as error:
        raise Invalid(f"{path.name} cannot be unpacked: {error}.") from None
    inside = [entry for entry in folder.iterdir() if entry.name != ".DS_Store"]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _check_can_unpack(path: Path, members: list[zipfile.ZipInfo], folder: Path) -> None:
    size = sum(member.file_size for member in members)
    if any(member.flag_bits & 1 for member in members):
        raise Invalid(f"{path.name} is locked with a password. Unpack it first.")
    if size > _UNPACKED_BYTES or len(members) > _UNPACKED_FILES:
        most = f"{_UNPACKED_BYTES >> 30} GB and {_UNPACKED_FILES:,} files"
        raise TooLarge(f"A ZIP may hold at most {most}. Unpack {path.name}, and import the folder.")
    if size > shutil.disk_usage(folder).free:
        raise TooLarge(f"There is no room in {folder.parents[1]} for the {size >> 20} MB in {path.name}.")


def _member_path(member: zipfile.ZipInfo) -> str:
    """Return a member's real path. macOS writes UTF-8 names without saying so, and Windows may write backslashes."""
    name = member.filename
    if not member.flag_bits & 0x800:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return str(PurePosixPath(name.replace("\\", "/")))
