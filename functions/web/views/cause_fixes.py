"""The fixes that a brief's causes offer, and which waiting requests belong to the outage."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from functions.brief.attempts import requests_for_fix
from functions.brief.models import Brief
from functions.diagnosis.models import CauseFix
from functions.edits.models import FileEdit
from functions.edits.operations.edits import create_edit
from functions.execution.models.executions import Execution
from functions.execution.operations import executions
from functions.web import forms
from functions.web.view import Done, View, Visit
from functions.web.views.running.edits import send_edit
from shared.errors import Invalid, VoidError
from shared.operation import run

_COMMANDS, _EDITS = "/api/executions", "/api/file-edits"
_RECOVERY_TIME = timedelta(minutes=2)
"""How long a signal may stay open after an edit has seen its checks pass."""


@dataclass(frozen=True)
class Offer:
    fix: CauseFix
    key: str
    """The same on every page until the fix has been tried, so that two taps or two devices send it once."""
    was_tried: bool
    under_way: Execution | FileEdit | None
    refusal: str | None
    """Why it cannot be sent."""
    needs_approval: bool


def offer_fixes(visit: Visit, brief: Brief) -> dict[int, Offer]:
    """Return the offer of each cause that has a fix, by the cause's place in the list."""
    if brief.state != "failing" or brief.signal is None:
        return {}
    fixes = {place: cause.fix for place, cause in enumerate(brief.causes) if cause.fix}
    return {place: _offer(visit, brief, brief.signal.id, fix) for place, fix in fixes.items()}


def _offer(visit: Visit, brief: Brief, signal_id: UUID, fix: CauseFix) -> Offer:
    same = requests_for_fix(brief, fix)
    ended = [it for it in same if _has_ended(it)]
    identity = json.dumps([signal_id, fix.body, [it.id for it in ended]], default=str, sort_keys=True)
    refusal, needs_approval = _ask_gate(visit, fix)
    return Offer(
        fix,
        key=hashlib.sha256(identity.encode()).hexdigest(),
        was_tried=any(it.started_at for it in ended),
        under_way=next((it for it in same if it not in ended), None),
        refusal=refusal,
        needs_approval=needs_approval,
    )


def _has_ended(request: Execution | FileEdit) -> bool:
    """A request that has finished is still under way until it is known whether it helped."""
    if isinstance(request, Execution):
        return request.finished and not request.verifying
    is_recent = request.finished_at and datetime.now(UTC) - request.finished_at < _RECOVERY_TIME
    return request.finished and not (request.status == "applied" and request.recovered and is_recent)


def _ask_gate(visit: Visit, fix: CauseFix) -> tuple[str | None, bool]:
    """Return why a command would be refused, and whether it would need approval."""
    if "command" not in fix.body or not visit.may_call(executions.get_verdict):
        return None, False
    try:
        found = visit.call(executions.get_verdict, target=fix.body["target"], command=fix.body["command"])
    except VoidError as error:
        return error.message, False
    denial = f"The policy would deny this command. {found.reasons[0]}" if found.verdict == "deny" else None
    return denial, found.verdict == "ask"


def is_unrelated(brief: Brief, request: Execution | FileEdit, known_commands: Collection[str]) -> bool:
    """Tell whether a waiting request only shares a machine with the outage.

    One that is a known fix, or that was made for a failing resource after it failed, belongs to the outage.
    """
    if request.status != "awaiting_approval" or brief.since is None:
        return False
    if isinstance(request, Execution):
        is_known = request.command in known_commands
    else:
        paths = {path for file in request.files for path in (file.path, file.real_path)}
        is_known = any(cause.subject in paths for cause in brief.causes)
    if is_known or any(request in requests_for_fix(brief, it.fix) for it in brief.causes if it.fix):
        return False
    failing = {it.id for it in (brief.resource, *brief.root_causes) if it}
    failing |= {cause.resource_id for cause in brief.causes[:1]}
    return request.created_at < brief.since or request.resource_id not in failing


def _submit_fix(visit: Visit, id: UUID) -> Done:
    """Send the fix as the page showed it, and go to the signal's brief, which still shows it after the recovery."""
    form = visit.request.form
    path, body = form.get("path"), forms.parse_json_field("body", form.get("body", ""))
    if path == _COMMANDS:
        run(executions.run_command, visit.actor, body, idempotency_key=form.get("key"))
    elif path == _EDITS:
        send_edit(visit, create_edit, body, create_edit.parse(body).target)
    else:
        raise Invalid("This kind of fix cannot be sent from the brief.")
    return Done(to=f"/signals/{id}/brief")


VIEWS = [View("POST", "/signals/<uuid:id>/fix", _submit_fix)]
