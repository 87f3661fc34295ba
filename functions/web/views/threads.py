"""A conversation as it is shown: its messages and turns in order, with what each turn has proposed."""

from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from functions.conversations import operations
from functions.conversations.chat import operations as chat
from functions.conversations.chat.models import Step, Turn
from functions.conversations.models import Conversation, Message
from functions.execution.models.approvals import Approval
from functions.execution.operations.approvals import get_approval
from functions.inbox.decisions import get_draft
from functions.inbox.models import PendingChange
from functions.web.view import MAX_LIMIT, Visit
from shared.errors import NotFound


@dataclass
class Thread:
    conversation: Conversation
    entries: list[Message | Turn]
    earlier: int
    """How many messages come before those shown."""
    answerer: UUID | None = None
    drafts: dict[UUID, PendingChange] = field(default_factory=dict)
    approvals: dict[UUID, Approval] = field(default_factory=dict)
    """The approvals, by the id of the step that asked for each, as in `drafts`."""

    @property
    def busy(self) -> bool:
        return any(isinstance(entry, Turn) and not entry.finished for entry in self.entries)


def load_thread(visit: Visit, conversation: Conversation, limit: int, before: int | None = None) -> Thread:
    """Load the last `limit` messages, or those before the message with the number `before`."""
    total = visit.call(operations.list_messages, id=conversation.id, limit=1).total
    end = total if before is None else min(max(before, 1), total)
    start = max(0, end - limit)
    # The last page is left open-ended, so that an answer that arrived after the count is included.
    page = {"offset": start, "limit": MAX_LIMIT if end == total else end - start}
    messages = visit.call(operations.list_messages, id=conversation.id, **page).items
    thread = Thread(conversation, list(messages), start)
    if not visit.actor.is_agent:
        thread.answerer = visit.call(chat.get_answerer, conversation=conversation.id).agent_id
        _add_turns(visit, thread, messages, to_the_end=end == total)
    return thread


def _add_turns(visit: Visit, thread: Thread, messages: list[Message], *, to_the_end: bool) -> None:
    offset = max(0, visit.count(chat.list_turns, id=thread.conversation.id) - MAX_LIMIT + 1)
    latest = visit.call(chat.list_turns, id=thread.conversation.id, limit=MAX_LIMIT, offset=offset)
    turns = [
        turn
        for turn in latest.items
        if messages
        and turn.created_at >= messages[0].created_at
        and (to_the_end or turn.created_at <= messages[-1].created_at)
    ]
    answers = {turn.answer_id for turn in turns}
    thread.entries = [*(message for message in messages if message.id not in answers), *turns]
    thread.entries.sort(key=lambda entry: entry.created_at)
    for step in (step for turn in turns for step in turn.steps):
        _add_draft_or_approval(visit, thread, step)


def _add_draft_or_approval(visit: Visit, thread: Thread, step: Step) -> None:
    with suppress(NotFound):
        if step.approval_id:
            thread.approvals[step.id] = visit.call(get_approval, id=step.approval_id)
        elif step.awaits_type == "draft":
            thread.drafts[step.id] = visit.call(get_draft, id=step.awaits)
