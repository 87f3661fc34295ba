import asyncio
import logging
from contextlib import suppress

import functions_framework
from cloudevents.http.event import CloudEvent
from pydantic import RootModel

from functions.companion.adapters import mcp_tools
from functions.companion.adapters.ollama import Ollama
from functions.companion.adapters.openai import OpenAi
from functions.companion.adapters.session import StoredSession
from functions.companion.loop import ToolLoop
from functions.companion.ports import Model
from functions.companion.program_loop import ProgramLoop
from functions.conversations.chat import worker_turns
from functions.conversations.chat.models import Companion, TurnAssignment, TurnJob
from shared import jobs
from shared.errors import Unavailable

log = logging.getLogger(__name__)


class _Payload(RootModel[TurnJob | jobs.FailedJob]):
    """A turn to run, or the notice that its job has died."""


@functions_framework.cloud_event
def take_turns(event: CloudEvent) -> None:
    jobs.handle_each(event, _Payload, _handle_turn_job)


def _handle_turn_job(job: jobs.Job[_Payload]) -> None:
    if isinstance(payload := job.payload.root, jobs.FailedJob):
        worker_turns.abandon_turn(TurnJob(**payload.payload).turn_id, f"Its worker failed: {payload.error}")
    elif work := worker_turns.claim_turn(payload.turn_id):
        session = StoredSession(work)
        try:
            with suppress(worker_turns.LeaseLost):
                asyncio.run(_run_turn_with_timeout(work, session))
        except Unavailable:
            raise
        except TimeoutError:
            minutes = worker_turns.LONGEST_TURN.seconds // 60
            session.finish_turn("failed", "", f"It was stopped after {minutes} minutes.")
        except Exception:
            # Retries would hold up the conversation for minutes, and the owner can simply ask again.
            log.exception("A turn failed unexpectedly")
            session.finish_turn("failed", "", "Something went wrong inside Void. The log has the details.")


async def _run_turn_with_timeout(work: TurnAssignment, session: StoredSession) -> None:
    tasks = map(asyncio.create_task, [_run_tool_loop(work, session), session.publish_text_forever()])
    async with asyncio.timeout(worker_turns.LONGEST_TURN.seconds):
        done, _ = await asyncio.wait(list(tasks), return_when=asyncio.FIRST_COMPLETED)
    # `asyncio.run` cancels the other, which closes the connection to the model.
    for task in done:
        task.result()


async def _run_tool_loop(work: TurnAssignment, session: StoredSession) -> None:
    async with mcp_tools.connect_to_mcp(work.token) as tools:
        if work.companion.provider == "claude_code":
            await ProgramLoop(work, tools, session).run()
        else:
            await ToolLoop(work, _model_for_companion(work.companion), tools, session).run()


def _model_for_companion(companion: Companion) -> Model:
    if companion.provider == "ollama":
        return Ollama(companion.model)
    if companion.provider == "openai":
        return OpenAi(companion.model)
    # Imported on first use: the SDK costs a second.
    from functions.companion.adapters.claude import Claude

    return Claude(companion.model)
