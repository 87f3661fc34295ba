"""A running edit's record in the database, which only the delivery that holds its job may change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from functions.edits import store
from functions.edits.models import FileEdit, Status
from functions.edits.operations import lifecycle
from functions.execution.models.jobs import EditJob
from functions.execution.store import policy
from shared import jobs
from shared.context import Context
from shared.domain.rights import SYSTEM
from shared.operation import open_context

_OPERATION = "file_edits.apply"


class Superseded(Exception):
    """Another delivery has the job, or the edit is gone."""


class Progress:
    def __init__(self, job: jobs.Job[Any], edit: FileEdit) -> None:
        self._job = job
        self.edit = edit

    @classmethod
    def start(cls, job: jobs.Job[Any], task: EditJob) -> Self | None:
        """Return the progress of an edit that runs, or None if the job has nothing more to do."""
        with open_context(SYSTEM, _OPERATION) as ctx:
            rules = policy.get_with_shared_lock(ctx.db)
            edit = lifecycle.start_edit(ctx, rules, task) if jobs.lock_if_still_leased(ctx.db, job) else None
        return cls(job, edit) if edit else None

    @contextmanager
    def transaction(self) -> Iterator[Context]:
        """Open a transaction in which `edit` is current and locked."""
        with open_context(SYSTEM, _OPERATION) as ctx:
            edit = store.lock(ctx.db, self.edit.id) if jobs.lock_if_still_leased(ctx.db, self._job) else None
            if edit is None or edit.status != "running":
                raise Superseded
            self.edit = edit
            yield ctx

    def is_cancel_requested(self) -> bool:
        with self.transaction():
            return self.edit.cancel_requested

    def update(self, **fields: Any) -> None:
        with self.transaction() as ctx:
            self.edit = self.edit.with_changes(updated_at=ctx.now, **fields)
            store.put(ctx.db, self.edit)

    def finish(self, status: Status, error: str | None, **fields: Any) -> None:
        with self.transaction() as ctx:
            lifecycle.finish_edit(ctx, self.edit, status, error, **fields)

    def interrupt(self, cause: str) -> None:
        with self.transaction() as ctx:
            lifecycle.interrupt_edit(ctx, self.edit, cause)

    def requeue(self) -> None:
        with self.transaction() as ctx:
            lifecycle.requeue_edit(ctx, self.edit)
