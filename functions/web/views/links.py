"""What any item's page shows beside it: links, attachments, and the pickers that add them."""

from dataclasses import dataclass
from uuid import UUID

from functions.capture import files
from functions.capture.models import AttachmentTarget
from functions.capture.operations.capturing import attach
from functions.capture.shown_pictures import OwningPage
from functions.pages.operations.reading import preview_markdown
from functions.search.operations import search
from functions.web import forms
from functions.web.operations import list_owning_pages
from functions.web.view import MAX_LIMIT, Done, Screen, View, Visit, command_view
from functions.workspace.operations import links
from shared.domain.models import Entity
from shared.errors import Invalid
from shared.operation import parse_input


@dataclass(frozen=True)
class LinkedItem:
    """The other end of a link."""

    link_id: UUID
    type: str
    id: UUID
    title: str
    relation: str
    incoming: bool


def linked_items(visit: Visit, entity: Entity) -> list[LinkedItem]:
    return [
        LinkedItem(link.id, link.from_type, link.from_id, link.from_title, link.relation, incoming=True)
        if link.to_id == entity.id
        else LinkedItem(link.id, link.to_type, link.to_id, link.to_title, link.relation, incoming=False)
        for link in visit.call(links.list_links, entity_id=entity.id, limit=MAX_LIMIT).items
    ]


def find_owning_pages(visit: Visit, ref_ids: list[UUID]) -> dict[UUID, OwningPage]:
    """Return the page that each reference belongs to, for those that are a page's picture or attachment."""
    if not (ref_ids and visit.may_call(list_owning_pages)):
        return {}
    return {it.ref_id: it for it in visit.call(list_owning_pages, ids=ref_ids).items}


def render_with_wikilinks(visit: Visit, markdown: str, space_id: UUID) -> str:
    """Render Markdown as safe HTML, with its wikilinks resolved."""
    if not markdown.strip():
        return ""
    return visit.call(preview_markdown, body_md=markdown, space=str(space_id)).html


def _show_picker_choices(visit: Visit) -> Screen:
    typed = visit.request.args.get("q", "").strip()
    hits = visit.query(search, mode="text", prefix=True, limit=8).items if typed else []
    others = [hit for hit in hits if str(hit.id) != visit.request.args.get("but")]
    return Screen("parts/choices.html", hits=others, typed=typed)


def read_picker_choice(visit: Visit) -> tuple[str, str]:
    """Return the type and id of the item that was chosen in a picker."""
    entity_type, _, entity_id = visit.request.form.get("choice", "").partition(":")
    if not entity_id:
        raise Invalid("Type a few words, then choose from the list.")
    return entity_type, entity_id


def _create_link(visit: Visit) -> Done:
    to_type, to_id = read_picker_choice(visit)
    visit.submit(links.create_link, to_type=to_type, to_id=to_id)
    return Done("Linked.")


def _attach_files(visit: Visit) -> Done:
    with files.parse_upload_form(visit.request, visit.actor) as (form, uploads):
        target = parse_input(AttachmentTarget, forms.read_model_fields(AttachmentTarget, form))
        for upload in uploads:
            visit.call(attach, **dict(target), file=files.store_upload(upload))
    return Done("Attached.")


VIEWS = [
    View("GET", "/choices", _show_picker_choices),
    View("POST", "/links", _create_link),
    command_view("/links/<uuid:id>/delete", links.delete_link, "Link removed."),
    View("POST", "/attachments", _attach_files),
]
