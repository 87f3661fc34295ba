"""Masks uploaded conversations before anything of them is stored."""

import zipfile
from contextlib import suppress
from pathlib import Path

from functions.imports import sources
from functions.imports.claude_code.importer import read_transcripts
from functions.imports.claude_code.models import MaskedUpload
from functions.imports.in_process import InProcessClient
from functions.imports.run import Run
from shared.domain.rights import OWNER
from shared.errors import TooLarge

# The request has to wait for it.
_LARGEST = 50_000_000


def mask_upload(upload: Path, scratch: Path) -> bytes:
    """Return the masked transcripts of an uploaded file or ZIP, in a form that the importer reads."""
    from functions.execution.execute.remote import known_secrets  # It loads the SSH library.

    if _unpacked_size(upload) > _LARGEST:
        raise TooLarge(
            f"An upload of conversations may be at most {_LARGEST // 10**6} MB when unpacked. "
            "For more, use `void import claude-code`."
        )
    run, secrets = Run(InProcessClient([], OWNER), str(upload)), known_secrets()
    with sources.unpacked_source(run, scratch):
        transcripts = [it.without(secrets) for it in read_transcripts(run)]
    return MaskedUpload(masked_transcripts=transcripts, report=run.report).model_dump_json().encode()


def _unpacked_size(upload: Path) -> int:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(upload) as archive:
        return sum(member.file_size for member in archive.infolist())
    return upload.stat().st_size
