"""Records the results of the workers. These operations have no route."""

from uuid import UUID

from functions.capture import identity, store
from functions.capture.models import (
    RecordDownload,
    RecordFailure,
    RecordMediaType,
    RecordSummary,
    RecordText,
    Ref,
)
from functions.capture.operations.mail_attachments import add_attachments
from functions.capture.operations.refs import (
    audit_capture_step,
    index_text,
    merge_refs,
    search_names,
)
from functions.capture.pictures.operations import queue_pictures
from functions.capture.queues import SUMMARISE, enqueue_job, enqueue_read
from functions.capture.recordings import sites
from functions.capture.recordings.models import RecordPlayer, RecordRecording, TranscribeJob, VideoJob
from functions.search import indexing
from functions.workspace.operations import items
from shared.context import Context
from shared.domain.models import Output, fit_title
from shared.operation import command


@command("capture.record_download", owner_only=True)
def record_download(ctx: Context, args: RecordDownload) -> Output:
    """Store a fetched copy, unless the URL leads to something that the space already holds."""
    with ctx.db.reusing_plans():
        return _store_download(ctx, args)


def _store_download(ctx: Context, args: RecordDownload) -> Output:
    ref, landed = _resolve_redirect(ctx, args.id, args.url)
    if ref is None:
        return Output()
    store.set_download(ctx.db, ref.id, args.file.ref_kind(args.url), args.file, landed)
    store.add_snapshot(ctx.db, ref.id, args.file, args.url, lan_address=args.lan_address)
    for number, later in enumerate(args.later_pages, 2):
        store.add_snapshot(ctx.db, ref.id, later.file, later.url, page=number)
    audit_capture_step(ctx, ref, "download", {"url": args.url, "sha256": args.file.sha256})
    if args.text:
        return record_text(ctx, RecordText(id=ref.id, text=args.text, bulk=args.bulk))
    if downloaded := store.lock_for_work(ctx.db, ref.id):
        indexing.update_labels(ctx, items.search_document(downloaded, names=search_names(downloaded)))
        enqueue_read(ctx, downloaded, bulk=args.bulk)
    return Output()


@command("capture.record_reading", owner_only=True)
def record_text(ctx: Context, args: RecordText) -> Output:
    """Make a file's text searchable, unless a newer snapshot has come in since."""
    before = store.lock_for_work(ctx.db, args.id)
    if before is None or before.sha256 != args.text.sha256:
        return Output()
    title = fit_title(args.text.title)
    args.text.warnings += add_attachments(ctx, before, args.text.attachments, bulk=args.bulk)
    store.set_text(ctx.db, before.id, args.text, title)
    after = before.with_changes(title=before.given_title or title or before.title)
    index_text(ctx, after, args.text.sections, bulk=args.bulk, then=SUMMARISE)
    queue_pictures(ctx, after.id, has_pictures=args.text.has_pictures, offline=args.offline, bulk=args.bulk)
    audit_capture_step(ctx, after, "index", {"status": "indexed", "title": after.title})
    return Output()


@command("capture.record_media_type", owner_only=True)
def record_media_type(ctx: Context, args: RecordMediaType) -> Output:
    """Correct the type of a file that an earlier release could not read, and have it read."""
    ref = store.lock_for_work(ctx.db, args.id)
    if ref and ref.sha256 == args.sha256:
        store.set_media_type(ctx.db, ref.id, args.sha256, args.media_type)
        enqueue_read(ctx, ref.with_changes(media_type=args.media_type), bulk=True)
    return Output()


@command("capture.record_failure", owner_only=True)
def record_failure(ctx: Context, args: RecordFailure) -> Output:
    """Record why a capture failed. Its URL or file stays, and so does an earlier good copy."""
    if ref := store.lock_for_work(ctx.db, args.id):
        store.set_error(ctx.db, ref.id, args.error, args.code, final=True)
        audit_capture_step(ctx, ref, "fail", {"error": args.error})
    return Output()


@command("capture.record_summary", owner_only=True)
def record_summary(ctx: Context, args: RecordSummary) -> Output:
    """Store the summary, which is the last step of a capture. It is derived from the text, so it is not audited."""
    if args.model:
        store.set_model_summary(ctx.db, args)
    else:
        store.set_extractive_summary(ctx.db, args)
    return Output()


def _resolve_redirect(ctx: Context, ref_id: UUID, url: str) -> tuple[Ref | None, str | None]:
    """Return the reference that still needs a fetch which ended at `url`, and that URL's identity.

    A reference that redirects to an existing one is merged into it.
    """
    if (ref := store.lock_for_work(ctx.db, ref_id)) is None:
        return None, None
    landed = identity.redirect_identity(ref.source_url or url, url)
    if not landed or ref.sha256:
        return ref, landed
    twin = store.lock_duplicate(ctx.db, ref.space_id, landed, but=ref.id)
    if not twin or twin.deleted_at or ref.deleted_at:
        return ref, landed
    ref = merge_refs(ctx, ref, twin)
    return None if ref.sha256 else ref, identity.redirect_identity(ref.source_url or url, url)


@command("capture.record_player", owner_only=True)
def record_player(ctx: Context, args: RecordPlayer) -> Output:
    """Record that a URL leads to a recording, and queue it for yt-dlp."""
    ref, landed = _resolve_redirect(ctx, args.id, args.url)
    if ref:
        store.mark_as_recording(ctx.db, ref.id, landed)
        # Elsewhere yt-dlp follows the redirects itself, so that the fetch rule sees every host on the way.
        url = args.url if sites.is_recording_url(args.url) else ref.source_url
        enqueue_job(ctx, "video", VideoJob(id=ref.id, url=url, page=args.page), bulk=args.bulk)
    return Output()


@command("capture.record_recording", owner_only=True)
def record_recording(ctx: Context, args: RecordRecording) -> Output:
    """Store a recording with its captions or, if it has none, queue it for Whisper."""
    ref = store.lock_for_work(ctx.db, args.id)
    if ref is None or (args.url is None and ref.sha256 != args.text.sha256):
        return Output()
    if args.url:
        _store_snapshots(ctx, ref, args)
    store.set_kind(ctx.db, ref.id, args.kind)
    if not args.to_transcribe:
        return record_text(ctx, RecordText(id=ref.id, text=args.text, bulk=args.bulk))
    title = fit_title(args.text.title)
    if store.set_preview(ctx.db, ref.id, args.text, title):
        ref = ref.with_changes(kind=args.kind, title=ref.given_title or title or ref.title)
        index_text(ctx, ref, args.text.sections, bulk=args.bulk)
        audit_capture_step(ctx, ref, "index", {"title": ref.title})
    enqueue_job(ctx, "transcribe", TranscribeJob(id=ref.id, text=args.text), bulk=args.bulk)
    return Output()


def _store_snapshots(ctx: Context, ref: Ref, args: RecordRecording) -> None:
    if args.page:
        store.add_snapshot(ctx.db, ref.id, args.page.file, args.page.url)
    if args.file:
        store.add_snapshot(ctx.db, ref.id, args.file, args.url)
    store.set_file(ctx.db, ref.id, args.file)
    audit_capture_step(ctx, ref, "download", {"url": args.url, "sha256": args.text.sha256})
