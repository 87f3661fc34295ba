"""All that the ranking is given. It can be saved as JSON and ranked again."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from functions.recorder.models.changes import Change
from functions.recorder.models.facts import MachineState
from functions.recorder.models.questions import Answers
from shared.domain.models import Output

LookResult = Literal["seen", "unreachable", "failed"]


class Symptom(Output):
    """What the checks saw, and when."""

    resource_id: UUID
    kind: str = "availability"
    message: str = ""
    well_at: datetime | None = None
    """When the failing check last passed. None if it never has."""
    failed_at: datetime
    """When it first failed after that."""
    earlier_outages: list[tuple[datetime, datetime]] = []
    """From the last pass before each recent failure to the first pass after it."""


class Resource(Output):
    """The failing resource, or one that it depends on."""

    id: UUID
    name: str
    slug: str
    depth: int = 0
    """How many dependencies lie between the failing resource and this one."""
    depends_on: list[UUID] = []
    """Those of the other resources that it needs or runs on, directly or not."""
    is_machine: bool = False
    machine_id: UUID | None = None
    """The machine on which its process runs. For a container or a guest, that is its host."""
    unit: str | None = None
    container: str | None = None
    guest_id: str | None = None
    is_recorded: bool = True
    """False if the owner has switched the recorder off for it."""
    ports: list[int] = []
    """Those that its address and its checks name."""
    status: str = "unknown"
    """`running`, `stopped`, `down` or `unknown`, as its checks or its pin say."""
    failure: str = ""
    """The messages of its failing checks."""


class Machine(Output):
    """What is known of one machine."""

    id: UUID
    name: str
    is_root: bool = True
    """Whether Void logs in as root."""
    look_result: LookResult = "seen"
    """How the look went. Unless it is `seen`, the state is that of an earlier look."""
    state: MachineState
    changes: list[Change] = []
    """Oldest first."""
    texts: dict[str, str] = {}
    """The masked text of its files, by path."""
    versions: dict[str, str] = {}
    """The masked text of changed files, by the id of the version."""
    answers: Answers = Answers()


class Action(Output):
    """Something that was done through Void."""

    kind: Literal["command", "edit"]
    resource_id: UUID
    at: datetime
    ended_at: datetime | None = None
    who: str
    title: str = ""
    """What was edited."""
    text: str
    """The command, or a `-` and a `+` line for each field that was edited."""


class Inputs(Output):
    now: datetime
    symptom: Symptom
    resources: list[Resource]
    """The failing one first, then the others by depth."""
    machines: list[Machine] = []
    actions: list[Action] = []
