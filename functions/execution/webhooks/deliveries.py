"""Verifies and parses the deliveries of Gitea and GitHub."""

import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs

from functions.execution.webhooks.models import Forge
from shared.errors import Invalid


@dataclass(frozen=True)
class DeliveryFormat:
    name: str
    signature_header: str
    signature_prefix: str
    signs_whole_form: bool
    """GitHub signs the body of a form, and Gitea only the JSON inside it."""
    time_field: str
    """The field of `repository` that grows with the pushes. A redelivery repeats its old value."""

    @property
    def event_header(self) -> str:
        return f"X-{self.name}-Event"

    @property
    def id_header(self) -> str:
        return f"X-{self.name}-Delivery"


FORMATS: Mapping[Forge, DeliveryFormat] = {
    "gitea": DeliveryFormat("Gitea", "X-Gitea-Signature", "", False, "updated_at"),
    "github": DeliveryFormat("GitHub", "X-Hub-Signature-256", "sha256=", True, "pushed_at"),
}


def json_payload(body: bytes, media_type: str) -> bytes:
    if media_type != "application/x-www-form-urlencoded":
        return body
    # Latin-1 takes every byte to one character and back.
    fields = parse_qs(body.decode("latin-1"), encoding="latin-1")
    return fields.get("payload", [""])[0].encode("latin-1")


def has_valid_signature(
    form: DeliveryFormat, body: bytes, media_type: str, signature: str, secret: str
) -> bool:
    signed = body if form.signs_whole_form else json_payload(body, media_type)
    expected = form.signature_prefix + hmac.new(secret.encode(), signed, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode(errors="replace"))


def parse_push(form: DeliveryFormat, payload: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(payload)
        required = {name: fields[name] for name in ("ref", "after", "repository")}
        return required | {
            "before": fields.get("before"),
            "pushed_at": fields["repository"].get(form.time_field),
        }
    except (ValueError, RecursionError, TypeError, KeyError, AttributeError):
        raise Invalid("This is not a push: it should be JSON with `ref`, `after` and `repository`.") from None
