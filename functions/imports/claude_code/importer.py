"""Claude Code's saved conversations. They are masked where they are read, and the files themselves are not sent."""

from collections.abc import Iterator
from pathlib import Path

from functions.imports.claude_code.models import BATCH, MaskedUpload, Transcript
from functions.imports.claude_code.sessions import Session, read_session
from functions.imports.claude_code.transcripts import CUT, write_transcript
from functions.imports.files import path_as_text
from functions.imports.run import Run
from shared.errors import Invalid

_BATCH_LENGTH = 500_000
_MASKED_UPLOAD = b'{"masked_transcripts":'
_NOT_A_SESSION = "it is not a session file of Claude Code"


def import_claude_code(run: Run) -> None:
    batch: list[Transcript] = []
    for transcript in read_transcripts(run):
        if len(batch) == BATCH or sum(len(it.text) for it in batch) > _BATCH_LENGTH:
            _submit(run, batch)
            batch = []
        batch.append(transcript)
    _submit(run, batch)


def _submit(run: Run, batch: list[Transcript]) -> None:
    run.submit("/api/imports/claude-code", items=[it.model_dump(mode="json") for it in batch])


def read_transcripts(run: Run) -> Iterator[Transcript]:
    if upload := _read_masked_upload(run.path):
        run.report.add(upload.report)
        yield from run.track(upload.masked_transcripts)
        return
    paths, is_recognised = _find_session_files(run.path), False
    for path in run.track(paths):
        name = path_as_text(path.relative_to(run.path) if run.path.is_dir() else Path(path.name))
        with run.skip_on_error(name):
            session = read_session(path)
            is_recognised |= session.is_from_claude_code
            if transcript := _transcript_or_skip(run, name, session, is_alone=len(paths) == 1):
                yield transcript
    if not is_recognised:
        reason = run.report.skipped[0].reason if run.report.skipped else _NOT_A_SESSION
        raise Invalid(
            f"{path_as_text(Path(paths[0].name))}: {reason}. Give ~/.claude/projects, or a file in it."
        )


def _read_masked_upload(path: Path) -> MaskedUpload | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if file.read(len(_MASKED_UPLOAD)) != _MASKED_UPLOAD:
            return None
    try:
        return MaskedUpload.model_validate_json(path.read_bytes())
    except ValueError:
        raise Invalid(f"{path.name}: {_NOT_A_SESSION}.") from None


def _find_session_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    # In ~/.claude itself, the other JSONL files are no conversations.
    root = source / "projects" if (source / "projects").is_dir() else source
    found = [it for it in root.rglob("*.jsonl") if it.is_file() and it.parent.name != "subagents"]
    if not found:
        raise Invalid(
            f"There are no .jsonl files in {source.name}. Claude Code keeps them in ~/.claude/projects."
        )
    return sorted(found)


def _transcript_or_skip(run: Run, name: str, session: Session, *, is_alone: bool) -> Transcript | None:
    if lines := session.unreadable_lines if session.is_from_claude_code else []:
        more = f", and so are {len(lines) - 1} more" if len(lines) > 1 else ""
        run.warn(name, f"line {lines[0]} is cut off or damaged{more}. The other lines were read")
    if not (session.id and any(not getattr(step, "is_command", False) for step in session.steps)):
        # Claude Code leaves many such files, which are not worth a line each.
        if is_alone or not session.is_from_claude_code:
            run.skip(name, "it holds no conversation" if session.is_from_claude_code else _NOT_A_SESSION)
        return None
    transcript = write_transcript(session)
    if CUT in transcript.text:
        run.warn(name, "it is too long, so its tools and its middle are left out")
    return transcript
