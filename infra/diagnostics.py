"""The checks of `void doctor`. They install and change nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal

from functions.capture.readers.tesseract import tesseract_command
from functions.capture.recordings import ytdlp
from functions.search.words import search_language
from infra.backups.doctor_checks import check_backups
from infra.cli.client import VoidClient
from infra.cli.environment import ClientSettings
from infra.migrate import connect
from infra.reader_checks import check_browser, check_confinement
from shared.adapters import claude_code, ollama, programs
from shared.adapters.blobs import blob_location, open_blob_store
from shared.adapters.embedders import configured_embedder
from shared.adapters.openai import catalogue
from shared.auth import SAFE_LENGTH
from shared.confinement.calls import find_program
from shared.disks import measure_disk
from shared.domain.models import one_line
from shared.errors import Unauthorized, Unavailable, VoidError
from shared.model_settings import model_settings
from shared.settings import settings
from shared.storage_health import find_folder_problem

Finding = tuple[Literal["ok", "note", "fail"], str]

_LOW_DISK_BYTES = 2 * 1024**3


def run_checks() -> Iterator[tuple[str, Finding]]:
    # This reports a wrong setting once, and not in every check.
    settings()
    for name, check in _CHECKS.items():
        try:
            if finding := check():
                yield name, finding
        except VoidError as error:
            yield name, ("fail", one_line(error.message))


def _check_data_folder() -> Finding:
    folder = settings().data
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return "fail", f"{folder} cannot be written. Fix that, or choose another with VOID_DATA."
    if nearest == folder and (problem := find_folder_problem()):
        return "fail", f"{folder}: {problem.message} Void can store nothing."
    free = (disk := measure_disk(folder)).free_bytes
    if free < max(disk.warning_bytes, _LOW_DISK_BYTES):
        return "note", f"{folder} has only {free >> 20} MB free. Once it is full, Void can store nothing."
    return "ok", f"{folder}{'' if nearest == folder else ' (`void up` makes it)'}, {free >> 30} GB free"


def _check_database() -> Finding:
    if not (url := settings().database_url):
        if prefix := programs.find_installed("postgres"):
            return "ok", f"embedded Postgres {programs.POSTGRES_MAJOR}, in {prefix}"
        return "note", "Postgres is not installed yet. `void up` downloads it."
    with connect(url) as connection:
        vector = connection.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'").rowcount
        is_superuser = connection.info.parameter_status("is_superuser") == "on"
        found = f"Postgres {connection.info.server_version // 10_000} at {connection.info.host}"
    if vector and is_superuser:
        return "note", f"{found}, as a superuser. Give Void a lesser role: see VOID_DATABASE_ADMIN_URL."
    return ("ok", found) if vector else ("fail", f"{found} lacks pgvector. Install it there.")


def _check_stored_files() -> Finding:
    if not (url := settings().blob_url):
        return "ok", f"in {blob_location()}"
    open_blob_store(url).find("0" * 64)
    if next(open_blob_store(settings().data / "blobs").list_all(), None):
        return "note", f"in {url}, but some are still in the data folder. `void blobs move` moves them."
    return "ok", f"in {url}"


def _check_server() -> Finding:
    try:
        void = VoidClient()
        if (me := void.get("/api/me"))["kind"] != "owner":
            return "ok", f"running at {void.url}; the token is {me['name']}'s"
        jobs = void.get("/api/jobs/summary")
        paused = [each["name"] for each in void.get("/api/jobs/backlogs")["items"] if each["paused"]]
    except (Unauthorized, Unavailable) as error:
        if settings().url:
            return "fail", error.message
        return "note", f"not running at {ClientSettings().url()}. Start it with `void up`."
    state = f"running at {void.url}; jobs: {jobs['pending']} pending, {jobs['running']} running, {jobs['dead']} dead"
    if paused:
        return "note", f"{state}; paused: {', '.join(paused)}. `void jobs resume NAME` ends a pause."
    return ("note", f"{state}. See why under Jobs, or at /api/jobs/dead.") if jobs["dead"] else ("ok", state)


def _check_standby() -> Finding | None:
    """Report standby, and say nothing if Void has taken over or cannot be asked."""
    with suppress(VoidError):
        if VoidClient().get("/api/standby")["on_standby"]:
            return "note", (
                "this Void was restored, and does not probe, alert, poll or back up. "
                "Once the old one is off, run `void take-over`."
            )
    return None


def _check_ocr() -> Finding:
    if not (find_program("tesseract") or programs.find_installed("tesseract")):
        return "note", "tesseract is not installed yet. The first scan or screenshot downloads it (210 MB)."
    return "ok", f"{tesseract_command()[0]}, reading {settings().ocr_language}"


def _check_video() -> Finding:
    return "ok", f"yt-dlp {ytdlp.version()}. If a site stops working, run `void update-yt-dlp`."


def _check_speech() -> Finding:
    from functions.capture.recordings import whisper

    name, device = settings().whisper_model, "the GPU" if whisper.compute_device() == "cuda" else "the CPU"
    if whisper.find_local_model():
        return "ok", f"Whisper {name}, on {device}"
    return "note", f"Whisper {name} is not downloaded yet. The first recording without captions does that."


def _check_search() -> Finding:
    stems, chosen = f"word stems: {search_language()}", configured_embedder()
    if model_settings().embedder == "builtin" and not any((settings().cache / "models").glob("**/*.onnx")):
        return "note", f"{stems}; the embedding model is not downloaded yet. `void up` does that."
    chosen.embed_query("Is the model answering?")
    return "ok", f"{stems}; embeddings: {chosen.model}"


def _check_ollama() -> Finding | None:
    if not model_settings().ollama_url:
        # The choice in the browser is in the database, which the doctor does not start.
        if model_settings().summary_model:
            return None
        advice = "Connect it under Settings, Models. If you have, start Void and ask again."
        return "ok", f"not connected, so summaries are extracts. {advice}"
    return "ok", f"{model_settings().ollama_model}, with a context of {ollama.context_size():,} tokens"


def _check_model_server() -> Finding | None:
    chosen = model_settings()
    if (server := chosen.openai_server) is None:
        return None
    model = catalogue.fetch_model(server, chosen.openai_model)
    return "ok", f"{model.name} at {server.url}, with a context of {model.context:,} tokens"


def _check_embedding_server() -> Finding | None:
    if (server := model_settings().openai_embed_server) is None:
        return None
    catalogue.list_embedding_models(server)
    return "ok", f"{server.url} answers"


def _check_claude_code() -> Finding | None:
    if not settings().claude_program:
        return None
    return "ok", f"{claude_code.find_program()}. Test its login under Settings, Models."


def _check_access() -> Finding:
    if 0 < len((settings().owner_token or "").strip()) < SAFE_LENGTH:
        return (
            "note",
            f"VOID_OWNER_TOKEN is short enough to guess. Use {SAFE_LENGTH} random characters, or unset it.",
        )
    if not (issuer := settings().access_team):
        return "ok", "by token. Behind Cloudflare Tunnel, set VOID_ACCESS_TEAM too."
    from shared.adapters import access

    access.fetch_keys(issuer)
    return "ok", f"by token, and through {issuer} for {', '.join(settings().access_emails)}"


_CHECKS: dict[str, Callable[[], Finding | None]] = {
    "Data folder": _check_data_folder,
    "Database": _check_database,
    "Stored files": _check_stored_files,
    "Backups": check_backups,
    "Void": _check_server,
    "Standby": _check_standby,
    "Access": _check_access,
    "Readers": check_confinement,
    "Browser": check_browser,
    "OCR": _check_ocr,
    "Video": _check_video,
    "Speech": _check_speech,
    "Search": _check_search,
    "Ollama": _check_ollama,
    "Model server": _check_model_server,
    "Embeddings": _check_embedding_server,
    "Claude Code": _check_claude_code,
}
