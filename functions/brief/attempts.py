"""Tells whether a cause's fix has been sent already."""

from functions.brief.models import Brief
from functions.diagnosis.models import CauseFix
from functions.edits.models import FileEdit
from functions.execution.models.executions import Execution


def requests_for_fix(brief: Brief, fix: CauseFix) -> list[Execution | FileEdit]:
    """List the brief's commands or edits that are this fix, newest first. An edit is known by its purpose."""
    if command := fix.body.get("command"):
        return [it.execution for it in brief.attempts if it.execution.command == command]
    return [edit for edit in brief.edits if edit.purpose == fix.body.get("purpose")]
