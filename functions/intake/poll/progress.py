"""Remembers how far a poll has come with each mail or file. Every step commits by itself."""

import time
from collections.abc import Callable, Collection
from datetime import datetime

from functions.capture.models import StoredFile
from functions.intake import store
from functions.intake.models import ItemState, KnownItem, RecordArrival, Source
from functions.intake.operations.polls import record_arrival
from shared.db import transaction
from shared.domain.rights import SYSTEM
from shared.operation import run_without_draft

_POLL_SECONDS = 120
_BEFORE_BULK = 10


class PollProgress:
    def __init__(self, source: Source) -> None:
        self._source_id = source.id
        self._deadline = time.monotonic() + _POLL_SECONDS
        self._captured = 0

    @property
    def is_time_up(self) -> bool:
        """Whether to leave the rest to the next poll, so that the other sources get their turn."""
        return time.monotonic() > self._deadline

    def known_items(self, keys: Collection[str]) -> dict[str, KnownItem]:
        with transaction() as db:
            return store.known_items(db, self._source_id, keys)

    def set_states(self, keys: Collection[str], state: ItemState) -> None:
        if keys:
            with transaction() as db:
                store.set_states(db, self._source_id, keys, state)

    def finish_once(self, key: str, last_step: Callable[[], None]) -> None:
        """Take an item's last step, unless another poll has. Two that move a mail at once would double it."""
        with transaction() as db:
            db.lock(f"intake {self._source_id} {key}")
            known = store.known_items(db, self._source_id, [key])
            if key not in known or known[key].state != "done":
                last_step()
                store.set_states(db, self._source_id, [key], "done")

    def retire_key(self, key: str) -> None:
        with transaction() as db:
            store.retire_key(db, self._source_id, key)

    def forget_waiting(self, but: Collection[str]) -> None:
        with transaction() as db:
            store.forget_waiting(db, self._source_id, but)

    def capture(self, key: str, file: StoredFile, received_at: datetime | None = None) -> None:
        self._captured += 1
        bulk = self._captured > _BEFORE_BULK
        arrival = RecordArrival(id=self._source_id, key=key, file=file, received_at=received_at, bulk=bulk)
        run_without_draft(record_arrival, SYSTEM, **dict(arrival))
