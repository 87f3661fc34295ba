"""Operations that read, update and trash references."""

from uuid import UUID

from functions.capture import merge_store, models, shown_pictures, store
from functions.capture.highlights.saving import move_highlights, sync_highlights
from functions.capture.models import Ref
from functions.capture.pictures.searchable import picture_sections
from functions.capture.queues import SUMMARISE, enqueue_fetch, enqueue_read
from functions.capture.shown_pictures import ShownPictures
from functions.search import indexing
from functions.search.models import Section
from functions.workspace.operations import items, links
from shared import audit
from shared.context import Context
from shared.domain.changes import Change, State
from shared.domain.models import ById, Listing, PagingById
from shared.errors import Conflict, NotFound
from shared.operation import command, query


@query("refs.list")
def list_refs(ctx: Context, args: models.ListRefs) -> Listing[Ref]:
    """List references, newest first."""
    return store.list_refs(ctx.db, args)


@query("refs.get")
def get_ref(ctx: Context, args: ById) -> models.RefDetail:
    """Read a reference with its text."""
    ref = store.get(ctx.db, args.id)
    text = "\n\n".join(section.text for section in store.get_sections(ctx.db, ref.id) if section.text)
    return models.RefDetail(**dict(ref), **dict(store.get_chapters(ctx.db, ref.id)), body_text=text)


@query("refs.text")
def get_text(ctx: Context, args: ById) -> models.RefText:
    """A reference's text, page by page."""
    return models.RefText(sections=store.get_sections(ctx.db, store.get(ctx.db, args.id).id))


@query("refs.snapshots")
def list_snapshots(ctx: Context, args: PagingById) -> Listing[models.Snapshot]:
    """List the dated copies of a reference, newest first."""
    return store.list_snapshots(ctx.db, store.get(ctx.db, args.id).id, args)


@query("refs.file")
def get_file(ctx: Context, args: models.GetFile) -> models.RefFile:
    """Download the original file, or a page's snapshot."""
    if (file := store.find_file(ctx.db, _downloadable_id(ctx, args.id), args.snapshot)) is None:
        raise NotFound("The reference has no such stored file.")
    return file


@query("refs.thumbnail")
def get_thumbnail(ctx: Context, args: ById) -> models.RefFile:
    """Download an upright preview of an image, or of a PDF's first page."""
    if (file := store.find_thumbnail(ctx.db, _downloadable_id(ctx, args.id))) is None:
        raise NotFound("The reference has no thumbnail.")
    return file


def _downloadable_id(ctx: Context, ref_id: UUID) -> UUID:
    """Return the id of a visible reference, or of a picture that a page still shows from a space in the trash."""
    hidden_id = store.find_id_in_trashed_space(ctx.db, ref_id)
    if hidden_id and shown_pictures.find_page_showing(ctx.db, hidden_id):
        return hidden_id
    return store.get(ctx.db, ref_id).id


@query("attachments.list")
def list_attachments(ctx: Context, args: models.ListAttachments) -> Listing[Ref]:
    """List the files attached to a page, a task or anything else."""
    return store.list_attached(ctx.db, args.entity_id, args)


@command("refs.update")
def update_ref(ctx: Context, args: models.UpdateRef) -> Ref:
    """Retitle, annotate, tag, mark or move a reference. A move merges it with a duplicate in the other space."""
    before = store.get(ctx.db, args.id, lock=True)
    changes = args.provided_fields("note", "reading_state", "favourite") | items.placement_changes(
        ctx, before, args
    )
    if "title" in args.model_fields_set and args.title != before.title:
        changes["given_title"] = args.title
    ref = move_ref(ctx, before, before.with_changes(**changes))
    # After a merge this may be the duplicate, whose own project, title and state give way to what was asked for.
    asked = {name: it for name, it in changes.items() if it is not None and name not in ("tags", "note")}
    return save_ref(ctx, ref, ref.with_changes(**asked))


@command("refs.set_position", owner_only=True)
def set_reading_position(ctx: Context, args: models.SetReadingPosition) -> Ref:
    """Remember where you stopped reading. It is not audited."""
    ref = store.get(ctx.db, args.id, lock=True)
    store.set_reading_position(ctx.db, ref.id, args.position)
    return ref.with_changes(reading_position=args.position)


@command("refs.delete")
def delete_ref(ctx: Context, args: ById) -> Ref:
    """Move a reference to the trash. A picture that a page shows is refused."""
    before = store.get(ctx.db, args.id, lock=True)
    return save_ref(ctx, before, before.with_changes(deleted_at=ctx.now))


def save_ref(ctx: Context, before: Ref, after: Ref, shown: ShownPictures | None = None) -> Ref:
    """Save a reference. Pass `shown` when trashing many, so that the pages are not read again for each."""
    if after == before:
        return after
    if before.merged_into:
        return _undo_merge(ctx, before, after)
    if after.deleted_at and not before.deleted_at:
        _refuse_if_shown(ctx, after, shown)
    after = after.with_changes(updated_at=ctx.now)
    after = after.with_changes(title=store.update(ctx.db, after))
    items.sync_tags_index_and_audit(ctx, before, after, names=search_names(after))
    return after


def move_ref(ctx: Context, before: Ref, after: Ref) -> Ref:
    """Save a reference that may have a new space. Merge it with a duplicate there, and return the one that stays."""
    if after.space_id == before.space_id:
        return save_ref(ctx, before, after)
    twin = store.lock_duplicate(ctx.db, after.space_id, store.get_identity(ctx.db, before.id))
    if twin is None or twin.deleted_at:
        return save_ref(ctx, before, after)
    ctx.undoable = True
    merged = twin.merge_ref(after)
    if _has_text(ctx, twin) or not _has_text(ctx, before):
        _merge_reversibly(ctx, before, twin)
        return save_ref(ctx, twin, merged)
    # Only the one that moves has a copy, so it takes the other's place.
    _merge_reversibly(ctx, twin, before)
    kept = ("tags", "project_id", "given_title", "note", "reading_state", "favourite")
    return save_ref(ctx, before, after.with_changes(**{name: getattr(merged, name) for name in kept}))


def _has_text(ctx: Context, ref: Ref) -> bool:
    return any(section.text for section in store.get_sections(ctx.db, ref.id))


def _merge_reversibly(ctx: Context, duplicate: Ref, into: Ref) -> None:
    links.move_links(ctx, duplicate.id, into.id)
    move_highlights(ctx, duplicate.id, into.id)
    if into.reading_position is None:
        store.set_reading_position(ctx.db, into.id, duplicate.reading_position)
    merge_store.merge_reversibly(ctx.db, duplicate.id, into.id)
    indexing.remove_items(ctx, [duplicate.id])
    merged = duplicate.with_changes(merged_into=into.id, space_id=into.space_id)
    audit.record(ctx, duplicate, merged, "merge", can_undo=True)


def _undo_merge(ctx: Context, before: Ref, after: Ref) -> Ref:
    if after.merged_into:
        raise Conflict(f"“{before.title}” has since been merged with a duplicate.", code="stale")
    merge_store.take_parts_back(ctx.db, after.id)
    store.update(ctx.db, after := after.with_changes(updated_at=ctx.now))
    then = SUMMARISE if after.status == "indexed" else None
    index_text(ctx, after, store.get_sections(ctx.db, after.id), bulk=True, then=then)
    # Workers drop the jobs of a merged reference.
    if after.status == "ingested" and after.sha256:
        enqueue_read(ctx, after, bulk=True)
    elif after.status == "ingested":
        enqueue_fetch(ctx, after.id, bulk=True)
    audit.record(ctx, before, after)
    return after


def _refuse_if_shown(ctx: Context, ref: Ref, shown: ShownPictures | None) -> None:
    if not (ref.media_type or "").startswith("image/"):
        return
    if page := shown_pictures.find_page_showing(ctx.db, ref.id) if shown is None else shown.get(ref.id):
        where = f"The page “{page.title}”" if page.title else "A page"
        message = f"{where} shows “{ref.title}”. Take the picture out of the page, or delete the page first."
        raise Conflict(message, code="shown_in_page")


def merge_refs(ctx: Context, duplicate: Ref, twin: Ref) -> Ref:
    links.move_links(ctx, duplicate.id, twin.id)
    move_highlights(ctx, duplicate.id, twin.id)
    store.merge(ctx.db, duplicate.id, twin.id)
    indexing.remove_items(ctx, [duplicate.id])
    audit_capture_step(ctx, duplicate, "merge", {"merged_into": str(twin.id)})
    return save_ref(ctx, twin, twin.merge_ref(duplicate))


def move_shown_pictures_out(ctx: Context, space_id: UUID) -> None:
    """Move each picture of a space in the trash to the space of a page that still shows it."""
    for page in shown_pictures.list_shown_from_space(ctx.db, space_id):
        ref = store.lock_for_work(ctx.db, page.ref_id)
        assert ref is not None
        moved = ref.with_changes(space_id=page.space_id, project_id=None)
        twin = store.lock_duplicate(ctx.db, page.space_id, store.get_identity(ctx.db, ref.id))
        if twin and not twin.deleted_at:
            merge_refs(ctx, moved, twin)
        else:
            save_ref(ctx, ref, moved)


def search_names(ref: Ref) -> list[str]:
    """Return what a reference can be found by, besides its title, tags and text."""
    return [name for name in (ref.filename, ref.source_url, ref.note) if name and name != ref.title]


def index_text(ctx: Context, ref: Ref, text: list[Section], *, bulk: bool, then: str | None = None) -> None:
    text = [*text, *picture_sections(ctx.db, ref.id)]
    indexing.index_document(ctx, items.search_document(ref, text, search_names(ref)), bulk=bulk, then=then)
    sync_highlights(ctx, ref.id, bulk=bulk)


def audit_capture_step(ctx: Context, ref: Ref, action: str, facts: State) -> None:
    """Audit a step of a capture, which changes no field that people edit."""
    audit.record_change(ctx, Change(ref.TYPE, ref.id, ref.title, ref.space_id, {}, facts), action)
