"""An owner at work on both runtimes, who notes all that Void acknowledges."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

import httpx

from tests.chaos.lab import PATIENCE_S
from tests.chaos.mail import Mail
from tests.chaos.pictures import Pictures
from tests.chaos.recorder import Recorder
from tests.support.api import create
from tests.support.website import Reply

_ANSWER_S = 6
_PROSE = (
    "The pool is scrubbed on the first Sunday of each month, and the result is written down afterwards. "
    "A disk that shows errors twice is replaced before the next scrub begins. "
)


@dataclass
class Capture:
    id: str
    word: str
    original: bytes | None


@dataclass
class Edit:
    page: str
    revision: int
    line: str


@dataclass
class Command:
    id: str
    word: str
    wanted: bool
    decided: int = 0
    """How many runtimes acknowledged the decision. It is sent to both at once."""


@dataclass
class FileEdit:
    id: str
    word: str
    decided: int = 0


class Load:
    def __init__(self, lab, seed):
        self.captures, self.edits, self.commands, self.file_edits = [], [], [], []
        self.fetches = Counter()
        self.answers = Counter()
        self.wrong_answers = []
        self.torn_files = set()
        """What was read from an edited file that was neither its old text nor its new one."""
        self.held = {}
        """Words whose page is not served until this event is set."""
        self._lab, self._seed = lab, seed
        self._numbers = itertools.count()
        self._stop = threading.Event()
        self._answer_s = _ANSWER_S
        self.clients = [void.client(void.token) for void in lab.voids.values()]
        self._settle_in(self.clients[0])
        self.activities = {kind: kind(lab, self) for kind in (Recorder, Pictures, Mail)}
        """Each has its `work`, says what is still `undone`, and yields the `breaches` of its `PROMISE`."""
        self._turns = {kind: threading.Lock() for kind in self.activities}

    def _settle_in(self, owner):
        lab = self._lab
        lab.site.serve("/article", self._article)
        create(owner, "resources", slug="pve1", type="host", host=lab.sshd.host, ssh=lab.sshd.ssh)
        create(owner, "resources", slug="wiki", type="service")
        probes = {
            "http": {"url": lab.site.serve("/", "Up")},
            "tcp": {"host": "127.0.0.1", "port": lab.site.port},
        }
        self.checks = [
            create(owner, "checks", resource="wiki", kind=kind, params=params, interval_s=2, timeout_s=2)[
                "id"
            ]
            for kind, params in probes.items()
        ]
        self._pages = [create(owner, "pages", title=f"Log {n}", body_md="Begun.")["id"] for n in range(3)]

    @contextmanager
    def running(self):
        paces = [
            (self.capture, 1.5),
            (self.edit, 1.5),
            (self.edit, 1.5),
            (self.command, 2),
            (self._edit_files_in_turn, 2),
            (self._read_edited_files, 0.02),
            (partial(self.work, Recorder), 5),
            (partial(self.work, Mail), 8),
            (self._add_pictures_in_turn, 8),
        ]
        with ThreadPoolExecutor(len(paces)) as threads:
            loops = [threads.submit(self._repeat, n, *pace) for n, pace in enumerate(paces)]
            try:
                yield
            finally:
                self._stop.set()
        for loop in loops:
            loop.result()
        self._answer_s = PATIENCE_S

    def _repeat(self, number, step, every_s):
        dice = random.Random(f"{self._seed} {number}")
        while not self._stop.wait(dice.uniform(0, 2 * every_s)):
            step(dice)

    def work(self, activity, dice):
        with self._turns[activity]:
            self.activities[activity].work(dice)

    def _add_pictures_in_turn(self, dice):
        """Pictures are read at the lowest priority, so on a busy machine a steady pace would only grow a queue."""
        if summary := self.ask(dice, "GET", "/api/jobs/summary"):
            waiting = sum(it["pending"] for it in summary["queues"] if it["queue"] == "picture_text")
            if waiting < 5:
                self.work(Pictures, dice)

    def word(self):
        return f"mark{next(self._numbers):05}x"

    def note(self, word, repeats=4):
        return f"Note {word}. {_PROSE * repeats}".strip()

    def capture(self, dice, kind=None, word=None):
        word, kind = word or self.word(), kind or dice.choice(["url", "file", "text"])
        original = self.note(word, 60 if kind == "file" else 4).encode()
        request = {
            "url": {"json": {"url": self._lab.site.url(f"/article?{word}")}},
            "file": {"files": {"file": (f"{word}.txt", original)}},
            "text": {"json": {"text": original.decode()}},
        }[kind]
        if ref := self.ask(dice, "POST", "/api/capture", **request):
            self.captures.append(Capture(ref["id"], word, {"url": _page(word), "file": original}.get(kind)))
        return ref

    def capture_page(self, dice, word, page):
        if ref := self.ask(
            dice, "POST", "/api/capture", json={"url": self._lab.site.serve(f"/{word}", page)}
        ):
            self.captures.append(Capture(ref["id"], word, page))
        return ref

    def _article(self, request):
        word = request.path.partition("?")[2]
        self.fetches[word] += 1
        if word in self.held:
            self.held[word].wait()
        # Long enough for a fault to find the job under way.
        time.sleep(0.5)
        return Reply(_page(word))

    def edit(self, dice):
        path, line = f"/api/pages/{dice.choice(self._pages)}", self.word()
        if page := self.ask(dice, "GET", path):
            body = {"body_md": f"{page['body_md']}\n{line}", "base_revision": page["revision"]}
            if page := self.ask(dice, "PATCH", path, json=body):
                self.edits.append(Edit(page["id"], page["revision"], line))

    def command(self, dice, wanted=None):
        word, wanted = self.word(), wanted or dice.random() < 0.85
        body = {
            "target": "pve1",
            "command": f"echo {word} >> runs; sleep 0.7; echo {word}",
            "purpose": "Chaos.",
        }
        if not (asked := self.ask(dice, "POST", "/api/executions", json=body)):
            return None
        self.commands.append(command := Command(asked["id"], word, wanted))
        command.decided = self._decide_on_both(asked, "approve" if wanted else "reject")
        return command

    def edit_files(self, dice, reload=None):
        """Each edit has two files of its own, which must change together."""
        word, work = self.word(), self._lab.sshd.work
        paths = [work / f"{word}.{name}" for name in "ab"]
        for path in paths:
            path.write_text("state = old\n")
        body = {
            "target": "pve1",
            "files": [{"path": str(path), "edits": [{"old": "old", "new": "new"}]} for path in paths],
            "validate": f"echo {word} >> runs; sleep 0.7",
            "reload": reload,
        }
        # The reply waits for a worker to make the diff, which on a busy machine outlasts one try.
        if not (asked := self.ask(dice, "POST", "/api/file-edits", rounds=4, json=body)):
            return None
        self.file_edits.append(edit := FileEdit(asked["id"], word))
        if asked["approval_id"]:
            edit.decided = self._decide_on_both(asked, "approve")
        return edit

    def _edit_files_in_turn(self, dice):
        """A machine takes one edit at a time, so asking at a steady pace would only grow a queue."""
        found = [
            self.ask(dice, "GET", "/api/file-edits", params={"status": it}) for it in ("queued", "running")
        ]
        if all(each and not each["total"] for each in found):
            self.edit_files(dice)

    def _read_edited_files(self, _):
        """Read the newest edits' files, as a service might at any moment."""
        for edit in self.file_edits[-5:]:
            for path in (self._lab.sshd.work / f"{edit.word}.{name}" for name in "ab"):
                text = path.read_text() if path.exists() else None
                if text not in ("state = old\n", "state = new\n"):
                    self.torn_files.add((path.name, text))

    def _decide_on_both(self, asked, verb):
        path = f"/api/approvals/{asked['approval_id']}/{verb}"
        with ThreadPoolExecutor(2) as threads:
            replies = threads.map(lambda client: self._send(client, "POST", path, json={}), self.clients)
            return sum(map(bool, replies))

    def ask(self, dice, method, path, rounds=1, **request):
        """As a load balancer does: what one runtime leaves unanswered goes to the other."""
        headers = {"Idempotency-Key": uuid4().hex}
        for client in dice.sample(self.clients, 2) * rounds:
            if reply := self._send(client, method, path, headers=headers, **request):
                return reply
        return None

    def _send(self, client, method, path, **request):
        try:
            reply = client.request(method, path, timeout=self._answer_s, **request)
        except httpx.TransportError:
            self.answers["none"] += 1
            return None
        self.answers[str(reply.status_code)] += 1
        if not reply.is_success and reply.status_code not in (409, 503, 504):
            self.wrong_answers.append(f"{method} {path} answered {reply.status_code}: {reply.text}")
        return reply.json() if reply.is_success else None


def _page(word):
    article = f"<article><h1>{word}</h1><p>Note {word}. {_PROSE * 4}</p></article>"
    return f"<html><head><title>{word}</title></head><body>{article}</body></html>".encode()
