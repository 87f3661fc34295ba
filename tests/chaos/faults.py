"""The faults, and their order. Outages last while other faults happen. Only the lab's own processes are hit."""

import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psutil
import psycopg

from tests.chaos.lab import PATIENCE_S
from tests.chaos.mail import Mail
from tests.chaos.pictures import Pictures
from tests.chaos.recorder import Recorder
from tests.support.runtime import alive, eventually
from tests.support.small_disk import filled

_SHARES = {
    "kill a runtime": 0.1,
    "kill Postgres": 0.1,
    "fill the S3 store's disk": 0.07,
    "fill a runtime's disk": 0.06,
    "take Ollama away": 0.1,
    "kill a file edit at each step": 0.04,
    "kill a worker in mid-job": 0.15,
}
_BRIEF_JOBS = {
    "observe": ("observe", Recorder),
    "capture-pictures": ("pictures", Pictures),
    "read-picture-text": ("picture_text", Pictures),
    "poll-intake": ("intake", Mail),
}
"""Functions that a kill at random would seldom find at work, with their queue and what gives them a job."""
_JOB_WAIT_S = 20
_PAUSE, _WORKER = "pause a runtime", "kill a worker"
_PAUSE_EVERY = 50
_GAP_S = 0.4


def plan(count, seed):
    """Every kind at least once. The seed fixes the order and the lengths, but not what each fault finds."""
    pauses = range(0, count, _PAUSE_EVERY)
    kinds = [kind for kind, share in _SHARES.items() for _ in range(max(1, round(share * count)))]
    kinds += [_WORKER] * (count - len(kinds) - len(pauses))
    random.Random(seed).shuffle(kinds)
    for place in pauses:
        kinds.insert(place, _PAUSE)
    return kinds


class Faults:
    def __init__(self, lab, load, seed, pause_s):
        self._lab, self._load, self._seed, self._pause_s = lab, load, seed, pause_s
        self.caught = Counter()
        """What the faults that wait for their moment found."""
        self._outages = {}
        self._paused = None
        self._threads = ThreadPoolExecutor(12)
        self._cut_short = threading.Event()

    def inflict(self, kinds, say):
        actions = {
            _WORKER: self._kill_worker,
            _PAUSE: self._pause,
            "kill a runtime": self._kill_runtime,
            "kill Postgres": self._kill_postgres,
            "fill the S3 store's disk": lambda dice: self._fill("store", dice),
            "fill a runtime's disk": lambda dice: self._fill(dice.choice("ab"), dice),
            "take Ollama away": self._take_ollama,
            "kill a file edit at each step": lambda dice: self._in_background(
                "apply-edits", self._kill_file_edit, dice
            ),
            "kill a worker in mid-job": self._begin_killing_in_mid_job,
        }
        try:
            for number, kind in enumerate(kinds, 1):
                dice = random.Random(f"{self._seed} fault {number}")
                time.sleep(dice.uniform(0, 2 * _GAP_S))
                self._lab.check_alive()
                say(f"{number}/{len(kinds)} {kind}: {actions[kind](dice)}")
            self._await_end(*self._outages)
        finally:
            self._cut_short.set()
            self._threads.shutdown()

    def _begin(self, name, outage, seconds, meanwhile=lambda _: None):
        def last(stack, state):
            with stack:
                end = time.monotonic() + seconds
                while time.monotonic() < end and not self._cut_short.wait(0.1):
                    meanwhile(state)

        self._await_end(name)
        stack = ExitStack()
        self._outages[name] = self._threads.submit(last, stack, stack.enter_context(outage))
        return f"for {seconds:.0f} s"

    def _await_end(self, *names):
        for name in names:
            if outage := self._outages.pop(name, None):
                outage.result()

    def _awake(self):
        return [name for name in self._lab.voids if name != self._paused]

    def _kill_worker(self, dice):
        def workers():
            found = {}
            for name in self._awake():
                for worker in self._lab.voids[name].workers():
                    with suppress(psutil.Error, IndexError):
                        found[f"{worker.cmdline()[4]} on {name}"] = worker
            return found

        found = eventually(workers, PATIENCE_S, "a worker running")
        _signal([found[victim := dice.choice(sorted(found))]], signal.SIGKILL)
        return victim

    def _kill_workers_of(self, function):
        for name in self._awake():
            # Another fault may have just killed the runtime. `check_alive` notices one that ended by itself.
            with suppress(psutil.NoSuchProcess):
                _signal(self._lab.voids[name].workers(function), signal.SIGKILL)

    def _in_background(self, name, fault, *args):
        """Let other faults happen while this one waits for its moment."""
        self._await_end(name)
        self._outages[name] = self._threads.submit(fault, *args)
        return name

    def _begin_killing_in_mid_job(self, dice):
        function = dice.choice(sorted(_BRIEF_JOBS))
        return self._in_background(function, self._kill_in_mid_job, function, dice)

    def _kill_in_mid_job(self, function, dice):
        queue, activity = _BRIEF_JOBS[function]
        taken = (
            "SELECT count(*) FROM lane_jobs WHERE queue = %(queue)s AND headers ->> 'delivery' IS NOT NULL"
        )
        self._load.work(activity, dice)
        latest, is_at_work = time.monotonic() + _JOB_WAIT_S, False
        while not is_at_work and time.monotonic() < latest and not self._cut_short.wait(0.1):
            with suppress(psycopg.OperationalError), self._lab.postgres.connect() as db:
                while not (is_at_work := db.value(taken, queue=queue)) and time.monotonic() < latest:
                    time.sleep(0.05)
        time.sleep(dice.uniform(0, 0.5))
        self._kill_workers_of(function)
        self.caught[function if is_at_work else f"{function} without a job"] += 1

    def _kill_file_edit(self, dice):
        """Kill an edit's worker at each step that it is seen to reach. The reload keeps it there long enough."""

        def approved_edit():
            edit = self._load.edit_files(dice, reload="sleep 1")
            return edit if edit and edit.decided else None

        def progress():
            with suppress(psycopg.OperationalError), self._lab.postgres.connect() as db:
                return db.rows("SELECT step, finished_at FROM file_edits WHERE id = %(id)s", id=edit.id)[0]
            return {"step": None, "finished_at": None}

        edit, hit = eventually(approved_edit, PATIENCE_S, "an edit being approved", 1), []
        latest = time.monotonic() + PATIENCE_S
        while not (now := progress())["finished_at"] and time.monotonic() < latest:
            if now["step"] and now["step"] not in hit:
                hit.append(now["step"])
                self._kill_workers_of("apply-edits")
            if self._cut_short.wait(0.2):
                break
        self.caught.update(f"edit at {step}" for step in hit)

    def _kill_runtime(self, dice):
        name = dice.choice(self._awake())
        self._lab.await_health(name)
        self._lab.voids[name].kill()
        # Starting it is systemd's part.
        self._lab.voids[name].launch()
        self._lab.await_health(name)
        return name

    def _kill_postgres(self, dice):
        postgres, how = (
            self._lab.postgres,
            dice.choice(["one process", "the postmaster", "all", "all, for 5 s"]),
        )
        server, *others = postgres.processes()
        victims = {"one process": [dice.choice(others)], "the postmaster": [server]}.get(
            how, [server, *others]
        )
        _signal(victims, signal.SIGKILL)
        eventually(lambda: not any(map(alive, victims)), PATIENCE_S, "Postgres dying")
        time.sleep(0.5)
        postgres.await_answer()
        if how == "all, for 5 s":
            postgres.stop()
            time.sleep(5)
            postgres.start()
        return how

    def _fill(self, disk, dice):
        seconds = dice.uniform(3, 7)
        return f"{disk}, {self._begin(disk, filled(self._lab.disks[disk]), seconds, lambda top_up: top_up())}"

    def _take_ollama(self, dice):
        return self._begin("ollama", self._lab.ollama.away(), dice.uniform(3, 7))

    def _pause(self, dice):
        """The runtime that is paused holds a job, so that a worker wakes up with a result and no lease."""
        self._await_end(*self._outages.keys() - {"apply-edits", *_BRIEF_JOBS})
        load, word = self._load, self._load.word()
        load.held[word] = threading.Event()
        try:
            eventually(lambda: load.capture(dice, "url", word), PATIENCE_S, "a capture being accepted", 1)
            name = eventually(lambda: self._fetching(word), PATIENCE_S, "the capture being fetched")
            return f"{name}, {self._begin('pause', self._frozen(name, word), self._pause_s)}"
        finally:
            load.held[word].set()

    def _fetching(self, word):
        asked = {each.client_address for each in self._lab.site.requests if each.path.endswith(word)}
        for name, void in self._lab.voids.items():
            for worker in void.workers("capture-url") if asked else []:
                with suppress(psutil.Error):
                    if asked & {tuple(each.laddr) for each in worker.net_connections()}:
                        return name
        return None

    @contextmanager
    def _frozen(self, name, word):
        """With all its workers, as when its virtual machine is migrated."""
        void = self._lab.voids[name]
        family = [psutil.Process(void.process.pid)]
        _signal(family, signal.SIGSTOP)
        try:
            family += void.children()
            _signal(family, signal.SIGSTOP)
            self._paused, fetches = name, self._load.fetches[word]
            yield
            # On a slow machine, the other runtime may need longer to take the job over.
            latest = time.monotonic() + PATIENCE_S / 2
            while self._load.fetches[word] == fetches and time.monotonic() < latest:
                if self._cut_short.wait(0.1):
                    break
        finally:
            _signal(family, signal.SIGCONT)
            self._paused = None


def _signal(processes, number):
    # psutil refuses a process whose id has passed to another.
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
