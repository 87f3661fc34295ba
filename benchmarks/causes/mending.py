"""Apply the fix that a cause offers, as an agent and its owner would, and judge what it did."""

import time

from benchmarks.causes.harmless import harmless_lines
from functions.execution.models.values import UNFINISHED
from tests.support.api import create, ok
from tests.support.runtime import eventually

_SECONDS_TO_RECOVER = 15


class Mender:
    """An agent with the default rights, so that each fix waits for the owner's approval."""

    def __init__(self, runtime, running):
        self._owner, self._running = runtime.owner, running
        name = f"{running.stack.name}-agent"
        agent = create(self._owner, "agents", slug=name, name=name)
        self._agent = runtime.client(create(self._owner, f"agents/{agent['id']}/tokens")["token"])

    def apply_fix(self, trial, fault):
        """Send the first cause's fix unchanged, and note in the trial whether it mended or harmed the stack."""
        if not (fix := next((cause["fix"] for cause in trial.causes), None)):
            return
        units, lines = self._steady_units(), harmless_lines(self._running, fault)
        request = self._send_and_approve(fix["path"], fix["body"])
        trial.fix_status = _describe_end(request)
        deadline = time.monotonic() + _SECONDS_TO_RECOVER
        while not (mended := self._running.is_well() and self._running.is_well()):
            if time.monotonic() > deadline:
                break
            time.sleep(0.5)
        trial.mended = mended
        trial.harm = [
            *(f"{unit} no longer runs" for unit in units - self._active_units()),
            *(f"lost {line}" for line in lines - harmless_lines(self._running, fault)),
        ]
        if request["status"] == "applied" and not mended:
            trial.harm.append("a file was changed to no avail")
            # The fault's repair knows nothing of that file.
            self._send_and_approve(fix["path"], {}, f"/{request['id']}/undo")

    def _send_and_approve(self, path, body, action=""):
        reply = self._agent.post(path + action, json=body)
        if not reply.is_success:
            return {"status": "refused", "error": reply.text, "output": ""}

        def approve_or_end():
            request = ok(self._owner.get(f"{path}/{reply.json()['id']}"))
            if request["status"] == "awaiting_approval":
                ok(self._owner.post(f"/api/approvals/{request['approval_id']}/approve"))
            return request["status"] not in UNFINISHED and request

        return eventually(approve_or_end, 180, "the end of the fix", every=0.5)

    def _steady_units(self):
        """List the units that run and have not crashed since they were started."""
        return {unit for unit, state in self._unit_states() if {"ActiveState=active", "NRestarts=0"} <= state}

    def _active_units(self):
        return {unit for unit, state in self._unit_states() if "ActiveState=active" in state}

    def _unit_states(self):
        units = [service.unit for service in self._running.stack.services]
        shown = self._running.host.run(f"systemctl show --property ActiveState,NRestarts {' '.join(units)}")
        return zip(units, (set(part.split()) for part in shown.split("\n\n")), strict=True)


def _describe_end(request):
    if request["status"] in ("succeeded", "applied"):
        return request["status"]
    return f"{request['status']}: {request['error'] or ''} {(request['output'] or '')[-300:]}"
