"""The queue trigger: one thread and one connection that feed every worker."""

import logging
import secrets
import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import psycopg
from psycopg.rows import dict_row

from shared import alarms, jobs
from shared.db import Db, database_url, pool
from shared.domain.retries import JobFailure
from shared.memory import return_free_memory
from shared.settings import settings
from shared.store import leases, queues
from triggers import cron, telemetry
from triggers.delivery import claim_delivery, used_shared_device_last
from triggers.template import Function
from triggers.workers import DeliveryOutcome, Worker

_POLL_S = 30
_RENEW_LEASES_EVERY_S = leases.LEASE_S / 6
_RECONNECT_S = 1
# An import sends hundreds of notices a second, and one poll serves them all.
_BETWEEN_POLLS_S = 0.05
_SHUTDOWN = JobFailure(kind="shutdown", code="shutdown", error="Void was stopped.")
_ABANDONED = JobFailure(
    kind="crash", code="crashed", error="Void was killed, or hung, during the job.", bystander=True
)

log = logging.getLogger(__name__)


@contextmanager
def running_dispatcher(
    functions: list[Function], callbacks: Mapping[str, Callable[[], None]] | None = None
) -> Iterator[None]:
    """Run the queue and cron functions. On exit, unfinished jobs return to their queues and lose no try.

    `callbacks` maps other notices to callbacks, which must return at once. Each is called after connecting too.
    """
    ours, theirs = socket.socketpair()
    dispatcher = _Dispatcher(functions, callbacks or {}, theirs)
    thread = threading.Thread(target=dispatcher.run, name="dispatcher", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ours.close()
        thread.join(10)
        theirs.close()


class _Dispatcher:
    def __init__(
        self, functions: list[Function], callbacks: Mapping[str, Callable[[], None]], stop: socket.socket
    ) -> None:
        self._functions = {function.queue: function for function in functions}
        self._callbacks = callbacks
        self._stop = stop
        self._runtime = 1 + secrets.randbelow(2**31 - 1)
        self._db: Db | None = None
        self._workers: list[Worker] = []
        self._unrecorded: list[DeliveryOutcome] = []
        self._poll_at = dict.fromkeys(self._functions, 0.0)
        self._polled_at: dict[str, float] = {}
        self._notified: set[str] = set()
        self._renew_at = self._connect_at = 0.0

    def run(self) -> None:
        stopping = False
        while not stopping:
            try:
                self._serve_queues()
                stopping = self._wait_and_check_workers()
            except Exception:
                log.exception("The dispatcher failed, and goes on")
                time.sleep(_RECONNECT_S)
        for worker in self._workers:
            self._collect_outcome(worker.stop(_SHUTDOWN))
        if self._db:
            with suppress(psycopg.Error), self._db.connection:
                self._record_outcomes(self._db)

    def _wait_and_check_workers(self) -> bool:
        """Sleep until there is something to do, and check the workers. Return True when told to stop."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._stop, selectors.EVENT_READ)
            if self._db:
                selector.register(self._db.connection, selectors.EVENT_READ)
            for worker in self._workers:
                selector.register(worker.channel, selectors.EVENT_READ)
            times = [self._renew_at, *self._poll_at.values()] if self._db else [self._connect_at]
            wake_at = min(times + [worker.next_check for worker in self._workers])
            readable = [key.fileobj for key, _ in selector.select(wake_at - time.monotonic())]
        for worker in self._workers:
            if worker.channel in readable:
                self._collect_outcome(worker.read_answer())
            elif worker.next_check <= time.monotonic():
                self._collect_outcome(worker.enforce_limits())
        if self._workers and all(worker.stopped for worker in self._workers):
            return_free_memory()
        self._workers = [worker for worker in self._workers if not worker.stopped]
        return self._stop in readable

    def _collect_outcome(self, outcome: DeliveryOutcome | None) -> None:
        if outcome:
            self._unrecorded.append(outcome)
            self._poll_at[outcome.delivery.queue] = 0

    def _serve_queues(self) -> None:
        if self._db is None and time.monotonic() < self._connect_at:
            return
        try:
            db = self._db = self._db or self._connect()
            if self._renew_at <= time.monotonic():
                self._maintain_leases(db)
            self._record_outcomes(db)
            for queue, function in self._functions.items():
                if self._poll_at[queue] <= time.monotonic():
                    self._poll_queue(db, function)
            for notice in db.connection.notifies(timeout=0):
                name = notice.payload
                if name in self._poll_at:
                    soonest = self._polled_at.get(name, 0) + _BETWEEN_POLLS_S
                    self._poll_at[name] = min(self._poll_at[name], soonest)
                    self._notified.add(name)
                if name in self._callbacks:
                    self._callbacks[name]()
        except psycopg.OperationalError as error:
            if self._db:
                cause = str(error).partition("\n")[0]
                log.warning("Lost the database; jobs wait until it is back: %s", cause)
                self._db.connection.close()
            self._db, self._connect_at = None, time.monotonic() + _RECONNECT_S

    def _connect(self) -> Db:
        connection = psycopg.connect(
            database_url(),
            autocommit=True,
            row_factory=dict_row,
            connect_timeout=5,
            target_session_attrs="read-write",
            keepalives_idle=30,
            tcp_user_timeout=20_000,
        )
        db = Db(connection)
        leases.register_runtime(db, self._runtime)
        self._poll_at = dict.fromkeys(self._functions, 0.0)
        for callback in self._callbacks.values():
            callback()
        if self._connect_at:
            log.info("The database is back")
            # The pool would find its dead connections one by one, waiting longer after each.
            pool().check()
            # Other runtimes need a moment to show that they are alive too.
            self._renew_at = time.monotonic() + _RENEW_LEASES_EVERY_S
            self._extend_leases(db)
        return db

    def _maintain_leases(self, db: Db) -> None:
        self._renew_at = time.monotonic() + _RENEW_LEASES_EVERY_S
        self._extend_leases(db)
        ours = [worker.delivery.id for worker in self._workers if worker.delivery]
        ours += [outcome.delivery.id for outcome in self._unrecorded]
        with _best_effort_transaction(db):
            for row in leases.find_abandoned(db, ours):
                delivery = jobs.Delivery.model_validate(row)
                leases.revoke(db, delivery.id)
                self._unrecorded.append(DeliveryOutcome(delivery, _ABANDONED))

    def _extend_leases(self, db: Db) -> None:
        """Extend the workers' leases, and stop each worker whose jobs another runtime has taken meanwhile."""
        for worker in list(self._workers):
            if delivery := worker.delivery:
                with _best_effort_transaction(db):
                    if leases.is_revoked(db, delivery.id):
                        log.warning("A worker of queue %s lost its lease, and is stopped", delivery.queue)
                        self._workers.remove(worker)
                        self._collect_outcome(worker.stop(_ABANDONED))
                    else:
                        leases.extend(db, delivery.queue, delivery.bulk, delivery.id)

    def _record_outcomes(self, db: Db) -> None:
        while self._unrecorded:
            outcome = self._unrecorded[0]
            delivery = outcome.delivery
            with _best_effort_transaction(db):
                jobs.record_outcome(db, delivery, outcome.failure)
            del self._unrecorded[0]
            # This is separate: a paused runtime may lock these rows, and that must not repeat a finished job.
            with _best_effort_transaction(db):
                if outcome.seconds is not None:
                    queues.record_speed(db, delivery.queue, delivery.bulk, delivery.ids, outcome.seconds)
                telemetry.record_delivery(db, outcome)

    def _poll_queue(self, db: Db, function: Function) -> None:
        """Start the jobs that are due, and set the time of the next poll."""
        self._polled_at[function.queue] = time.monotonic()
        if function.queue in self._notified:
            # A new job goes first, since somebody may be watching it.
            self._notified.remove(function.queue)
            self._start_delivery(db, function)
        waits: list[float | None] = [_POLL_S]
        with _best_effort_transaction(db):
            # On standby, ticks and alarms stay due, and each becomes one job when Void takes over.
            if not queues.is_held_for_standby(db, function.queue):
                if function.trigger.cron:
                    waits.append(cron.fire_if_due(db, function.name, function.trigger.cron))
                waits.append(alarms.enqueue_due(db, function.queue))
                waits.append(leases.seconds_until_due(db, function.queue))
        self._poll_at[function.queue] = time.monotonic() + min(wait for wait in waits if wait is not None)
        while self._start_delivery(db, function):
            pass
        if function.shares:
            self._release_shared_device(db, function)

    def _release_shared_device(self, db: Db, function: Function) -> None:
        """Stop idle workers once another function has the device, since their models use memory that it needs."""
        idle = [worker for worker in self._workers if worker.function is function and not worker.delivery]
        with _best_effort_transaction(db):
            if idle and not used_shared_device_last(db, function):
                for worker in idle:
                    worker.stop(None)
                    self._workers.remove(worker)

    def _start_delivery(self, db: Db, function: Function) -> bool:
        workers = [worker for worker in self._workers if worker.function is function]
        idle = [worker for worker in workers if worker.delivery is None]
        slots = min(function.concurrency, settings().run_slots or function.concurrency)
        if len(workers) - len(idle) >= slots:
            return False
        with _best_effort_transaction(db) as committed:
            delivery = claim_delivery(db, function, self._runtime)
        if not committed or delivery is None:
            return False
        # The oldest idle worker is always used, so that the others stay idle long enough to stop.
        if not idle:
            idle.append(Worker(function, settings().idle_seconds))
            self._workers += idle
        idle[0].deliver(delivery)
        return True


@contextmanager
def _best_effort_transaction(db: Db) -> Iterator[list[bool]]:
    """Run a transaction whose failure is only logged, unless the connection is lost or read-only.

    Leases make up for one that failed.
    """
    committed: list[bool] = []
    try:
        with db.connection.transaction():
            yield committed
        committed.append(True)
    except psycopg.Error as error:
        if db.connection.closed or isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            raise psycopg.OperationalError(str(error)) from error
        log.warning("A queue could not be updated: %s", error)
