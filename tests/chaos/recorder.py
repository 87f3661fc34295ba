"""A person who changes files on a lab host, while the recorder looks at it from both runtimes."""

from dataclasses import dataclass

from tests.chaos.lab import PATIENCE_S
from tests.support.api import create, items, ok
from tests.support.runtime import eventually

_LIFE = ("added", "changed", "removed")
_AT_ONCE = 3


@dataclass
class File:
    word: str
    steps: int = 0
    """How much of `_LIFE` it has been through."""

    @property
    def path(self):
        return f"/etc/chaos/{self.word}.conf"

    @property
    def texts(self):
        return [f"name = {self.word}\nstate = {state}\n" for state in ("old", "new")]


class Recorder:
    """A file takes its next step only once the last one is recorded, so its whole history is known."""

    PROMISE = "The recorder has each change once"

    def __init__(self, lab, load):
        self._host, self._load, self._owner = lab.host, load, load.clients[0]
        self._files, self._living = [], []
        self._host.run("mkdir /etc/chaos")
        self._path = f"resources/{create(self._owner, 'resources', **self._host.resource())['id']}"
        ok(self._owner.post(f"/api/{self._path}/observe"))
        eventually(lambda: self._status()["looked_at"], PATIENCE_S, "the first look", 0.25)

    def work(self, dice):
        for file in self._living:
            found = self._load.ask(dice, "GET", f"/api/{self._path}/changes", params={"subject": file.path})
            if found and len(found["items"]) >= file.steps:
                self._take_step(file)
        self._living = [file for file in self._living if file.steps < len(_LIFE)]
        if len(self._living) < _AT_ONCE:
            self._take_step(file := File(self._load.word()))
            self._files.append(file)
            self._living.append(file)
        self._load.ask(dice, "POST", f"/api/{self._path}/observe")

    def _take_step(self, file):
        if file.steps < len(file.texts):
            # Renamed into place, so that any half of a file in the history is Void's doing.
            self._host.run(f"cat > /root/next; mv /root/next {file.path}", input=file.texts[file.steps])
        else:
            self._host.run(f"rm {file.path}")
        file.steps += 1

    def _status(self):
        return ok(self._owner.get(f"/api/{self._path}/recording"))

    def undone(self):
        if error := self._status()["error"]:
            yield f"The last look failed: {error}"

    def breaches(self):
        for file in self._files:
            changes = items(self._owner, f"{self._path}/changes", subject=file.path)
            if (actions := tuple(it["action"] for it in reversed(changes))) != _LIFE[: file.steps]:
                yield f"{file.path} was {_LIFE[: file.steps]}, and is recorded as {actions}."
            elif (texts := self._recorded_texts(file)) != file.texts[: file.steps]:
                yield f"The versions of {file.path} are {texts}."
        if all(file.steps < 2 for file in self._files):
            yield "No change was recorded during the faults, so this was not put to the test."

    def _recorded_texts(self, file):
        def read(**more):
            return ok(self._owner.get(f"/api/{self._path}/recorded-file", params={"path": file.path, **more}))

        return [read(version=it["id"])["text"] for it in reversed(read()["versions"])]

    def figures(self):
        return {"Recorded changes": sum(file.steps for file in self._files)}
