"""Times one real piece of work by a model, and words its outcome."""

import time
from collections.abc import Callable
from typing import Literal

import httpx

from functions.providers.models import Trial
from shared.errors import VoidError

ANSWER_TIMEOUT = httpx.Timeout(55, connect=4)
NO_TOOLS = " It cannot call tools, so a companion can only answer from what Void looks up for it."


def time_trial(model: str, use: Literal["chat", "embeddings"], work: Callable[[str], str]) -> Trial:
    """Run `work` with the model's name. It returns a remark for the owner, or nothing."""
    started = time.monotonic()
    try:
        remark = work(model)
    except VoidError as error:
        is_slow = isinstance(error.__cause__, httpx.ReadTimeout)
        message = (
            "It did not answer in time. It may still be loading, so test again." if is_slow else error.message
        )
        return Trial(model=model, use=use, works=False, message=message)
    return Trial(
        model=model,
        use=use,
        works=True,
        message=f"It answered in {time.monotonic() - started:.1f} s.{remark}",
    )
