from collections.abc import Callable
from typing import Any

from flask import Response

from functions.execution import polling
from functions.execution.operations import (
    approvals,
    batches,
    executions,
    grants,
    policy,
    provisions,
    webhooks,
)
from functions.execution.snapshots import operations as snapshots
from shared.rest import ApiCall, Route


def _handler_waiting_until(is_ready: Callable[[Any], object]) -> Callable[[ApiCall], Response]:
    """Return the handler for a route that takes `wait`."""
    return lambda call: call.reply(
        polling.poll_until(is_ready, call.route.operation, call.actor, call.args())
    )


_WAIT_UNTIL_FINISHED = _handler_waiting_until(lambda found: found.finished)
_WAIT_FOR_OUTPUT = _handler_waiting_until(lambda part: part.output or part.finished)
_WAIT_FOR_DECISION = _handler_waiting_until(lambda approval: approval.status != "pending")

ROUTES = [
    Route("GET", "/api/executions", executions.list_executions),
    Route("POST", "/api/executions", executions.run_command, 202),
    Route("POST", "/api/executions/preflight", executions.preflight),
    Route("POST", "/api/executions/batches", batches.run_batch, 202),
    Route("GET", "/api/executions/batches/{id}", batches.get_batch, handler=_WAIT_UNTIL_FINISHED),
    Route("POST", "/api/executions/batches/{id}/cancel", batches.cancel_batch),
    Route("GET", "/api/executions/{id}", executions.get_execution, handler=_WAIT_UNTIL_FINISHED),
    Route("GET", "/api/executions/{id}/output", executions.read_output, handler=_WAIT_FOR_OUTPUT),
    Route("POST", "/api/executions/{id}/cancel", executions.cancel_execution),
    Route("GET", "/api/approvals", approvals.list_approvals),
    Route("GET", "/api/approvals/{id}", approvals.get_approval, handler=_WAIT_FOR_DECISION),
    Route("POST", "/api/approvals/{id}/approve", approvals.approve_request),
    Route("POST", "/api/approvals/{id}/reject", approvals.reject_request),
    Route("GET", "/api/grants", grants.list_grants),
    Route("POST", "/api/grants/{id}/end", grants.end_grant),
    Route("GET", "/api/policy", policy.get_policy),
    Route("PATCH", "/api/policy", policy.set_policy),
    Route("POST", "/api/policy/modes", policy.set_mode),
    Route("POST", "/api/policy/classify", policy.classify_command),
    Route("GET", "/api/provisions", provisions.list_provisions),
    Route("POST", "/api/provisions", provisions.create_provision, 202),
    Route("POST", "/api/provisions/evacuate", provisions.create_evacuation, 202),
    Route("GET", "/api/provisions/{id}", provisions.get_provision, handler=_WAIT_UNTIL_FINISHED),
    Route("POST", "/api/provisions/{id}/cancel", provisions.cancel_provision),
    Route("POST", "/api/provisions/{id}/resume", provisions.resume_provision, 202),
    Route("GET", "/api/snapshots", snapshots.list_snapshots),
    Route("GET", "/api/snapshots/{id}", snapshots.get_snapshot),
    Route("POST", "/api/snapshots/{id}/rollback", snapshots.roll_back, 202),
    Route("GET", "/api/webhooks", webhooks.list_webhooks),
    Route("POST", "/api/webhooks", webhooks.create_webhook, 201),
    Route("GET", "/api/webhooks/{id}", webhooks.get_webhook),
    Route("PATCH", "/api/webhooks/{id}", webhooks.update_webhook),
    Route("DELETE", "/api/webhooks/{id}", webhooks.delete_webhook),
    Route("POST", "/api/webhooks/{id}/retry", webhooks.retry_last_push, 202),
    # Listed for the reference. `main` answers them before asking for a bearer token.
    Route("POST", "/api/webhooks/{id}/gitea", webhooks.deliver_gitea_push, 202, own_secret=True),
    Route("POST", "/api/webhooks/{id}/github", webhooks.deliver_github_push, 202, own_secret=True),
]
