"""The probe worker's loop: claim what is due, probe it all at once, and store whatever has finished.

Rounds run in a thread, so a slow database can never make a probe time out.
"""

import asyncio
import logging
from collections.abc import Coroutine
from datetime import timedelta

from functions.monitoring.engine.rounds import ProbeBatch, RoundRunner, TrialAnswer
from functions.monitoring.operations.results import ProbeResult
from functions.monitoring.probes import Prober, ProbeSubject
from functions.monitoring.rules.schedule import Clock, real_time
from functions.monitoring.store.states import Claim
from functions.monitoring.store.trials import TrialRequest

MAX_CONCURRENT_PROBES = 500

_ROUND_S = 0.5
_LONGEST_RUN = timedelta(hours=1)
_DEADMAN_TIMEOUT_S = 10

log = logging.getLogger(__name__)


class ProbeLoop:
    """Runs the probes. Its lasting state is in the database, so a new process carries on where this one stops."""

    def __init__(self, prober: Prober, clock: Clock = real_time) -> None:
        self.rounds = RoundRunner(clock)
        self._prober = prober
        self._clock = clock
        self._running: dict[asyncio.Task[None], Claim | None] = {}
        self._results: list[ProbeResult] = []
        self._answers: list[TrialAnswer] = []

    async def run_until_idle(self) -> None:
        """Probe until nothing is due or under way. After an hour, unfinished probes are left for the next run."""
        self.rounds.request_review()
        deadline = self._clock() + _LONGEST_RUN
        try:
            while await self._run_round() and self._clock() < deadline:
                if self._running:
                    await asyncio.wait(self._running, timeout=_ROUND_S)
        finally:
            unfinished = [claim for claim in self._running.values() if claim]
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
        if unfinished:
            self.rounds.release_claims(unfinished)

    async def _run_round(self) -> bool:
        """Store what has finished, and start what is due. Return False when nothing is left to do."""
        results, answers, self._results, self._answers = self._results, self._answers, [], []
        free_slots = max(0, MAX_CONCURRENT_PROBES - len(self._running))
        work = await asyncio.to_thread(self.rounds.run, results, answers, free_slots)
        self._start_tasks(work)
        return bool(work.again or self._running or self._results or self._answers)

    def _start_tasks(self, work: ProbeBatch) -> None:
        for claim in work.claims:
            self._add_task(self._run_check(claim, work.subjects[claim.resource_id]), claim)
        for request in work.trials:
            self._add_task(self._run_trial(request, work.subjects[request.resource_id]))
        if work.deadman_url:
            self._add_task(self._ping_deadman(work.deadman_url))

    def _add_task(self, coroutine: Coroutine[None, None, None], claim: Claim | None = None) -> None:
        task = asyncio.create_task(coroutine)
        self._running[task] = claim
        task.add_done_callback(self._running.pop)

    async def _run_check(self, claim: Claim, subject: ProbeSubject) -> None:
        started = self._clock()
        outcome = await self._prober.probe(claim.kind, claim.params, subject, claim.timeout_s, claim.observed)
        self._results.append(ProbeResult(claim, outcome, started))

    async def _run_trial(self, request: TrialRequest, subject: ProbeSubject) -> None:
        outcome = await self._prober.probe(request.kind, request.params, subject, request.timeout_s)
        self._answers.append((request.id, outcome))

    async def _ping_deadman(self, url: str) -> None:
        params, subject = {"url": url, "cert_warn_days": 0}, ProbeSubject("VOID_DEADMAN_URL")
        outcome = await self._prober.probe("http", params, subject, _DEADMAN_TIMEOUT_S)
        if outcome.state != "up":
            log.warning("VOID_DEADMAN_URL did not answer: %s", outcome.message.replace(url, "the URL"))
