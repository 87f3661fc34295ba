"""Stores the file that an import will read."""

import tempfile
from pathlib import Path, PureWindowsPath

from werkzeug.datastructures import FileStorage

from functions.capture import files
from functions.capture.models import StoredFile
from functions.imports.kinds import KINDS
from shared.adapters.blobs import scratch_folder
from shared.domain.models import strip_unstorable
from shared.errors import Invalid


def store_source(kind: str, upload: FileStorage) -> StoredFile:
    """Store an upload as it is, or only a masked copy if its kind of import makes one."""
    if (mask := KINDS[kind].load_upload_masker()) is None:
        return files.store_upload(upload)
    if not hasattr(upload.stream, "name"):
        raise Invalid(
            "upload: send the file in this request itself, so that it is masked before it is stored"
        )
    upload.stream.flush()
    name = PureWindowsPath(strip_unstorable(upload.filename or "")).name[-50:].strip(".") or "upload"
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        # Errors and warnings name the file.
        (original := Path(folder, name)).symlink_to(upload.stream.name)
        (masked := Path(folder, f"{name}.masked")).write_bytes(mask(original, Path(folder)))
        return files.store_file(masked, upload.filename, None)
