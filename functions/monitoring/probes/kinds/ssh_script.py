"""Runs a shell line, and reads it as a Nagios plugin."""

import re
from typing import Annotated

from pydantic import StringConstraints

from functions.monitoring.models.values import State
from functions.monitoring.probes.attempt import ProbeAttempt
from functions.monitoring.probes.base import Kind, Outcome, Params, masked_excerpt
from shared.domain.validation import NOT_BLANK

_STATES: dict[int | None, State] = {0: "up", 1: "degraded", 2: "down", 3: "unknown"}
_FIGURE = re.compile(r"(?:'([^'=]{1,100})'|([^\s'=]{1,100}))=(-?\d{1,20}(?:\.\d+)?)")


class SshScriptParams(Params):
    script: Annotated[str, NOT_BLANK, StringConstraints(max_length=20_000)]
    """Exit 0 is up, 1 degraded, 2 down and 3 unknown. The first line of output is the message, and the first
    figure after a `|` is charted."""


async def _probe_with_script(params: SshScriptParams, attempt: ProbeAttempt) -> Outcome:
    result = await attempt.run_command(params.script)
    if result.exit_code not in _STATES:
        raise attempt.command_failure("The script", result)
    text = result.stdout.strip() or result.output.strip()
    message, _, performance = text.partition("\n")[0][:4000].partition("|")
    figures = {quoted or plain: float(figure) for quoted, plain, figure in _FIGURE.findall(performance)[:20]}
    return Outcome(
        _STATES[result.exit_code],
        masked_excerpt(message, 500) or f"The script exited with {result.exit_code}",
        attempt.elapsed_ms(),
        next(iter(figures.values()), None),
        {"exit_code": result.exit_code, "figures": figures},
    )


KIND = Kind(
    "ssh-script",
    SshScriptParams,
    label="Script",
    run=_probe_with_script,
    needs_ssh="self",
    default_interval_s=300,
)
