"""Works out what is wrong with a resource and with what it depends on, as far as the actor can see."""

from collections import defaultdict
from datetime import datetime
from uuid import UUID

from functions.brief import store
from functions.brief.models import RootCause
from functions.inventory import walk
from functions.inventory.models import Reached
from functions.inventory.operations import graph
from functions.monitoring.models.checks import Check
from functions.monitoring.models.signals import Signal
from functions.monitoring.models.values import WORST_FIRST
from functions.monitoring.operations import checks, outages, signals
from functions.monitoring.rules import suppression
from shared.context import Context
from shared.domain.models import Listing

_MAX_SIGNALS = 100


class Incident:
    """A resource's failures and their root causes. `requested` is the signal that the caller asked about."""

    def __init__(self, ctx: Context, resource_id: UUID, requested: Signal | None = None) -> None:
        self._ctx = ctx
        self._failure_paths = graph.failure_paths(ctx)
        needs = [(dependent, dependency) for dependency, dependent in self._failure_paths]
        self._steps = walk.reachable_from(resource_id, needs)
        self.resource_ids = [resource_id, *self._steps]
        """The resource, and then all that it depends on, nearest first."""
        self._nodes = graph.nodes_by_id(ctx, self.resource_ids)
        self.resource = self._nodes[resource_id]
        self._pinned = store.pin_times(ctx.db, self.resource_ids, ctx.now)
        self._checks = [
            it
            for it in checks.list_failing_checks(ctx, self.resource_ids)
            if it.resource_id not in self._pinned
        ]
        self._signals = signals.unresolved_signals(ctx, self.resource_ids, _MAX_SIGNALS)
        self.signal = requested or next(iter(self._signals_for_resource(resource_id)), None)
        """The signal that was asked about, or else the resource's most severe one."""
        self.is_resolved = bool(requested and requested.resolved_at)
        self._requested = requested
        found = self._find_root_ids(needs)
        self.root_causes = [self._describe_root_cause(root) for root in found]
        self.cause_signals = [signal for root in found for signal in self.signals_to_fix(root)]
        """The signals of the root causes."""

    @property
    def since(self) -> datetime | None:
        """Return when the trouble began."""
        return min((it.created_at for it in (self.signal, *self.cause_signals[:1]) if it), default=None)

    @property
    def cause_hidden(self) -> bool:
        """Report whether the real cause lies outside the actor's scopes."""
        return any(signal.quiet == "dependency" and not signal.suppressed_by for signal in self.cause_signals)

    def signals_to_fix(self, resource_id: UUID) -> list[Signal]:
        """List the signals of a resource that a fix would have to resolve."""
        requested = self._requested
        if requested and requested.resource_id == resource_id and requested.suppressed_by != resource_id:
            return [requested]
        return [] if self.is_resolved else self._signals_for_resource(resource_id)

    def failing_checks(self) -> list[Check]:
        """List the checks that fail, flap or are stale, with those of the root causes first."""
        order = [*(cause.id for cause in self.root_causes), *self.resource_ids]
        return (
            [] if self.is_resolved else sorted(self._checks, key=lambda check: order.index(check.resource_id))
        )

    def affected_resources(self, limit: int | None) -> Listing[Reached]:
        """List all that depends on a root cause, with what is not running first."""
        steps: dict[UUID, walk.Step] = {}
        for cause in self.root_causes:
            steps = walk.reachable_from(cause.id, self._failure_paths) | steps
        for cause in self.root_causes:
            steps.pop(cause.id, None)
        ids = list(steps)
        if limit and len(ids) > limit:
            ids = store.worst_first(self._ctx.db, {id_: step.depth for id_, step in steps.items()}, limit)
        nodes = graph.nodes_by_id(self._ctx, ids).values()
        found = [Reached(**vars(node), **steps[node.id]._asdict()) for node in nodes]
        found.sort(key=lambda node: (WORST_FIRST.index(node.status), node.depth))
        return Listing(items=found, total=len(steps))

    def related_signals(self, affected: list[Reached]) -> list[Signal]:
        """List the unresolved signals of the causes, the resource and the affected resources."""
        if self.is_resolved:
            return []
        further = signals.unresolved_signals(self._ctx, [node.id for node in affected], _MAX_SIGNALS)
        by_id = {it.id: it for it in (*self.cause_signals, *self._signals, *further)}
        return list(by_id.values())[:_MAX_SIGNALS]

    def _signals_for_resource(self, resource_id: UUID) -> list[Signal]:
        return [signal for signal in self._signals if signal.resource_id == resource_id]

    def _find_root_ids(self, needs: list[tuple[UUID, UUID]]) -> list[UUID]:
        own_id = self.resource.id
        if self.is_resolved:
            cause = self.signal.suppressed_by if self.signal else None
            return [cause if cause and cause in self._nodes else own_id]
        out = {id_: at for id_, at in self._pinned.items() if self._nodes[id_].status in ("down", "stopped")}
        # By the rules that suppress an alert, so that the brief names the cause that the alert did.
        troubled = {check.resource_id for check in self._checks}
        out |= outages.find_outage_starts(self._ctx, troubled, self.signal.severity if self.signal else None)
        is_troubled = self.signal or any(check.resource_id == own_id for check in self._checks)
        beneath = defaultdict(set)
        for dependent, dependency in needs:
            beneath[dependent].add(dependency)
        return suppression.root_causes(beneath, out) or ([own_id] if is_troubled else [])

    def _describe_root_cause(self, root: UUID) -> RootCause:
        path = [self._nodes[id_] for id_ in walk.path_to(self._steps, root)]
        return RootCause(**vars(self._nodes[root]), path=path, pinned=root in self._pinned)
