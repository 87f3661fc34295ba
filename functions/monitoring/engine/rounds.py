"""Does the probe worker's database work, in rounds. One round is one transaction."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

import psycopg

from functions.monitoring.engine.review import review_signals
from functions.monitoring.operations import excuses, results
from functions.monitoring.operations.results import ProbeResult
from functions.monitoring.probes import KINDS, Outcome, ProbeSubject
from functions.monitoring.rules import schedule, wording
from functions.monitoring.rules.schedule import Clock
from functions.monitoring.store import notifications, resources, samples, states, trials
from functions.monitoring.store.samples import Sample
from functions.monitoring.store.states import Claim
from shared import alarms
from shared.context import Context
from shared.db import Db, transaction
from shared.domain.rights import SYSTEM
from shared.settings import settings

TrialAnswer = tuple[UUID, Outcome]

_REVIEW_EVERY = timedelta(seconds=15)
_SIGNALS_PER_SECOND_OF_PAUSE = 200
_HOUSEKEEPING_EVERY = timedelta(seconds=55)
_ROLL_UP_EVERY_S = 3600
_NOTIFYING_IS_STUCK_AFTER = timedelta(minutes=2)
_MAX_UNWRITTEN_SAMPLES = 100_000
_MIN_IDLE_S = 0.5
_WORTH_A_RESTART_S = 600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProbeBatch:
    """What a round hands the worker to probe."""

    claims: list[Claim]
    trials: list[trials.TrialRequest]
    subjects: dict[UUID, ProbeSubject]
    deadman_url: str | None
    again: bool
    """Another round has something to do at once."""


class RoundRunner:
    """Runs the rounds, and remembers when the next review of signals and the next housekeeping are due."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._unwritten_samples: deque[Sample] = deque(maxlen=_MAX_UNWRITTEN_SAMPLES)
        self._review_at = self._reviewed_at = self._housekeeping_at = clock()
        self._reviews_paused_until: datetime | None = None
        self._signals_are_open = self._verifying = False

    def request_review(self) -> None:
        """Have the signals reviewed in the next round, or within seconds if hundreds of them are open.

        Reviewing that many at every run would take a third of a core. A new failure never waits.
        """
        self._review_at = min(self._review_at, self._reviews_paused_until or self._clock())

    def run(
        self, finished: Sequence[ProbeResult], answers: Sequence[TrialAnswer], free_slots: int
    ) -> ProbeBatch:
        """Store what has finished, review the signals if that is due, and claim the next checks to probe."""
        with transaction() as db:
            ctx = Context(db, SYSTEM, "monitoring.probe", now=self._clock())
            for trial_id, outcome in answers:
                trials.save_outcome(db, trial_id, outcome)
            self._record_results(ctx, finished)
            if self._review_is_due(ctx) or (finished and self._verifying):
                self._review_signals(ctx)
            due, requests = states.claim_due(db, ctx.now, free_slots), trials.claim_pending(db)
            claims = [claim for claim in due if not KINDS[claim.kind].passive]
            self._fail_overdue_heartbeats(ctx, [claim for claim in due if KINDS[claim.kind].passive])
            self._write_samples(db)
            deadman_url = self._run_housekeeping(ctx) if ctx.now >= self._housekeeping_at else None
            subjects = _load_subjects(db, [*claims, *requests])
            return ProbeBatch(claims, requests, subjects, deadman_url, again=len(claims) < len(due))

    def release_claims(self, claims: Sequence[Claim]) -> None:
        """Give up checks that were claimed but not probed, so that they are due again."""
        with transaction() as db:
            for claim in claims:
                states.release_claim(db, claim, claim.due_at)

    def seconds_until_next_run(self, db: Db) -> float | None:
        """Return how long the worker may be idle, or None if there are no checks to run."""
        if (due := states.next_due_at(db)) is None:
            return None
        now = self._clock()
        waits = [(due - now).total_seconds()]
        if self._signals_are_open or self._unwritten_samples:
            waits.append(2 * _REVIEW_EVERY.total_seconds())
        if self._review_at == self._reviews_paused_until:
            waits.append((self._review_at - now).total_seconds())
        if settings().deadman_url:
            waits.append((self._housekeeping_at - now).total_seconds() + 1)
        # An idle run costs a hundredth of a new process.
        if waits[0] < _WORTH_A_RESTART_S:
            waits.append(max(30, settings().idle_seconds * 0.8))
        return max(_MIN_IDLE_S, min(waits))

    def _record_results(self, ctx: Context, finished: Sequence[ProbeResult]) -> None:
        if finished:
            recorded = results.record_results(ctx, excuses.excuse_known_failures(ctx, finished))
            self._unwritten_samples += recorded.samples
            if recorded.changed:
                self._review_at = ctx.now

    def _review_is_due(self, ctx: Context) -> bool:
        if ctx.now >= self._review_at:
            return True
        # The next heartbeat may clear the failure before the pause ends, and it would never be alerted.
        is_paused = self._reviews_paused_until is not None
        return is_paused and states.has_failing_heartbeat_since(ctx.db, self._reviewed_at)

    def _review_signals(self, ctx: Context) -> None:
        unresolved = review_signals(ctx)
        self._reviewed_at, self._review_at = ctx.now, ctx.now + _REVIEW_EVERY
        pause = timedelta(seconds=len(unresolved) // _SIGNALS_PER_SECOND_OF_PAUSE)
        self._reviews_paused_until = ctx.now + pause if pause else None
        self._signals_are_open = bool(unresolved)
        self._verifying = any(signal.quiet == "verifying" for signal in unresolved)

    def _fail_overdue_heartbeats(self, ctx: Context, claims: Sequence[Claim]) -> None:
        """Fail the heartbeats that are overdue, and postpone the others until their deadlines."""
        overdue = []
        for claim in claims:
            if (deadline := results.heartbeat_deadline(claim)) > ctx.now:
                stale_at = schedule.stale_at(deadline, claim.interval_s, 0)
                states.release_claim(ctx.db, claim, deadline, stale_at)
            else:
                message = wording.overdue_message(claim.pushed_at, claim.interval_s, ctx.now)
                overdue.append(ProbeResult(claim, Outcome("down", message), ctx.now))
        self._record_results(ctx, overdue)

    def _write_samples(self, db: Db) -> None:
        """Store the samples, or keep them for a later round: trouble with history must not delay an alert."""
        if not self._unwritten_samples:
            return
        try:
            samples.add_without_waiting(db, list(self._unwritten_samples))
        except psycopg.Error as error:
            if db.connection.closed:
                raise
            if not isinstance(error, psycopg.errors.LockNotAvailable):
                log.warning("%d samples wait to be stored: %s", len(self._unwritten_samples), error)
        else:
            self._unwritten_samples.clear()

    def _run_housekeeping(self, ctx: Context) -> str | None:
        """Plan the next roll-up, and return the dead-man URL if it is to be requested now."""
        db, now = ctx.db, ctx.now
        self._housekeeping_at = now + _HOUSEKEEPING_EVERY
        if states.next_due_at(db) and not alarms.is_scheduled(db, "roll_up"):
            alarms.schedule_after(db, "roll_up", "next run", _ROLL_UP_EVERY_S)
        if not (url := settings().deadman_url) or states.has_stale_checks(db, now):
            return None
        return None if notifications.are_stuck(db, now - _NOTIFYING_IS_STUCK_AFTER) else url


def _load_subjects(db: Db, probes: Sequence[Claim | trials.TrialRequest]) -> dict[UUID, ProbeSubject]:
    with_ssh = {probe.resource_id for probe in probes if KINDS[probe.kind].needs_ssh != "no"}
    ids = {probe.resource_id for probe in probes}
    return resources.load_probe_subjects(db, ids, with_ssh) if ids else {}
