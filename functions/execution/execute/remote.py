"""Runs one command over SSH, stores its output, and stops it if it is cancelled."""

import asyncio
import threading
from collections import deque
from concurrent.futures import wait
from contextlib import suppress
from functools import cache

from functions.execution.execute import detached
from functions.execution.models.executions import Execution
from functions.execution.output import OutputChunk
from functions.execution.store import executions, gate_facts, output
from shared.adapters import secrets
from shared.adapters.ssh import CommandResult, SshClient
from shared.auth import owner_token
from shared.db import Db, transaction
from shared.domain.masking import StreamMasker
from shared.domain.targets import SshTarget
from shared.errors import Unavailable
from shared.model_settings import model_settings
from shared.settings import settings

_POLL_INTERVAL_S = 0.2
_MAX_BYTES = 16 * 2**20
"""The SSH client holds all that it passes on, so this bounds the worker's memory."""
_OVERFLOW = f"\n[It printed more than {_MAX_BYTES // 2**20} MB, or more than its guest agent passes on.]\n"


class OutputBuffer:
    """Output on its way from the SSH thread to the database."""

    def __init__(self, execution: Execution, masker: StreamMasker) -> None:
        self.arrived: deque[str] = deque()
        self._id = execution.id
        self._masker = masker
        self._unsaved = OutputChunk(0, "")

    def mask_new_output(self, *, last: bool = False) -> None:
        """Mask what has arrived. That can take seconds, so it is done outside any transaction."""
        text = "".join(self.arrived.popleft() for _ in range(len(self.arrived)))
        self._unsaved = OutputChunk(
            self._unsaved.start, self._unsaved.text + self._masker.feed(text, last=last)
        )

    def save(self, db: Db) -> None:
        if self._unsaved.text:
            output.write_chunk(db, self._id, self._unsaved)

    def mark_saved(self) -> None:
        self._unsaved = OutputChunk(self._unsaved.start + len(self._unsaved.text), "")


def known_secrets() -> list[str]:
    """Read the secrets that Void itself holds, which are masked whatever their shape."""
    with transaction() as db:
        pointers = gate_facts.credential_pointers(db)
    pointers += secrets.local_pointers()
    return [*secrets.values_to_mask(pointers), *own_secrets()]


def own_secrets() -> list[str]:
    """Return the credentials in Void's own settings."""
    own = (
        owner_token(),
        settings().infisical_client_secret,
        settings().s3_secret_key,
        *model_settings().api_keys,
        settings().claude_oauth_token,
        settings().access_client_secret,
        settings().database_url,
        settings().database_admin_url,
    )
    return [*filter(None, own)]


def run_over_ssh(execution: Execution, target: SshTarget, transcript: OutputBuffer) -> CommandResult:
    """Run the command, even through an outage of the database.

    Raises `NotConnected` if the command was certainly not sent.
    """
    loop, ssh = _shared_ssh_client()
    cancel = asyncio.Event()
    call = ssh.run(
        target,
        detached.start_script(execution.id, execution.command) if execution.is_update else execution.command,
        timeout_s=execution.timeout_s,
        on_output=transcript.arrived.append,
        cancel=cancel,
        max_bytes=_MAX_BYTES,
    )
    running = asyncio.run_coroutine_threadsafe(call, loop)
    while not wait([running], _POLL_INTERVAL_S).done:
        transcript.mask_new_output()
        with suppress(Unavailable):
            with transaction() as db:
                transcript.save(db)
                if executions.is_cancel_requested(db, execution.id):
                    loop.call_soon_threadsafe(cancel.set)
            transcript.mark_saved()
    if (result := running.result()).truncated:
        transcript.arrived.append(_OVERFLOW)
    transcript.mask_new_output(last=True)
    return result


@cache
def _shared_ssh_client() -> tuple[asyncio.AbstractEventLoop, SshClient]:
    """Return the worker's one SSH client, so that the next command finds its connection open."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ssh", daemon=True).start()
    return loop, SshClient()
