"""Stores each of Claude Code's conversations as one reference."""

from pathlib import PureWindowsPath

from functions.imports.claude_code.models import ImportTranscripts, Transcript
from functions.imports.references import store
from functions.imports.references.models import Folder, ImportReferences, Reference
from functions.imports.references.operations import import_references
from shared.context import Context
from shared.domain.digests import sha256_hex
from shared.domain.import_reports import ImportReport
from shared.domain.models import fit_title
from shared.operation import command

_SOURCE_KIND = "claude-code"


@command("imports.claude_code", owner_only=True)
def import_transcripts(ctx: Context, args: ImportTranscripts) -> ImportReport:
    """Import Claude Code's conversations, with Void's own secrets masked. One that has grown is updated."""
    from functions.execution.execute.remote import known_secrets  # It loads the SSH library.

    # A store may be slow, so it is asked before the first statement, which begins the transaction.
    secrets = known_secrets()
    transcripts = [it.without(secrets) for it in args.items]
    ctx.db.lock("import")
    versions = store.imported_file_keys(ctx.db, _SOURCE_KIND, [it.session_id for it in transcripts])
    report, items = ImportReport(), []
    for transcript in transcripts:
        if transcript.version < (versions.get(transcript.session_id) or ""):
            report.skip(transcript.title, "Void has a later copy of this conversation")
        else:
            versions[transcript.session_id] = transcript.version
            items.append(_as_reference(transcript))
    batch = ImportReferences(
        space=args.space, dry_run=args.dry_run, source_kind=_SOURCE_KIND, items=items, mirrored=True
    )
    report.add(import_references(ctx, batch))
    return report


def _as_reference(transcript: Transcript) -> Reference:
    # This kind of path takes both kinds of slash.
    project = fit_title(PureWindowsPath(transcript.folder).name)
    return Reference(
        external_id=transcript.session_id,
        file_key=transcript.version,
        label=transcript.title,
        given_title=transcript.title,
        text=transcript.text,
        tags=["claude code"],
        created_at=transcript.started_at,
        folder=Folder(id=sha256_hex(transcript.folder), name=project) if project else None,
    )
