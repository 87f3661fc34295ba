"""Commands and plans that wait in the inbox, and the grants that approvals give."""

from uuid import UUID

from functions.execution.models.approvals import Approval, GrantTerms
from functions.execution.operations import approvals, grants
from functions.web import forms
from functions.web.view import Done, View, Visit, command_view, query_view

_APPROVAL_LIMIT = 50


def count_waiting(visit: Visit) -> int:
    if not visit.may_call(approvals.list_approvals):
        return 0
    # The offset leaves the page empty, so that no blast radius is worked out for a mere count.
    return visit.call(approvals.list_approvals, status="pending", limit=1, offset=2**30).total


def list_waiting(visit: Visit) -> list[Approval]:
    skipped = max(0, count_waiting(visit) - _APPROVAL_LIMIT)
    oldest = visit.call(approvals.list_approvals, status="pending", limit=_APPROVAL_LIMIT, offset=skipped)
    return oldest.items[::-1]


def _approve_with_grant(visit: Visit, id: UUID) -> Done:
    terms = forms.read_model_fields(GrantTerms, visit.request.form)
    visit.call(approvals.approve_request, id=id, grant=terms)
    return Done("Approved. The grant is active.", show="/grants")


VIEWS = [
    View("POST", "/approvals/<uuid:id>/grant", _approve_with_grant),
    query_view("/grants", "running/grants.html", found=grants.list_grants),
    command_view("/grants/<uuid:id>/end", grants.end_grant, "The grant has ended."),
    command_view("/approvals/<uuid:id>/approve", approvals.approve_request, "Approved."),
    command_view("/approvals/<uuid:id>/reject", approvals.reject_request, "Rejected."),
]
