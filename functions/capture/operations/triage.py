"""Acts on many references at once."""

from typing import Any
from uuid import UUID

from functions.capture import store
from functions.capture.models import Ref, TriageRefs, TriageResult
from functions.capture.operations.capturing import retry_capture
from functions.capture.operations.refs import move_ref, save_ref
from functions.capture.shown_pictures import ShownPictures, find_all_shown
from shared import bulk
from shared.context import Context
from shared.domain.models import MAX_TAGS
from shared.errors import Conflict
from shared.operation import command
from shared.store import resolve

_MAX_RETRIES_AT_NORMAL_PRIORITY = 10


@command("refs.bulk")
def triage_refs(ctx: Context, args: TriageRefs) -> TriageResult:
    """Tag, move, mark, retry or trash many references, with one undo. The reply lists those that were left."""
    matching = store.matching_ids(ctx.db, args.matching, bulk.MAX_ITEMS + 1) if args.matching else None
    ids = bulk.selected_ids(args, matching)
    changes = args.provided_fields("reading_state", "favourite")
    if args.space or args.project:
        changes["space_id"], changes["project_id"] = resolve.space_and_project(
            ctx.db, args.space, args.project
        )
    is_many = len(ids) > _MAX_RETRIES_AT_NORMAL_PRIORITY
    # A move can merge pictures, which changes what the pages show as it goes.
    shown = find_all_shown(ctx.db) if args.trash and "space_id" not in changes else None
    result = bulk.act_on_each(ctx, ids, lambda it: _triage_ref(ctx, it, args, changes, is_many, shown))
    merged = sum(bool((change.after or {}).get("merged_into")) for change in ctx.changes)
    return TriageResult(**dict(result), merged=merged)


def _triage_ref(
    ctx: Context,
    ref_id: UUID,
    args: TriageRefs,
    changes: dict[str, Any],
    is_many: bool,
    shown: ShownPictures | None,
) -> None:
    before = store.get(ctx.db, ref_id, lock=True)
    asked = {name: value for name, value in changes.items() if value is not None}
    stays = before.space_id == changes.get("space_id") and "project" not in args.model_fields_set
    after = before.with_changes(**asked if stays else changes, tags=_changed_tags(before, args))
    ref = move_ref(ctx, before, after)
    # After a merge this may be the duplicate, which has tags and a state of its own.
    after = ref.with_changes(**asked, tags=_changed_tags(ref, args))
    ref = save_ref(ctx, ref, after.with_changes(deleted_at=ctx.now) if args.trash else after, shown)
    if args.retry:
        retry_capture(ctx, ref, bulk=is_many)


def _changed_tags(ref: Ref, args: TriageRefs) -> list[str]:
    tags = {*ref.tags, *args.add_tags} - {*args.remove_tags}
    if args.add_tags and len(tags) > MAX_TAGS:
        raise Conflict(f"“{ref.title}” would have more than {MAX_TAGS} tags.", code="too_many_tags")
    return ref.tags if tags == {*ref.tags} else sorted(tags)
