"""Waits for a change between transactions, so that no connection is held meanwhile."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from functions.execution.models.requests import ByIdWithWait
from shared.domain.models import Output
from shared.domain.rights import Actor
from shared.operation import Operation, run_without_draft

A = TypeVar("A", bound=ByIdWithWait)
R = TypeVar("R", bound=Output)

_FIRST_PAUSE_S = 0.03
_LONGEST_PAUSE_S = 0.5


def poll_until(
    is_ready: Callable[[R], object], query: Operation[A, R], actor: Actor, raw: Mapping[str, Any]
) -> R:
    """Repeat a query until `is_ready` accepts its answer, or for `wait` seconds. Return the last answer."""
    deadline = time.monotonic() + query.parse(raw).wait
    pause = _FIRST_PAUSE_S
    while (
        not is_ready(answer := run_without_draft(query, actor, **raw))
        and (left := deadline - time.monotonic()) > 0
    ):
        time.sleep(min(pause, left))
        pause = min(pause * 1.3, _LONGEST_PAUSE_S)
    return answer
