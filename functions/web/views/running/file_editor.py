"""The editor for a file on a machine.

It shows the output of one read, so that neither a refresh of the page nor a reload logs in to the machine again.
"""

from typing import Any
from urllib.parse import urlencode

from functions.edits import waiting
from functions.edits.operations import edits, reads
from functions.edits.rules.diffs import masked_diff
from functions.edits.rules.masked_text import MaskedText, revision_of
from functions.execution import polling
from functions.execution.models.executions import ExecutionDetail
from functions.execution.operations import approvals, executions
from functions.inventory.operations.graph import get_graph
from functions.inventory.operations.resources import get_resource
from functions.web import forms
from functions.web.addresses import item_url
from functions.web.view import Done, Screen, View, Visit
from functions.web.views.running.edits import send_edit
from functions.web.views.running.snapshots import read_snapshot_choice
from shared.domain.text_merge import merge_texts
from shared.errors import NotFound, Permanent

_READ_WAIT_S = 20


def _open_editor(visit: Visit, id: str) -> Done:
    read = _read_file(visit, id, visit.request.form.get("path", "").strip())
    query = {"read": str(read.id), "again": visit.request.form.get("again")}
    return Done(to=f"/file-edits/new?{urlencode({name: it for name, it in query.items() if it})}")


def _read_file(visit: Visit, target: str, path: str) -> ExecutionDetail:
    request = visit.call(reads.request_file, id=target, path=path, purpose="To edit it in the web app.")
    return polling.poll_until(
        lambda read: read.finished or read.held or read.status == "awaiting_approval",
        executions.get_execution,
        visit.actor,
        {"id": request.id, "wait": _READ_WAIT_S},
    )


def _get_read(visit: Visit, read_id: str | None) -> ExecutionDetail:
    read = visit.call(executions.get_execution, id=read_id)
    if not read.file_path:
        raise NotFound("This execution did not read a file.")
    return read


def _found_no_file(read: ExecutionDetail) -> bool:
    return read.exit_code == waiting.READ_EXIT_CODES["no_file"]


def _text_of(read: ExecutionDetail) -> str | None:
    """Return the masked text, which is empty for a missing file. Return None if the read has told nothing."""
    if read.status == "succeeded":
        return forms.normalise_newlines(read.output)
    return "" if _found_no_file(read) else None


def _show_editor(visit: Visit) -> Screen:
    read = _get_read(visit, visit.request.args.get("read"))
    is_waiting = read.status == "awaiting_approval"
    return Screen(
        "edits/editor.html",
        read=read,
        text=_text_of(read),
        is_new=_found_no_file(read),
        approval=visit.call(approvals.get_approval, id=read.approval_id) if is_waiting else None,
        is_in_guest=_is_in_guest(visit, str(read.resource_id)),
    )


def _is_in_guest(visit: Visit, resource: str) -> bool:
    below = visit.call(get_graph, resource=resource, direction="dependencies", kind=["runs_on"]).nodes
    return any({"lxc", "vm"} & {*visit.call(get_resource, id=str(it.id)).lineage} for it in below)


def _submit_edit(visit: Visit) -> Screen | Done:
    """`read` is what the text was typed over. `latest` is a later read, whose changes the owner has been shown."""
    form = visit.request.form
    base = _get_read(visit, form.get("read"))
    latest = _get_read(visit, form["latest"]) if form.get("latest") else base
    typed = _with_last_newline(forms.normalise_newlines(form.get("content", "")), _text_of(base) or "")
    merged = merge_texts(_text_of(base) or "", _text_of(latest) or "", typed)
    target = str(base.resource_id)
    body = _read_options(visit) | {
        "target": target,
        "path": base.file_path,
        "content": typed if merged is None else merged,
        "base_revision": None if _found_no_file(latest) else revision_of(latest.output),
    }
    edit = send_edit(visit, edits.create_edit, body, target)
    if edit.diff or not edit.finished:
        return Done(to=item_url(edit))
    if edit.status == "conflict":
        return _show_conflict(visit, base, typed)
    raise Permanent(edit.error or "")


def _with_last_newline(typed: str, earlier: str) -> str:
    """A line typed at the end of a text field has no line end, and programs such as cron then ignore it."""
    had_one = not earlier or earlier.endswith("\n")
    return f"{typed}\n" if had_one and typed and not typed.endswith("\n") else typed


def _read_options(visit: Visit) -> dict[str, Any]:
    form = visit.request.form
    given = {name: form.get(name, "").strip() for name in ("validate", "reload", "purpose", "grace_s")}
    options: dict[str, Any] = {} if form.get("propose") else {"validate": None, "reload": None}
    options |= {name: forms.normalise_newlines(value) for name, value in given.items() if value}
    return options | {"snapshot": read_snapshot_choice(form)}


def _show_conflict(visit: Visit, base: ExecutionDetail, typed: str) -> Screen:
    path = base.file_path or ""
    latest = _read_file(visit, str(base.resource_id), path)
    old, new = _text_of(base) or "", _text_of(latest)
    return Screen(
        "edits/conflict.html",
        latest=latest,
        theirs=None if new is None else masked_diff(path, MaskedText(old), MaskedText(new)),
        is_deleted=_found_no_file(latest),
        can_merge=new is not None and merge_texts(old, new, typed) is not None,
    ).with_status(409)


VIEWS = [
    View("POST", "/resources/<id>/file/edit", _open_editor),
    View("GET", "/file-edits/new", _show_editor),
    View("POST", "/file-edits", _submit_edit),
]
