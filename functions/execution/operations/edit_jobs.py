"""The jobs for `functions/edits`, which is a higher area and so is reached through its queues."""

from functions.execution.models.jobs import EditJob
from shared import queue
from shared.context import Context

READS = "file_read"
EDITS = "file_edit"


def queue_edit(ctx: Context, job: EditJob, delay_s: int = 0) -> None:
    """Have an edit's next step taken. This replaces any job that it has, so that two never work on one edit."""
    queue.cancel(ctx.db, EDITS, job.id)
    queue.send(ctx.db, EDITS, job, delay_s=delay_s, on_dead=EDITS)
