"""The brief: what the owner opens from an alert."""

import re
from datetime import UTC, datetime, timedelta
from itertools import chain
from textwrap import dedent
from typing import get_args
from uuid import UUID, uuid4

from functions.brief import operations
from functions.brief.models import Brief, Passage, RecentChange
from functions.edits.models import FileEdit
from functions.execution.models.executions import Execution
from functions.execution.operations import approvals, executions
from functions.learning.operations import notes
from functions.learning.rules.overwriting import overwrites_file
from functions.monitoring.operations import signals
from functions.recorder.models.changes import Change
from functions.recorder.models.facts import FactKind
from functions.recorder.operations.timeline import list_resource_changes
from functions.web import forms
from functions.web.view import Done, Screen, View, Visit
from functions.web.views import cause_fixes
from shared.domain.models import Listing
from shared.drafts import Drafted
from shared.operation import run

_SHELL_BLOCK = re.compile(
    r"^( *)(`{3,}|~{3,}) *(?:sh|bash|shell|console)? *\n(.+?)\n *\2 *$|^ *(`{3,}|~{3,}).*?^ *\4 *$",
    re.MULTILINE | re.DOTALL,
)
_MAX_COMMAND_LENGTH_IN_URL = 1000
_MAX_CHANGES = 20
_MAX_AFFECTED = 24
_STATUS_MESSAGES = {"queued": "It is running.", "awaiting_approval": "The command needs your approval first."}


def _show_resource_brief(visit: Visit, id: str) -> Screen:
    return _brief_screen(visit, visit.call(operations.resource_brief, id=id, affected_limit=_MAX_AFFECTED))


def _show_signal_brief(visit: Visit, id: UUID) -> Screen:
    return _brief_screen(visit, visit.call(operations.signal_brief, id=id, affected_limit=_MAX_AFFECTED))


def _brief_screen(visit: Visit, brief: Brief) -> Screen:
    offers = cause_fixes.offer_fixes(visit, brief)
    shown_as_fixes = [offer.under_way for place, offer in offers.items() if place == 0]
    commands = {passage.id: _runbook_commands(passage) for passage in brief.passages}
    known = {*chain(*commands.values()), *(fix.command for fix in brief.past_fixes)}
    known |= {offer.fix.body.get("command", "") for offer in offers.values()}
    requests: list[Execution | FileEdit] = [*(it.execution for it in brief.attempts), *brief.edits]
    unrelated = [it for it in requests if cause_fixes.is_unrelated(brief, it, known)]
    waiting = [it for it in requests if it.status == "awaiting_approval" and it not in unrelated]
    offered = brief.past_fixes if brief.state == "failing" and visit.may_call(executions.get_verdict) else []
    # A healthy resource's brief links to its last signal. A resolved signal's brief warns of a newer one.
    latest = (
        brief.resource and visit.call(signals.list_signals, resource=str(brief.resource.id), limit=1).items
    )
    return Screen(
        "brief/brief.html",
        brief=brief,
        headline=brief.headline.removesuffix(f". {brief.causes[0].statement}" if brief.causes else ""),
        offers=offers,
        attempts=[it for it in brief.attempts if it.execution not in (*unrelated, *shown_as_fixes)],
        edits=[it for it in brief.edits if it not in (*unrelated, *shown_as_fixes)],
        unrelated=unrelated,
        changes=_list_changes(visit, brief),
        approvals={it.id: visit.call(approvals.get_approval, id=it.approval_id) for it in waiting},
        verdicts={
            (fix.target, fix.command): visit.call(
                executions.get_verdict, target=str(fix.target), command=fix.command
            )
            for fix in offered[:3]
        },
        commands=commands,
        latest=latest[0] if latest else None,
        key=uuid4(),
    )


def _list_changes(visit: Visit, brief: Brief) -> list[RecentChange | Change]:
    """Add what the recorder saw on the machines to what was done through Void, newest first."""
    began, ended = brief.since or datetime.now(UTC), brief.signal.resolved_at if brief.signal else None
    ids = {it.id for it in (brief.resource, *brief.root_causes[:3]) if it}
    ids |= {cause.resource_id for cause in brief.causes[:1]}
    recorded = {
        change.id: change
        for id_ in ids
        for change in _recorded_changes(visit, id_, began, ended)
        if change.kind in (*get_args(FactKind), "file_edit")
    }
    found: list[RecentChange | Change] = [*brief.recent_changes, *recorded.values()]
    return sorted(found, key=lambda change: change.occurred_at, reverse=True)


def _recorded_changes(visit: Visit, id_: UUID, began: datetime, ended: datetime | None) -> list[Change]:
    def list_between(since: datetime, until: datetime | None) -> Listing[Change]:
        return visit.call(list_resource_changes, id=str(id_), since=since, until=until, limit=_MAX_CHANGES)

    day_before = began - timedelta(days=1)
    found = list_between(day_before, ended)
    if found.total <= _MAX_CHANGES:
        return found.items
    # The time before the trouble has its own limit, so that later changes hide no earlier one.
    return [*found.items, *list_between(day_before, began).items]


def _runbook_commands(passage: Passage) -> list[str]:
    """Return the shell blocks of a runbook, which the owner can open in the "Run a command" form."""
    blocks = (match[3] for match in _SHELL_BLOCK.finditer(passage.passage) if match[3])
    found = [re.sub(r"(?m)^\$ ", "", dedent(it)) for it in blocks if len(it) < _MAX_COMMAND_LENGTH_IN_URL]
    if passage.title.endswith(notes.TITLE_ENDING):  # Void wrote these down, from what was run in an outage.
        found = [command for command in found if not overwrites_file(command)]
    return found[:3] if passage.source == "runbook" else []


def _submit_fix(visit: Visit) -> Done:
    """Run a past fix, and go to the signal's own brief, which still shows it after the recovery.

    The idempotency key makes a double tap run only one command.
    """
    form = visit.request.form
    raw = forms.read_model_fields(executions.run_command.input, form)
    execution = run(executions.run_command, visit.actor, raw, idempotency_key=form.get("key"))
    assert not isinstance(execution, Drafted)
    signal = form.get("signal", type=UUID)
    to = f"/signals/{signal}/brief" if signal else f"/executions/{execution.id}"
    return Done(_STATUS_MESSAGES.get(execution.status), to)


VIEWS = [
    View("GET", "/resources/<id>/brief", _show_resource_brief),
    View("GET", "/signals/<uuid:id>/brief", _show_signal_brief),
    View("POST", "/fixes", _submit_fix),
    *cause_fixes.VIEWS,
]
