"""Waits for an update to end on its machine, and then for the checks."""

import asyncio
import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from functions.edits.rules import checks as rules
from functions.edits.rules.checks import CheckResult
from functions.edits.store import list_check_results
from functions.execution.execute import detached
from functions.execution.models.executions import Execution
from functions.inventory.models import ByResource
from functions.inventory.operations.graph import get_blast_radius
from functions.monitoring.operations.checks import make_checks_due
from functions.updates import store
from functions.updates.models import FailingCheck
from functions.updates.operations.applying import LONGEST_RUN_S
from shared.adapters.ssh import NotConnected, SshClient
from shared.db import transaction
from shared.domain.rights import SYSTEM
from shared.domain.targets import SshTarget
from shared.errors import Invalid, NotFound
from shared.operation import open_context
from shared.store import targets

GRACE_S = 60
"""How long a service may take to come back."""
_ASK_HOST_EVERY_S = 3
_READ_CHECKS_EVERY_S = 0.5


def wait_for_exit_code(execution: Execution) -> int | None:
    """Ask the machine how an update ended whose connection was lost. Returns None if it cannot tell."""
    try:
        with transaction() as db:
            target = targets.get_target(db, execution.resource_id)
    except (Invalid, NotFound):
        return None
    return asyncio.run(_poll_host(target, execution))


async def _poll_host(target: SshTarget, execution: Execution) -> int | None:
    deadline = (execution.finished_at or execution.created_at) + timedelta(seconds=LONGEST_RUN_S)
    async with SshClient() as ssh:
        while True:
            await asyncio.sleep(_ASK_HOST_EVERY_S)
            with suppress(NotConnected):
                result = await ssh.run(target, detached.state_script(execution.id), timeout_s=30)
                if found := re.search(r"^state: (?:lost|(\d+))$", result.stdout, re.MULTILINE):
                    return int(found[1]) if found[1] else None
            if datetime.now(UTC) > deadline:
                return None


def run_checks(execution: Execution) -> tuple[int, list[FailingCheck]]:
    """Run the checks of the machine and of all that depends on it. Returns how many ran, and those that fail."""
    with open_context(SYSTEM, "updates.check") as ctx:
        radius = get_blast_radius(ctx, ByResource(id=str(execution.resource_id)))
        watched = [execution.resource_id, *(it.id for it in radius.affected)]
        ids = [it.id for it in list_check_results(ctx.db, watched)]
        failed_before = store.list_checks_failing_at(
            ctx.db, ids, execution.started_at or execution.created_at
        )
        began, passed_before = ctx.now, {str(id_): id_ not in failed_before for id_ in ids}
    rounds = rules.probe_times(GRACE_S)
    while True:
        with open_context(SYSTEM, "updates.check") as ctx:
            results = list_check_results(ctx.db, watched)
            if rules.judge_checks(passed_before, results, began, ctx.now, GRACE_S):
                ran = [it for it in results if it.at and it.at >= began and it.passes is not None]
                return len(ran), [_as_failing(it, it.id in failed_before) for it in ran if not it.passes]
            if rounds and ctx.now >= began + timedelta(seconds=rounds[0]):
                del rounds[0]
                for resource_id in {
                    it.resource_id for it in rules.unsettled_checks(passed_before, results, began)
                }:
                    make_checks_due(ctx, resource_id)
        time.sleep(_READ_CHECKS_EVERY_S)


def _as_failing(check: CheckResult, failed_before: bool) -> FailingCheck:
    return FailingCheck(
        **check.model_dump(exclude={"resource_id", "passes", "at"}), failed_before=failed_before
    )
