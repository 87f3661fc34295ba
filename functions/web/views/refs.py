"""A reference: its text, its original, and its dated copies."""

from dataclasses import dataclass
from uuid import UUID

from flask import Response

from functions.activity.jobs import list_jobs
from functions.activity.jobs_store import QueuedJob
from functions.capture import files
from functions.capture.formats import INLINE_TYPES, is_recording
from functions.capture.highlights.operations import list_highlights
from functions.capture.models import Ref
from functions.capture.operations import refs
from functions.capture.operations.capturing import recapture
from functions.capture.recordings.sites import url_at_time
from functions.enrich.filing import MIN_SIMILARITY, suggest_filing
from functions.search.models import Section
from functions.search.operations import find_similar
from functions.web import snapshots
from functions.web.addresses import parent_url
from functions.web.article import render_article
from functions.web.view import Screen, View, Visit, command_view, trash_view
from functions.web.views.links import find_owning_pages, linked_items
from shared.domain.models import BODY_LENGTH
from shared.errors import NotFound

INLINE_IMAGE_TYPES = {media_type for media_type in INLINE_TYPES if media_type.startswith("image/")}
_INGEST_QUEUES = ("url", "pdf", "image", "file", "video", "transcribe")


def _preview_kind(ref: Ref) -> str | None:
    """Return how the original can be shown: as a PDF, image, audio, video or snapshot, or not at all."""
    if ref.media_type == "application/pdf":
        return None if ref.error_code in ("locked", "damaged") else "pdf"
    if ref.kind in ("video", "audio"):
        return None
    if ref.media_type in INLINE_IMAGE_TYPES or ref.has_thumbnail:
        return "image"
    if is_recording(ref.media_type):
        return (ref.media_type or "").partition("/")[0]
    return "snapshot" if ref.media_type in snapshots.HTML_TYPES else None


@dataclass(frozen=True)
class RecordingPlayer:
    stored: bool
    element: str
    site: str | None
    start: int
    has_lines: bool

    def url_at(self, seconds: float) -> str:
        return url_at_time(self.site or "", seconds)


def _build_player(visit: Visit, ref: Ref, sections: list[Section]) -> RecordingPlayer:
    return RecordingPlayer(
        stored=is_recording(ref.media_type),
        element="audio" if ref.metadata.get("sound_only") else ref.kind,
        site=None if ref.kind == "text" else ref.metadata.get("watch_url") or ref.source_url,
        start=max(0, visit.request.args.get("t", 0, type=int)),
        has_lines=any(section.line_seconds for section in sections),
    )


def _pending_ingest_job(visit: Visit, ref: Ref) -> QueuedJob | None:
    """Return the queued or running job that fetches or reads this reference."""
    jobs = visit.call(list_jobs, entity_id=ref.id).items if visit.may_call(list_jobs) else []
    return next((job for job in jobs if job.queue in _INGEST_QUEUES), None)


def _show_ref(visit: Visit, id: UUID) -> Screen:
    ref = visit.call(refs.get_ref, id=id)
    preview = _preview_kind(ref)
    tab = visit.request.args.get("tab") or ("reader" if preview == "snapshot" else "original")
    reading = tab == "reader" or not preview
    is_timed = ref.kind in ("video", "audio") or "transcribed_by" in ref.metadata
    is_prose = not is_timed and (
        ref.kind in ("url", "text")
        or ref.media_type in (*snapshots.HTML_TYPES, "text/markdown")
        or "document" in ref.metadata
    )
    sections = [] if is_prose else visit.call(refs.get_text, id=id).sections
    return Screen(
        "refs/ref.html",
        ref=ref,
        reading=reading,
        preview=preview,
        image="file" if ref.media_type in INLINE_IMAGE_TYPES else "thumbnail",
        article=render_article(visit, ref) if is_prose and ref.body_text and reading else None,
        longest=BODY_LENGTH,
        sections=sections,
        recording=_build_player(visit, ref, sections) if is_timed else None,
        job=_pending_ingest_job(visit, ref),
        snapshots=visit.query(refs.list_snapshots, id=id),
        highlights=visit.list_all(list_highlights, id=id),
        connections=linked_items(visit, ref),
        owner=find_owning_pages(visit, [ref.id]).get(ref.id),
    )


def _show_related(visit: Visit, id: UUID) -> Screen:
    """Show similar items and suggested places. This loads after the page, because it compares vectors."""
    ref = visit.call(refs.get_ref, id=id)
    offered = [] if ref.project_id else visit.call(suggest_filing, id=ref.id).items
    elsewhere = [place for place in offered if place.project_id or place.space_id != ref.space_id]
    alike = [hit for hit in visit.call(find_similar, id=ref.id, limit=5).items if hit.score >= MIN_SIMILARITY]
    return Screen("refs/related.html", ref=ref, suggestions=elsewhere[:2], alike=alike)


def _send_file(visit: Visit, id: UUID) -> Response:
    file = visit.query(refs.get_file, id=id)
    return files.file_response(visit.request, file, download="download" in visit.request.args)


def _send_thumbnail(visit: Visit, id: UUID) -> Response:
    return files.file_response(visit.request, visit.call(refs.get_thumbnail, id=id))


def _show_snapshot(visit: Visit, id: UUID) -> Response:
    file = visit.query(refs.get_file, id=id)
    if file.media_type not in snapshots.HTML_TYPES:
        raise NotFound("This copy is not a web page. Download it instead.")
    return snapshots.render_snapshot(file)


def _send_screenshot(visit: Visit, id: UUID) -> Response:
    return snapshots.send_screenshot(visit.query(refs.get_file, id=id))


VIEWS = [
    View("GET", "/refs/<uuid:id>", _show_ref),
    View("GET", "/refs/<uuid:id>/related", _show_related),
    View("GET", "/refs/<uuid:id>/file", _send_file),
    View("GET", "/refs/<uuid:id>/thumbnail", _send_thumbnail),
    View("GET", "/refs/<uuid:id>/snapshot", _show_snapshot),
    View("GET", "/refs/<uuid:id>/screenshot", _send_screenshot),
    command_view("/refs/<uuid:id>", refs.update_ref),
    command_view("/refs/<uuid:id>/recapture", recapture, "Capturing it again."),
    trash_view("/refs/<uuid:id>/delete", refs.delete_ref, to=lambda ref: f"{parent_url(ref)}/refs"),
]
