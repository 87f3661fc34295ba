"""Sends a message through Apprise, or to a plain webhook. URLs hold secrets, so errors give only a status."""

import json
import logging
import re
import subprocess
import sys
import time
from functools import partial
from typing import TYPE_CHECKING, Any

from functions.monitoring import webhook
from functions.monitoring.models.notifiers import NotificationText
from functions.monitoring.rules.shortening import fit_message
from shared.adapters import secrets
from shared.errors import VoidError

if TYPE_CHECKING:
    from apprise import Apprise

TIMEOUT_S = 20

_NOT_UNDERSTOOD = 3
# Apprise gives every limit in characters, but these services count the bytes of title and body.
# Bark's 4,096 include Apple's envelope, and Signal turns longer text into an attachment.
_MAX_BYTES = {"ntfy": 4_096, "Bark": 3_000, "IRC": 380, "Signal API": 2_000, "WeCom Bot": 2_048}
# Beyond 8,000 bytes of JSON, Apprise sends ntfy a file, which most servers refuse. The rest is for the topic.
_MAX_NTFY_JSON = 7_700
# Room for the mentions that Discord's `ping` adds.
_SPARE_CHARACTERS = {"Discord": 100}
# A server may be set up to take less than its service usually does.
_STATUSES_FOR_TOO_LONG = ("400", "413", "414", "422")
_SHORT_BYTES = 450
_TRIAL = NotificationText(title="A test from Void", body="This notifier works.", tone="info")


def is_pointer(url: str) -> bool:
    """Report whether it names a secret that holds the URL, such as `env:NTFY_URL`."""
    return "://" not in url or url.startswith("vault:")


def is_valid_url(url: str) -> bool:
    """Report whether it is a plain webhook, or a URL that Apprise can use."""
    return webhook.is_webhook_url(url) or _run_in_child("check", url).returncode != _NOT_UNDERSTOOD


def send_trial(url: str) -> str | None:
    """Send a test message to a URL that is not saved. Returns the cause if it failed."""
    try:
        child = _run_in_child("send", url)
    except subprocess.TimeoutExpired:
        return "The service did not answer in time."
    return "Sending failed inside Void." if child.returncode else child.stdout.decode() or None


def _run_in_child(action: str, url: str) -> "subprocess.CompletedProcess[bytes]":
    """Run this module as a child process, as Apprise would cost the gateway 30 MB."""
    command = [sys.executable, "-P", "-m", __name__, action]
    return subprocess.run(command, input=url.encode(), capture_output=True, timeout=60)


def send_notification(url: str, notification: NotificationText) -> str | None:
    """Send it, cut to the service's limits. Returns the cause if it failed."""
    try:
        url = (secrets.resolve(url) if is_pointer(url) else url).strip()
        # Apprise comes first, since it knows some services by their own webhook addresses.
        client = _open_client(url)
        if client is None and webhook.is_webhook_url(url):
            return webhook.post_to_webhook(
                url, notification.title, notification.body, notification.tone, TIMEOUT_S
            )
        if client is None:
            return "Apprise does not understand the URL."
        deadline = time.monotonic() + TIMEOUT_S
        message = _message_for_service(client[0], notification)
        log = _post_message(client, *message, notification.tone, deadline)
        if log and _http_status(log) in _STATUSES_FOR_TOO_LONG:
            short = fit_message(*message, lambda title, body: _byte_count(title + body) <= _SHORT_BYTES)
            if short != message:
                log = _post_message(client, *short, notification.tone, deadline)
        return None if log is None else _failure_cause(log)
    except VoidError as error:
        return error.message
    except Exception as error:
        return f"Apprise failed with {type(error).__name__}."


def _open_client(url: str) -> "Apprise | None":
    """Return Apprise with this one service, or None if it does not understand the URL."""
    from apprise import Apprise

    for name in ("apprise", "urllib3", "requests", "httpx"):
        library = logging.getLogger(name)
        library.propagate = False
        library.handlers = library.handlers or [logging.NullHandler()]
    client = Apprise()
    return client if client.add(url.strip()) and len(client) == 1 else None


def _post_message(client: "Apprise", title: str, body: str, tone: str, deadline: float) -> str | None:
    """Send the message as it is. Returns Apprise's log if that failed."""
    seconds = max(1, deadline - time.monotonic())
    with client.notify(body, title, tone, body_format="text", timeout=seconds) as result:
        return None if result else " ".join(entry.message for entry in result.logs())


def _message_for_service(service: Any, notification: NotificationText) -> tuple[str, str]:
    """Return the title and body as this service can take them."""
    title, body = fit_message(notification.title, notification.body, partial(_is_within_limits, service))
    # Apprise drops the lines past a service's limit, and the link is on the last.
    return title, body.replace("\n", " ") if service.body_max_line_count else body


def _is_within_limits(service: Any, title: str, body: str) -> bool:
    """Report whether the service takes a message of this size."""
    from apprise.conversion import convert_between

    name = str(service.service_name)
    if _byte_count(f"{title}\r\n{body}") > _MAX_BYTES.get(name, sys.maxsize):
        return False
    if name == "ntfy" and len(json.dumps([title, body])) > _MAX_NTFY_JSON:
        return False
    if 0 < service.title_maxlen < _character_count(title):
        return False
    if service.overflow_mode == "split":
        return True
    counted = f"{title}\r\n{body}" if service.title_maxlen <= 0 or service.overflow_amalgamate_title else body
    # Telegram counts what is shown, and the others count the markup too.
    if name != "Telegram":
        counted = convert_between("text", service.resolve_format("text"), counted)  # type: ignore[no-untyped-call]
    return bool(_character_count(counted) + _SPARE_CHARACTERS.get(name, 0) <= service.body_maxlen)


def _byte_count(text: str) -> int:
    return len(text.encode())


def _character_count(text: str) -> int:
    """Count as the strictest services do, for which an emoji is two."""
    return len(text.encode("utf-16-le")) // 2


def _http_status(log: str) -> str | None:
    # ntfy adds two digits of its own.
    found = re.search(r"error=(\d{3})(\d\d)?\b", log)
    return found[1] if found else None


def _failure_cause(log: str) -> str:
    """Return a sentence for the owner that repeats nothing from Apprise's log but the status."""
    if status := _http_status(log):
        return f"The service answered with status {status}."
    if re.search(r"connection error|timed? ?out", log, re.IGNORECASE):
        return "The service could not be reached."
    return "The service did not accept the message."


if __name__ == "__main__":
    given_url = sys.stdin.buffer.read().decode()
    if sys.argv[1] == "check":
        sys.exit(0 if _open_client(given_url) else _NOT_UNDERSTOOD)
    print(send_notification(given_url, _TRIAL) or "", end="")
