"""Tries the owner's `claude` program."""

import asyncio
from contextlib import aclosing

from functions.providers.models import Trial
from functions.providers.trials import time_trial
from shared.adapters import claude_code

_ANSWER_S = 55


def try_program() -> Trial:
    return time_trial("Claude Code", "chat", lambda _: asyncio.run(_answer_one_word()))


async def _answer_one_word() -> str:
    try:
        async with (
            asyncio.timeout(_ANSWER_S),
            aclosing(claude_code.stream_events("Answer with one word.", "Hello")) as events,
        ):
            models = [event["model"] async for event in events if event.get("subtype") == "init"]
    except TimeoutError:
        raise claude_code.ClaudeCodeFailed(f"It did not answer within {_ANSWER_S} s.") from None
    return f" Its default model is {models[0]}." if models else ""
