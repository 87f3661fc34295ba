from datetime import datetime
from typing import Any
from uuid import UUID

from psycopg.types.json import Jsonb

from functions.conversations.chat.models import CitableSource, Companion, HistoryMessage, Reach, Step, Turn
from shared.db import Db
from shared.domain.models import Listing, Paging, strip_unstorable
from shared.model_settings import model_settings
from shared.store.rows import upsert

_TURNS = """
    SELECT t.*, a.name AS agent_name, m.body AS answer,
           coalesce((SELECT jsonb_agg(s ORDER BY s.seq) FROM chat_steps s WHERE s.turn_id = t.id), '[]') AS steps
    FROM chat_turns t JOIN agents a ON a.id = t.agent_id
    LEFT JOIN messages m ON m.id = t.answer_id AND m.deleted_at IS NULL"""
_IN_CONVERSATION = f"{_TURNS} WHERE t.conversation_id = %(id)s"
_UNFINISHED = "t.status IN ('queued', 'running')"
_COMPANIONS = "SELECT * FROM agents WHERE provider IS NOT NULL AND deleted_at IS NULL"
_STEPS_IN = "FROM chat_steps s JOIN chat_turns t ON t.id = s.turn_id WHERE t.conversation_id = %(id)s"


def lock_conversation(db: Db, conversation_id: UUID) -> bool:
    """Lock a conversation, and report whether it accepts new messages. Turns begin and end under this lock."""
    sql = """SELECT deleted_at IS NULL AND status <> 'archived' AND in_scope(%(scope)s, 'conversation', space_id)
             FROM conversations WHERE id = %(id)s FOR NO KEY UPDATE"""
    return bool(db.value(sql, id=conversation_id))


def find_companion(db: Db, agent_id: UUID) -> Companion | None:
    return db.first(Companion, f"{_COMPANIONS} AND id = %(id)s", id=agent_id)


def last_addressed_companion(db: Db, conversation_id: UUID, agent_ids: list[UUID]) -> Companion | None:
    """Return the companion among these agents who was last spoken to, or else the first."""
    sql = f"""{_COMPANIONS} AND id = ANY(%(ids)s::uuid[])
              ORDER BY (SELECT max(seq) FROM chat_turns WHERE conversation_id = %(id)s AND agent_id = agents.id
                        AND cause = 'message') DESC NULLS LAST, array_position(%(ids)s::uuid[], id) LIMIT 1"""
    return db.first(Companion, sql, id=conversation_id, ids=agent_ids)


def default_companion(db: Db, space_id: UUID | None) -> Companion | None:
    """Return the space's default companion, or else one with a local model, Dross first."""
    sql = f"""{_COMPANIONS}
              ORDER BY id IN (SELECT default_agent_id FROM spaces WHERE id = %(space)s) IS TRUE DESC,
                       provider = ANY(%(outside)s), slug <> 'dross', lower(name) LIMIT 1"""
    return db.first(Companion, sql, space=space_id, outside=list(model_settings().outside_recipients))


def find_turn(db: Db, turn_id: UUID) -> Turn | None:
    return db.first(Turn, f"{_TURNS} WHERE t.id = %(id)s", id=turn_id)


def list_turns(db: Db, conversation_id: UUID, paging: Paging) -> Listing[Turn]:
    return db.listing(Turn, _IN_CONVERSATION, "t.seq", paging, id=conversation_id)


def all_turns(db: Db, conversation_id: UUID) -> list[Turn]:
    return db.all(Turn, f"{_IN_CONVERSATION} ORDER BY t.seq", id=conversation_id)


def unfinished_turns(db: Db, conversation_id: UUID, besides: list[UUID] | None = None) -> list[Turn]:
    sql = f"{_IN_CONVERSATION} AND ({_UNFINISHED} OR t.id = ANY(%(ids)s::uuid[])) ORDER BY t.seq"
    return db.all(Turn, sql, id=conversation_id, ids=besides or [])


def add_turn(db: Db, **fields: Any) -> None:
    db.execute(
        """INSERT INTO chat_turns (id, conversation_id, agent_id, cause, message_id, view, status, created_at,
                                   updated_at)
           VALUES (%(id)s, %(conversation_id)s, %(agent_id)s, %(cause)s, %(message_id)s, %(view)s, 'queued',
                   clock_timestamp(), %(updated_at)s)""",
        **fields,
    )


def lock_turn(db: Db, turn_id: UUID) -> tuple[UUID | None, Reach | None]:
    """Lock a turn, and return its lease and its reach."""
    sql = "SELECT lease, reach FROM chat_turns WHERE id = %(id)s FOR NO KEY UPDATE"
    return next(((row["lease"], row["reach"]) for row in db.rows(sql, id=turn_id)), (None, None))


def start_turn(db: Db, turn_id: UUID, lease: UUID, reach: Reach) -> None:
    sql = """UPDATE chat_turns SET status = 'running', lease = %(lease)s, reach = %(reach)s, text = '',
                                   updated_at = now() WHERE id = %(id)s"""
    db.execute(sql, id=turn_id, lease=lease, reach=reach)


def close_turn(
    db: Db, turn_id: UUID, status: str, answer_id: UUID | None, notice: str | None, at: datetime
) -> None:
    db.execute(
        """UPDATE chat_turns SET status = %(status)s, lease = NULL, text = '', answer_id = %(answer_id)s,
                                 notice = %(notice)s, updated_at = %(at)s WHERE id = %(id)s""",
        id=turn_id,
        status=status,
        answer_id=answer_id,
        notice=strip_unstorable(notice),
        at=at,
    )
    db.execute(
        """UPDATE chat_steps SET status = CASE status WHEN 'running' THEN 'unknown' ELSE 'failed' END,
                                 text = CASE status WHEN 'running' THEN 'It was cut off.' ELSE 'It was not run.' END
           WHERE turn_id = %(id)s AND status IN ('queued', 'running')""",
        id=turn_id,
    )


def set_partial_answer(db: Db, turn_id: UUID, text: str) -> None:
    sql = "UPDATE chat_turns SET text = %(text)s WHERE id = %(id)s AND text <> %(text)s"
    db.execute(sql, id=turn_id, text=strip_unstorable(text))


def set_sources(db: Db, turn_id: UUID, sources: list[CitableSource]) -> None:
    listed = Jsonb(strip_unstorable([source.model_dump(mode="json") for source in sources]))
    db.execute("UPDATE chat_turns SET sources = %(sources)s WHERE id = %(id)s", id=turn_id, sources=listed)


def put_step(db: Db, turn_id: UUID, step: Step) -> None:
    upsert(db, "chat_steps", strip_unstorable(step.model_dump()), turn_id=turn_id)


def plan_steps(db: Db, conversation_id: UUID, ids: list[UUID]) -> list[dict[str, Any]]:
    sql = f"""SELECT s.id, s.status, t.agent_id, t.view {_STEPS_IN}
              AND s.kind = 'plan' AND s.id = ANY(%(ids)s::uuid[]) ORDER BY s.seq"""
    return db.rows(sql, id=conversation_id, ids=ids)


def set_follow_up_turn(db: Db, step_id: UUID, sequel_id: UUID | None, status: str | None = None) -> None:
    sql = """UPDATE chat_steps SET sequel_id = %(sequel)s, status = coalesce(%(status)s, status)
             WHERE id = %(id)s"""
    db.execute(sql, id=step_id, sequel=sequel_id, status=status)


def mark_outcome_seen(db: Db, turn_id: UUID, subject_id: UUID) -> None:
    sql = "UPDATE chat_steps SET sequel_id = turn_id WHERE turn_id = %(id)s AND awaits = %(subject)s"
    db.execute(sql, id=turn_id, subject=subject_id)


def conversations_awaiting(db: Db, subject_id: UUID) -> list[UUID]:
    """Return the conversations that still wait for this draft, execution or provision to end."""
    sql = """SELECT DISTINCT t.conversation_id FROM chat_steps s JOIN chat_turns t ON t.id = s.turn_id
             WHERE s.awaits = %(id)s AND s.sequel_id IS NULL"""
    return db.column(sql, id=subject_id)


def steps_with_unseen_outcome(db: Db, conversation_id: UUID) -> list[dict[str, Any]]:
    """Return the calls of ended turns whose draft is now decided, or whose command has ended."""
    sql = f"""SELECT s.id, t.agent_id {_STEPS_IN}
              AND t.status IN ('done', 'failed') AND s.awaits IS NOT NULL AND s.sequel_id IS NULL AND EXISTS (
                  SELECT FROM pending_changes WHERE id = s.awaits AND status <> 'pending'
                  UNION ALL SELECT FROM executions WHERE id = s.awaits AND NOT verifying
                      AND status NOT IN ('awaiting_approval', 'queued', 'running')
                  UNION ALL SELECT FROM file_edits WHERE id = s.awaits AND finished_at IS NOT NULL
                  UNION ALL SELECT FROM provisions WHERE id = s.awaits
                      AND status NOT IN ('awaiting_approval', 'running'))
              ORDER BY s.seq"""
    return db.rows(sql, id=conversation_id)


def triggering_steps(db: Db, turn_id: UUID) -> list[Step]:
    sql = "SELECT * FROM chat_steps WHERE sequel_id = %(id)s AND turn_id <> %(id)s ORDER BY seq"
    return db.all(Step, sql, id=turn_id)


def count_unprompted_turns(db: Db, turn: Turn) -> int:
    sql = """WITH earlier AS (SELECT seq, cause FROM chat_turns WHERE conversation_id = %(id)s
                                AND seq <= (SELECT seq FROM chat_turns WHERE id = %(turn)s))
             SELECT count(*) FROM earlier WHERE seq > (SELECT max(seq) FROM earlier WHERE cause <> 'outcome')"""
    return int(db.value(sql, id=turn.conversation_id, turn=turn.id))


def question_text(db: Db, turn: Turn) -> str:
    return str(db.value("SELECT body FROM messages WHERE id = %(id)s", id=turn.message_id) or "")


def recent_messages(db: Db, turn: Turn, limit: int) -> list[HistoryMessage]:
    """Return the latest messages that `db`'s scope covers, each answer after its question.

    In a conversation outside its scope, a companion is given only what was said to it and by it.
    """
    sql = """SELECT m.agent_id, coalesce(a.name, 'owner') AS author, m.body
             FROM messages m JOIN conversations c ON c.id = m.conversation_id
             LEFT JOIN agents a ON a.id = m.agent_id
             LEFT JOIN chat_turns t ON t.conversation_id = c.id AND m.id IN (t.message_id, t.answer_id)
             WHERE c.id = %(id)s AND m.deleted_at IS NULL AND covers(%(scope)s, m.reach)
               AND (in_scope(%(scope)s, 'conversation', c.space_id) OR t.agent_id = %(agent)s)
               AND (t.id IS NULL OR t.status NOT IN ('queued', 'running')
                                    AND (t.status <> 'failed' OR m.id = t.message_id))
             ORDER BY coalesce(t.created_at, m.created_at) DESC, m.seq DESC LIMIT %(limit)s"""
    return db.all(HistoryMessage, sql, id=turn.conversation_id, agent=turn.agent_id, limit=limit)[::-1]
