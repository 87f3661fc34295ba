"""Estimates, pauses and resumes the work left in a queue, or in all the queues that share a GPU."""

import math
from typing import Annotated
from uuid import NAMESPACE_URL, uuid5

from pydantic import StringConstraints

from functions.activity import backlogs_store as store
from functions.activity.backlogs_store import QueueLoad, RunningJob
from shared import audit
from shared.context import Context
from shared.domain.changes import Change
from shared.domain.models import Input, Listing, Output
from shared.errors import NotFound
from shared.operation import command, query
from shared.store import queues
from shared.store.queues import Pause


class Backlog(Output):
    name: str
    """A queue, or what several queues share, such as `gpu`."""
    queues: list[str]
    paused: Pause | None
    """`bulk` means that single captures still run."""
    running: int
    waiting: int
    bulk: int
    """How many waiting jobs are bulk."""
    seconds_left: int | None
    """The work left, at the measured speed. Null until that is known."""
    problem: str | None
    """The cause, if every job waits for a retry or is held on standby."""


class ByName(Input):
    name: Annotated[str, StringConstraints(min_length=1, max_length=100)]


class PauseBacklog(ByName):
    bulk_only: bool = False
    """Hold back imports and other bulk work, but not single captures."""


@query("backlogs.list", owner_only=True)
def list_backlogs(ctx: Context, args: Input) -> Listing[Backlog]:
    """List the work left in each queue and at each shared thing, with the time that it will take."""
    found = [_build_backlog(name, loads) for name, loads in _loads_by_backlog_name(ctx).items()]
    return Listing(items=found, total=len(found))


@command("backlogs.pause", owner_only=True)
def pause_backlog(ctx: Context, args: PauseBacklog) -> Backlog:
    """Start no more of its jobs until it is resumed, also after a restart."""
    return _set_pause(ctx, args.name, "bulk" if args.bulk_only else "all")


@command("backlogs.resume", owner_only=True)
def resume_backlog(ctx: Context, args: ByName) -> Backlog:
    """Let a paused backlog go on."""
    return _set_pause(ctx, args.name, None)


def estimate_seconds_left(load: QueueLoad) -> float | None:
    """Estimate how long a queue's work will take.

    A running job's progress gives its own speed, and also the queue's until a job has finished.
    """
    paces = [job.seconds / job.share for job in load.running if job.share]
    if (each := load.seconds_each or max(paces, default=None)) is None:
        return None if load.waiting or load.running else 0
    slots = 1 if load.shares else max(1, load.concurrency - (load.bulk == load.waiting > 0))
    at_once = max(1, min(slots, math.ceil((load.waiting + len(load.running)) / load.batch)))
    under_way = [_job_seconds_left(job, each) for job in load.running]
    return max([(sum(under_way) + load.waiting * each) / at_once, *under_way])


def _job_seconds_left(job: RunningJob, each: float) -> float:
    return max(0, (job.seconds / job.share if job.share else each) - job.seconds)


def _loads_by_backlog_name(ctx: Context) -> dict[str, list[QueueLoad]]:
    loads = store.list_queue_loads(ctx.db)
    shared = {it.shares: [load for load in loads if load.shares == it.shares] for it in loads if it.shares}
    return shared | {load.name: [load] for load in loads}


def _build_backlog(name: str, loads: list[QueueLoad]) -> Backlog:
    times = [time for load in loads if (time := estimate_seconds_left(load)) is not None]
    pauses = {load.paused for load in loads}
    return Backlog(
        name=name,
        queues=[load.name for load in loads],
        paused=None if None in pauses else "bulk" if "bulk" in pauses else "all",
        running=sum(len(load.running) for load in loads),
        waiting=sum(load.waiting for load in loads),
        bulk=sum(load.bulk for load in loads),
        seconds_left=math.ceil(sum(times)) if len(times) == len(loads) else None,
        problem=next((load.problem for load in loads if load.problem), None),
    )


def _set_pause(ctx: Context, name: str, pause: Pause | None) -> Backlog:
    ctx.db.lock("backlogs")
    named, name = _loads_by_backlog_name(ctx), name.strip().lower()
    if name not in named:
        raise NotFound(f"There is no backlog “{name}”. There are: {', '.join(named)}.")
    for load in named[name]:
        queues.set_paused(ctx.db, load.name, pause)
        where = ("queue", uuid5(NAMESPACE_URL, f"void:queue:{load.name}"), load.name, None)
        change = Change(*where, {"paused": load.paused}, {"paused": pause})
        audit.record_change(ctx, change, "pause" if pause else "resume")
        load.paused = pause
    return _build_backlog(name, named[name])
