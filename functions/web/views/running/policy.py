"""The policy on what may run without approval, and the deploy hooks."""

from functions.execution.models.policy import Rule
from functions.execution.operations import policy, webhooks
from functions.web import forms
from functions.web.view import MAX_LIMIT, Done, Screen, View, Visit, command_view
from functions.web.views.running.executions import target_choices
from shared.domain.models import one_line


def _show_policy(visit: Visit) -> Screen:
    return Screen("running/policy.html", policy=visit.call(policy.get_policy), targets=target_choices(visit))


def _set_rule(visit: Visit) -> Done:
    """Replace the rule that has this pattern. If the form has no verdict, only remove that rule."""
    rule = forms.read_model_fields(Rule, visit.request.form)
    pattern = one_line(rule.get("pattern", ""))
    others = [it.model_dump() for it in visit.call(policy.get_policy).rules if it.pattern != pattern]
    visit.call(policy.set_policy, rules=[*others, rule] if "verdict" in rule else others)
    return Done("The rules are saved.")


def _show_deploy_hooks(visit: Visit) -> Screen:
    hooks = visit.call(webhooks.list_webhooks, limit=MAX_LIMIT).items
    return Screen("running/webhooks.html", hooks=hooks, targets=target_choices(visit))


VIEWS = [
    View("GET", "/policy", _show_policy),
    command_view("/policy", policy.set_policy, "The policy is saved."),
    command_view("/policy/mode", policy.set_mode, "The policy is saved."),
    View("POST", "/policy/rules", _set_rule),
    View("GET", "/webhooks", _show_deploy_hooks),
    command_view("/webhooks", webhooks.create_webhook, "Now give the forge the hook's URL and secret."),
    command_view("/webhooks/<uuid:id>", webhooks.update_webhook, "Saved."),
    command_view("/webhooks/<uuid:id>/retry", webhooks.retry_last_push, "The push is tried again."),
    command_view("/webhooks/<uuid:id>/delete", webhooks.delete_webhook, "The hook is removed."),
]
