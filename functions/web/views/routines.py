from typing import Any

from functions.learning.operations.skills import list_skills
from functions.providers.operations import get_model_settings
from functions.routines import operations
from functions.routines.models import Params, PromptAction, SearchAction, SkillAction
from functions.standby.operations import get_standby
from functions.web import forms
from functions.web.view import Done, Screen, View, Visit, command_view, query_view
from functions.web.views import schedule_form
from functions.web.views.running.executions import target_choices
from shared.domain.models import Input
from shared.errors import Invalid
from shared.operation import parse_input

_ACTIONS: dict[str, type[Input]] = {"prompt": PromptAction, "skill": SkillAction, "search": SearchAction}
_MADE_FROM = {
    "cron": ["repeat", "interval", "cron", "time", "weekdays", "day"],
    "params": list(Params.model_fields),
    "action": [
        "values",
        *(name for model in _ACTIONS.values() for name in model.model_fields if name != "kind"),
    ],
}


def _show_routines(visit: Visit) -> Screen:
    routines, skills = visit.list_all(operations.list_routines), visit.list_all(list_skills)
    chosen = visit.call(get_model_settings)
    return Screen(
        "valley/routines.html",
        routines=routines,
        skills=skills,
        targets=target_choices(visit) if skills else [],
        schedule_form=schedule_form,
        has_model=bool(
            chosen.ollama_url or chosen.openai_url or chosen.claude_program or chosen.has_anthropic_api_key
        ),
        on_standby=visit.call(get_standby).on_standby,
    )


def _read_routine_form(visit: Visit) -> dict[str, Any]:
    form = visit.request.form
    fields: dict[str, Any] = {name: name in form for name in ("enabled", "notify")}
    fields["cron"] = schedule_form.read_cron(form)
    if model := _ACTIONS.get(form.get("kind", "")):
        given = forms.read_model_fields(model, form)
        if model is SkillAction:
            given["parameters"] = _parse_values(form.get("values", ""))
        if model is SearchAction:
            given["only_new"] = "only_new" in form
        fields["action"] = parse_input(model, given)
    return fields


def _parse_values(text: str) -> dict[str, str]:
    pairs = [line.partition("=") for line in forms.nonblank_lines(text)]
    if not all(equals for _, equals, _ in pairs):
        raise Invalid("Write each of the skill's values on its own line, as name=value.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _create_routine(visit: Visit) -> Done:
    made = visit.submit(operations.create_routine, **_read_routine_form(visit))
    return Done(f"Added. {made.schedule}." if made.enabled else "Added.")


def _update_routine(visit: Visit, slug: str) -> Done:
    params = forms.read_model_fields(Params, visit.request.form)
    fields = _read_routine_form(visit)
    visit.submit_changes(operations.update_routine, _MADE_FROM, slug=slug, params=params, **fields)
    return Done("Saved.")


def _show_briefings(visit: Visit) -> Screen:
    return Screen("valley/briefings.html", briefings=visit.query(operations.list_briefings, limit=20))


VIEWS = [
    View("GET", "/routines", _show_routines),
    View("POST", "/routines", _create_routine),
    View("POST", "/routines/<slug>", _update_routine),
    command_view("/routines/<slug>/run", operations.run_routine, "It is running."),
    command_view("/routines/<slug>/delete", operations.delete_routine, "The routine is deleted."),
    View("GET", "/briefings", _show_briefings),
    query_view("/briefings/<uuid:id>", "valley/briefing.html", briefing=operations.get_briefing),
]
