"""Handles webhook deliveries, which are authorised by their signature and have no token."""

import logging
import re
from typing import cast

from flask import Request, Response

from functions.execution.operations import webhooks
from functions.execution.store import webhooks as store
from functions.execution.webhooks import deliveries
from functions.execution.webhooks.models import DeliveryReceipt, Forge, Webhook
from shared.adapters import secrets
from shared.db import transaction
from shared.domain.models import strip_unstorable
from shared.domain.rights import SYSTEM
from shared.errors import Invalid, TooLarge, Unauthorized, Unavailable
from shared.operation import run_without_draft
from shared.rest import error_reply

_PATH = re.compile(r"/api/webhooks/([^/]+)/(gitea|github)/?")
_OPERATIONS = {"gitea": webhooks.deliver_gitea_push, "github": webhooks.deliver_github_push}
_MAX_BYTES = 8 * 2**20

log = logging.getLogger(__name__)


def handle_delivery(request: Request) -> Response | None:
    """Answer a webhook delivery. Return None for any other request."""
    if request.method != "POST" or not (match := _PATH.fullmatch(request.path)):
        return None
    try:
        receipt = _verify_and_deliver(request, strip_unstorable(match[1]), cast(Forge, match[2]))
    except Exception as error:
        return error_reply(error)
    status = 202 if receipt.result in ("submitted", "waiting") else 200
    return Response(receipt.model_dump_json(), status, mimetype="application/json")


def _verify_and_deliver(request: Request, hook_id: str, forge: Forge) -> DeliveryReceipt:
    form = deliveries.FORMATS[forge]
    refusal = Unauthorized(
        f"The signature in {form.signature_header} is missing or wrong. Check that the hook is one for {form.name}, "
        "and that the forge has the secret that the hook points to."
    )
    with transaction() as db:
        hook = store.find(db, hook_id)
    signature = request.headers.get(form.signature_header)
    if not (hook and hook.forge == forge and signature):
        raise refusal
    body = _read_body(request)
    if not deliveries.has_valid_signature(
        form, body, request.mimetype, signature, _read_signing_secret(hook)
    ):
        raise refusal
    if request.headers.get(form.event_header, "push") != "push":
        return DeliveryReceipt(result="ignored", reason="The signature is right. Only pushes are deployed.")
    push = deliveries.parse_push(form, deliveries.json_payload(body, request.mimetype))
    delivery_id = request.headers.get(form.id_header, "")[:100] or None
    return run_without_draft(_OPERATIONS[forge], SYSTEM, id=hook.id, delivery_id=delivery_id, **push)


def _read_body(request: Request) -> bytes:
    body = b""
    while chunk := request.stream.read(2**20):
        if len(body := body + chunk) > _MAX_BYTES:
            raise TooLarge(f"A delivery may be at most {_MAX_BYTES // 2**20} MB.")
    return body


def _read_signing_secret(hook: Webhook) -> str:
    try:
        return secrets.resolve(hook.secret)
    except (Invalid, Unavailable) as error:
        log.warning("The secret of the webhook %s cannot be read: %s", hook.name, error.message)
        raise Unavailable("The hook's secret cannot be read. Void's log has the details.") from None
