"""What the recorder knows that an edit needs: earlier versions, and which units and containers use a file."""

import re
import shlex
from uuid import UUID

from functions.edits.models import FileEdit, FileState
from functions.edits.rules.programs import is_settings_file
from functions.recorder import recorded_state
from functions.recorder.models.facts import Container, File, Unit
from functions.recorder.store import changes, facts, machines, versions
from shared.db import Db
from shared.errors import Invalid, NotFound

_MOST_CHANGES = 100


def load_version(db: Db, edit: FileEdit, path: str, version_id: UUID) -> FileState:
    """Return a recorded version, with the owner and mode that the file last had with it."""
    machine_id = recorded_state.get_machine_id(db, edit.resource_id) or edit.resource_id
    if version_id not in {it.id for it in versions.list_for_file(db, machine_id, path)}:
        raise NotFound(f"{path} has no recorded version {version_id} on {edit.target}.", code="no_file")
    if (data := recorded_state.version_bytes(db, version_id)) is None:
        raise Invalid(f"The content of this version of {path} was not kept.")
    history = changes.list_for_machine(db, machine_id, None, _MOST_CHANGES, path)
    known = [*facts.load(db, machine_id, File, [path]).values()]
    known += [File(**side) for change in history for side in (change.after, change.before) if side]
    file = next((it for it in known if it.version_id == version_id), None)
    owner, mode = (f"{file.owner}:{file.group}", file.mode) if file else ("", "600")
    return FileState(path=path, real_path=path, data=data, mode=mode, owner=owner)


def units_by_file(db: Db, edit: FileEdit) -> dict[str, list[str]]:
    """Return the units that name each file, or else the target's own unit if it is a file of settings."""
    machine_id = recorded_state.get_machine_id(db, edit.resource_id) or edit.resource_id
    units = [unit for unit in facts.load(db, machine_id, Unit).values() if unit.type != "oneshot"]
    own = machines.get_resource(db, edit.resource_id).unit
    return {
        file.path: [unit.name for unit in units if _names_file(unit, file.path)]
        or ([own] if own and is_settings_file(file.path) else [])
        for file in edit.files
    }


def compose_calls_by_file(db: Db, edit: FileEdit) -> dict[str, list[str]]:
    """Return the call of Compose for each project that is made from a file."""
    machine_id = recorded_state.get_machine_id(db, edit.resource_id) or edit.resource_id
    containers = facts.load(db, machine_id, Container).values()
    # `up` leaves an unchanged container with the labels of an earlier call, so the newest one speaks for its project.
    by_age = sorted(containers, key=lambda it: it.started_at.timestamp() if it.started_at else 0)
    projects = {it.compose_project: it for it in by_age}.values()
    return {
        file.path: [shlex.join(it.compose_arguments) for it in projects if it.is_made_from(file.path)]
        for file in edit.files
    }


def _names_file(unit: Unit, path: str) -> bool:
    return path in unit.environment_files or any(path in re.split(r"[\s=]", it) for it in unit.exec_start)
