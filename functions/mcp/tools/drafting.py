"""Tools that write. What an agent's rights do not cover becomes a draft in the owner's inbox."""

import datetime as dt
from typing import Any, Literal, get_args, get_origin
from uuid import UUID

from pydantic import Field

from functions.capture.operations import capturing
from functions.conversations import operations as conversations
from functions.conversations.models import SavedMessage
from functions.entity_types import CONTENT_TYPES
from functions.inbox.change_sets import apply_change_set
from functions.inbox.models import ChangeSet
from functions.mcp.tool import WriteResult, given_arguments, run_or_draft, tool
from functions.pages.models import PageLink
from functions.pages.operations import editing, journal
from functions.workspace.models import ProjectStatus, Task
from functions.workspace.operations import links, projects, tasks
from shared.domain.models import ContentType, Input
from shared.domain.rights import Actor
from shared.domain.settable import tool_fields
from shared.errors import Conflict, Invalid

_UPDATES = {it.name: (it.update, it.delete) for it in CONTENT_TYPES.values() if it.update and it.delete}
_NOT_LISTED = {"id", "space", "project", "tags", "position", "base_revision"}


class WithReason(Input):
    reason: str | None = None
    """Always tell the owner why."""


class WithPlacement(WithReason):
    space: str | None = None
    """Slug or id; by default the inbox."""
    project: str | None = None
    tags: list[str] | None = None


class DraftPage(WithPlacement):
    title: str
    body_md: str
    """Markdown. [[Name]] links to a page or a resource."""
    parent: str | None = None
    """The parent page's id or title."""
    links: list[PageLink] | None = None
    """Made in the same approval."""


@tool("Draft a page", editing.create_page, "adds", about="page")
def draft_page(agent: Actor, args: DraftPage) -> WriteResult:
    """Propose a new wiki page. Search first: to change a page that exists, use void.update_entity."""
    try:
        return run_or_draft(editing.create_page, agent, given_arguments(args))
    except Conflict as error:
        error.message += " void.search finds it, and void.update_entity changes it."
        raise


class DraftTask(tool_fields(Task, WithPlacement)):  # type: ignore[misc]
    pass


@tool("Draft a task", tasks.create_task, "adds", about="task")
def draft_task(agent: Actor, args: DraftTask) -> WriteResult:
    """Propose a new task."""
    return run_or_draft(tasks.create_task, agent, given_arguments(args))


class DraftProject(WithReason):
    name: str
    space: str | None = None
    description: str | None = None
    status: ProjectStatus | None = None
    tags: list[str] | None = None


@tool("Draft a project", projects.create_project, "adds", about="project")
def draft_project(agent: Actor, args: DraftProject) -> WriteResult:
    """Propose a new project. Tasks can be added to it once it is approved."""
    return run_or_draft(projects.create_project, agent, given_arguments(args))


class DraftRef(WithPlacement):
    url: str | None = None
    """A web page or file for Void to fetch and keep."""
    text: str | None = None
    """Or a text to keep."""
    title: str | None = None
    note: str | None = None


@tool("Draft a capture", capturing.capture, "adds", about="ref", reaches_out=True)
def draft_ref(agent: Actor, args: DraftRef) -> WriteResult:
    """Propose capturing a URL or a text as a searchable reference. Private addresses are fetched only where the
    owner has allowed them."""
    return run_or_draft(capturing.capture, agent, given_arguments(args))


class AppendJournal(WithReason):
    text: str
    space: str | None = None
    date: dt.date | None = None
    """By default today."""


@tool("Add to the journal", journal.append_journal_entry, "adds", about="page")
def append_journal(agent: Actor, args: AppendJournal) -> WriteResult:
    """Add an entry to a space's daily journal: what was done, found or decided."""
    return run_or_draft(journal.append_journal_entry, agent, given_arguments(args))


class SaveConversation(WithPlacement):
    title: str
    messages: list[SavedMessage]


@tool("Save a conversation", conversations.create_conversation, "adds", about="conversation")
def save_conversation(agent: Actor, args: SaveConversation) -> WriteResult:
    """Propose keeping this conversation in Void, where search finds it."""
    if not args.messages:
        raise Invalid("messages: give at least one")
    return run_or_draft(conversations.create_conversation, agent, given_arguments(args))


class SuggestLink(WithReason):
    from_type: ContentType
    from_id: UUID
    to_type: ContentType
    to_id: UUID
    relation: str | None = None
    """Such as `about`, `runbook` or `blocks`; by default `related`."""


@tool("Suggest a link", links.create_link, "adds")
def suggest_link(agent: Actor, args: SuggestLink) -> WriteResult:
    """Propose a typed link between two things that exist. For a new page, use `links` in void.draft_page."""
    return run_or_draft(links.create_link, agent, given_arguments(args))


def _describe_fields(update: type[Input]) -> str:
    """List the fields of an update, each with its choices if it has a fixed set of them."""
    return ", ".join(
        f"{name} ({', '.join(get_args(field.annotation))})"
        if get_origin(field.annotation) is Literal
        else name
        for name, field in update.model_fields.items()
        if name not in _NOT_LISTED
    )


class UpdateEntity(WithReason):
    type: Literal[*_UPDATES]  # type: ignore[valid-type]
    id: str
    fields: dict[str, Any] | None = Field(
        None,
        description="Only what changes. "
        + "".join(f"{name}: {_describe_fields(update.input)}. " for name, (update, _) in _UPDATES.items())
        + "All: tags (the whole list); all but project: space, project.",
    )
    base_revision: int | None = None
    """For a page: the revision that you read."""
    delete: bool = False
    """Move it to the trash instead."""


@tool("Change something", editing.update_page, "changes")
def update_entity(agent: Actor, args: UpdateEntity) -> WriteResult:
    """Propose changing or deleting an item. `body_md` replaces a page's whole text: for one section, use
    void.draft_change_set."""
    if bool(args.fields) == args.delete:
        raise Invalid("Give either `fields` to change, or `delete: true`.")
    update, delete = _UPDATES[args.type]
    raw = (args.fields or {}) | given_arguments(args, "type", "fields", "delete")
    return run_or_draft(delete if args.delete else update, agent, raw)


class DraftChangeSet(WithReason, ChangeSet):
    pass


@tool("Tidy the wiki", apply_change_set, "changes", about="page")
def draft_change_set(agent: Actor, args: DraftChangeSet) -> WriteResult:
    """Propose several page edits as one change, which the owner applies and can undo as a whole. Renames and
    merges keep links working."""
    return run_or_draft(apply_change_set, agent, args.model_dump(exclude_unset=True))
