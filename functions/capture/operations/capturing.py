"""Captures a URL, a text or a file. The slow part, fetching and reading, is queued."""

from typing import Any

from functions.capture import identity, store, titles
from functions.capture.models import Attach, Capture, CaptureFile, ExtractedText, NewRef, Ref
from functions.capture.operations.refs import audit_capture_step, save_ref, search_names
from functions.capture.queues import SUMMARISE, enqueue_fetch, enqueue_read
from functions.search.models import Section
from functions.workspace.models import CreateLink
from functions.workspace.operations import items, links
from shared.context import Context
from shared.domain.models import ById
from shared.errors import Conflict
from shared.operation import command


class _PastedRef(Ref):
    """Carries the text into the diff, which is all that the owner sees of a draft."""

    text: str


@command("capture.capture")
def capture(ctx: Context, args: Capture) -> Ref:
    """Capture a URL or a text. What the space already holds is not added again: that reference is returned."""
    url = args.url or identity.parse_lone_url(args.text or "")
    with ctx.db.reusing_plans():
        return _capture_url(ctx, args, url) if url else _capture_text(ctx, args, args.text or "")


@command("capture.upload")
def capture_file(ctx: Context, args: CaptureFile) -> Ref:
    """Capture an uploaded file, whose kind is decided from its bytes."""
    file, place = args.file, items.new_item_fields(ctx, args)
    if known := _merge_into_existing(ctx, args, place, file.sha256):
        return _restart_capture(ctx, known, bulk=args.bulk) if known.status == "failed" else known
    fields = file.model_dump(exclude={"format"}) | {"kind": file.ref_kind(None)}
    ref = _add_ref(ctx, args, place, file.sha256, titles.title_from_file(file), **fields)
    store.add_snapshot(ctx.db, ref.id, file, None)
    items.sync_tags_index_and_audit(ctx, None, ref, "", names=search_names(ref), bulk=args.bulk)
    enqueue_read(ctx, ref, bulk=args.bulk)
    return ref


@command("attachments.attach")
def attach(ctx: Context, args: Attach) -> Ref:
    """Attach a file to anything. It is a reference like any other, so its text is searchable too."""
    target = items.get_stub(ctx, args.entity_type, args.entity_id)
    ref = capture_file(ctx, CaptureFile(space=str(target.space_id), file=args.file, reading_list=False))
    link = CreateLink(
        from_type=target.type, from_id=target.id, to_type="ref", to_id=ref.id, relation="attachment"
    )
    links.create_link(ctx, link)
    return ref


@command("refs.recapture")
def recapture(ctx: Context, args: ById) -> Ref:
    """Fetch a URL again and keep a new dated snapshot, or read an uploaded file again."""
    ref = store.get(ctx.db, args.id, lock=True)
    if not (ref.source_url or ref.sha256):
        raise Conflict("Pasted text has no source to capture again.")
    ctx.additive = True
    return _restart_capture(ctx, ref)


def retry_capture(ctx: Context, ref: Ref, *, bulk: bool) -> None:
    """Capture again a locked reference that failed, or a link that was never fetched."""
    if not (ref.error or ref.status == "failed" or _is_only_a_link(ref)):
        raise Conflict(f"“{ref.title}” has not failed.", code="not_failed")
    _restart_capture(ctx, ref, bulk=bulk)


def _is_only_a_link(ref: Ref) -> bool:
    return ref.kind == "url" and ref.status == "enriched" and not ref.sha256


def _capture_url(ctx: Context, args: Capture, url: str) -> Ref:
    key, place = identity.url_identity(url), items.new_item_fields(ctx, args)
    if known := _merge_into_existing(ctx, args, place, key):
        if not (args.recapture or known.status == "failed" or _is_only_a_link(known)):
            return known
        # Only the address that the owner typed is trusted, not another that redirects to it.
        typed_by_owner = ctx.actor.kind == "owner" and identity.url_identity(known.source_url or url) == key
        return _restart_capture(ctx, known, bulk=args.bulk, typed_by_owner=typed_by_owner)
    ref = _add_ref(ctx, args, place, key, titles.title_from_url(url), kind="url", source_url=url)
    # Unless it waits in a backlog, its text follows at once, and embedding the address would only delay that.
    items.sync_tags_index_and_audit(
        ctx, None, ref, "", names=search_names(ref), bulk=args.bulk, embed=args.bulk
    )
    enqueue_fetch(ctx, ref.id, bulk=args.bulk)
    return ref


def _capture_text(ctx: Context, args: Capture, text: str) -> Ref:
    key, place = identity.text_identity(text, args.title), items.new_item_fields(ctx, args)
    if known := _merge_into_existing(ctx, args, place, key):
        return known
    ref = _add_ref(ctx, args, place, key, titles.title_from_text(text), kind="text", status="indexed")
    store.set_text(ctx.db, ref.id, ExtractedText(sha256=None, sections=[Section(text=text)]), None)
    pasted, names = _PastedRef(**dict(ref), text=text), search_names(ref)
    items.sync_tags_index_and_audit(ctx, None, pasted, text, names=names, bulk=args.bulk, then=SUMMARISE)
    return ref


def _add_ref(ctx: Context, args: NewRef, place: dict[str, Any], key: str, title: str, **fields: Any) -> Ref:
    fields["reading_state"] = "unread" if args.reading_list else None
    ref = Ref(**place, **fields, title=args.title or title, given_title=args.title, note=args.note)
    store.insert(ctx.db, [(ref, key, title)], typed_by_owner=ctx.actor.kind == "owner")
    return ref


def _merge_into_existing(ctx: Context, args: NewRef, place: dict[str, Any], key: str) -> Ref | None:
    """Find the same thing captured earlier, restore it from the trash, and add what this capture adds to it."""
    items.require_type_in_scope(ctx, Ref.TYPE)
    ctx.additive = True
    if (known := store.lock_duplicate(ctx.db, place["space_id"], key)) is None:
        return None
    fuller = known.merge_duplicate(args.tags, place["project_id"], args.title, args.note)
    if args.reading_list and not fuller.reading_state:
        fuller = fuller.with_changes(reading_state="unread")
    return save_ref(ctx, known, fuller.with_changes(deleted_at=None))


def _restart_capture(ctx: Context, ref: Ref, *, bulk: bool = False, typed_by_owner: bool = False) -> Ref:
    store.reset_for_recapture(ctx.db, ref.id, typed_by_owner=typed_by_owner)
    if ref.source_url:
        enqueue_fetch(ctx, ref.id, bulk=bulk)
    else:
        enqueue_read(ctx, ref, bulk=bulk)
    audit_capture_step(ctx, ref, "recapture", {"recapture": ref.source_url or ref.filename})
    return store.get(ctx.db, ref.id)
