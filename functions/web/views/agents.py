"""Agents: their rights, their tokens, and what they have done."""

from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from functions.activity.audit import list_audit
from functions.agents import operations as agents
from functions.web import forms
from functions.web.addresses import item_url
from functions.web.view import MAX_LIMIT, Done, Screen, View, Visit, command_view, query_view
from functions.web.views import connector
from shared.domain.models import ContentType
from shared.domain.rights import WritableType

_LIFETIMES = {"30": timedelta(days=30), "90": timedelta(days=90), "365": timedelta(days=365)}
_SCOPE_FIELDS = {
    "spaces": ("limit_spaces", "spaces"),
    "types": ("limit_types", "types"),
    "write": ("capabilities", "limit_write", "grant_type", "grant_space"),
}


def _show_agent(visit: Visit, id: str) -> Screen:
    activity = visit.call(agents.get_agent_activity, id=id)
    return Screen(
        "agents/agent.html",
        agent=activity.agent,
        activity=activity,
        tokens=visit.call(agents.list_tokens, id=id, limit=MAX_LIMIT).items,
        entries=visit.call(list_audit, actor_id=activity.agent.id, limit=10),
        visible_types=[name for name in get_args(ContentType) if name not in ("space", "doc_page")],
        writable_types=get_args(WritableType),
    )


def _set_rights(visit: Visit, id: str) -> Done:
    form = visit.request.form
    scopes: dict[str, Any] = {
        name: form.getlist(name) if form.get(f"limit_{name}") else None for name in ("spaces", "types")
    }
    if form.get("limit_write") and "write" in form.getlist("capabilities"):
        rows = zip(form.getlist("grant_type"), form.getlist("grant_space"), strict=False)
        scopes["write"] = [
            {"type": None if kind == "*" else kind, "space": space or None} for kind, space in rows if kind
        ]
    stored = visit.call(agents.get_agent_activity, id=id).agent.scopes.model_dump(mode="json")
    scopes |= {
        name: stored[name] for name, fields in _SCOPE_FIELDS.items() if forms.is_unchanged(form, *fields)
    }
    visit.submit(agents.update_agent, id=id, capabilities=form.getlist("capabilities"), scopes=scopes)
    return Done("Saved. The new rights apply from the agent's next request.")


def _create_token(visit: Visit, id: str) -> Screen:
    lifetime = _LIFETIMES.get(visit.request.form.get("days", ""))
    name, expires_at = visit.request.form.get("name") or "Token", lifetime and datetime.now(UTC) + lifetime
    token = visit.call(agents.create_token, id=id, name=name, expires_at=expires_at)
    return Screen("agents/setup.html", token=token.token)


VIEWS = [
    query_view("/agents", "agents/agents.html", agents=agents.list_agents),
    command_view("/agents", agents.create_agent, to=item_url),
    View("GET", "/agents/<id>", _show_agent),
    command_view("/agents/<id>", agents.update_agent, "Saved."),
    View("POST", "/agents/<id>/rights", _set_rights),
    command_view("/agents/<id>/delete", agents.delete_agent, "The agent is removed.", to=lambda _: "/agents"),
    View("POST", "/agents/<id>/tokens", _create_token),
    command_view("/agents/<id>/tokens/<uuid:token_id>/revoke", agents.revoke_token, "The token is revoked."),
    *connector.VIEWS,
]
