"""Defines operations, and runs them for REST, MCP, the web app and the inbox."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, get_type_hints

from pydantic import ValidationError

from shared import drafts, idempotency
from shared.context import Context
from shared.db import retry_on_deadlock, transaction
from shared.domain.masking import mask_reply, restore_masked
from shared.domain.models import Input, Output, strip_unstorable
from shared.domain.rights import MAY_ASK_TO_RUN, Actor, Capability, judge_changes
from shared.domain.validation import describe_error
from shared.drafts import Drafted
from shared.errors import Forbidden, Invalid, VoidError

A = TypeVar("A", bound=Input)
R = TypeVar("R", bound=Output)

_REASON_LENGTH = 2_000


@dataclass(frozen=True)
class Operation(Generic[A, R]):
    name: str
    function: Callable[[Context, A], R]
    input: type[A]
    output: type[R]
    writes: bool
    owner_only: bool
    gated: bool
    runs_reads: bool = False

    def __call__(self, ctx: Context, args: A) -> R:
        """Call it from another operation, inside that one's transaction and with its authorisation."""
        return self.function(ctx, args)

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def draftable(self) -> bool:
        return self.writes and not (self.owner_only or self.gated)

    @property
    def _accepted_capabilities(self) -> tuple[Capability, ...]:
        if not self.writes:
            return ("read",)
        if self.runs_reads:
            return MAY_ASK_TO_RUN
        return ("suggest", "execute") if self.gated else ("suggest", "write")

    def is_allowed_for(self, actor: Actor) -> bool:
        return actor.may_start(self._accepted_capabilities, owner_only=self.owner_only)

    def authorise(self, actor: Actor) -> None:
        if not self.is_allowed_for(actor):
            need = " or ".join(f"`{name}`" for name in self._accepted_capabilities)
            cause = "Only the owner can do this" if self.owner_only else f"This needs the capability {need}"
            raise Forbidden(f"{cause} ({self.name}).")

    def parse(self, raw: Mapping[str, Any] | A) -> A:
        return parse_input(self.input, raw)


def parse_input(model: type[A], raw: Mapping[str, Any] | A) -> A:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise _to_invalid_error(error) from None


def with_stored_secrets(sent: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    """Put the stored secrets back into settings that an agent or a seed has only seen masked."""
    try:
        return restore_masked(sent, stored)
    except ValueError as error:
        raise Invalid(str(error), code="masked_secret") from None


def _to_invalid_error(error: ValidationError) -> Invalid:
    causes = {".".join(map(str, each["loc"])): describe_error(each) for each in error.errors()}
    message = "; ".join(f"{field}: {cause}" if field else cause for field, cause in causes.items())
    return Invalid(message, fields=causes)


class _OperationDecorator(Protocol):
    def __call__(self, function: Callable[[Context, A], R]) -> Operation[A, R]: ...


def _operation_decorator(
    name: str, writes: bool, owner_only: bool, gated: bool = False, runs_reads: bool = False
) -> _OperationDecorator:
    def decorate(function: Callable[[Context, A], R]) -> Operation[A, R]:
        hints = get_type_hints(function)
        return Operation(
            name, function, hints["args"], hints["return"], writes, owner_only, gated, runs_reads
        )

    return decorate


def command(
    name: str, *, owner_only: bool = False, gated: bool = False, runs_reads: bool = False
) -> _OperationDecorator:
    """Define an operation that writes. Stored drafts hold its name and input, so both must stay compatible.

    A `gated` one is never drafted, because it is itself a request that the policy or the owner decides.
    One that also `runs_reads` on a machine is open to an agent with `inspect`.
    """
    return _operation_decorator(name, True, owner_only, gated, runs_reads)


def query(name: str, *, owner_only: bool = False) -> _OperationDecorator:
    """Define an operation that only reads."""
    return _operation_decorator(name, False, owner_only)


@contextmanager
def open_context(actor: Actor, operation: str) -> Iterator[Context]:
    """Open a transaction for a caller that needs no authorisation, such as a worker."""
    with transaction(actor.scopes) as db:
        yield Context(db, actor, operation)


def run_without_draft(operation: Operation[A, R], actor: Actor, /, **raw: Any) -> R:
    """Run an operation that cannot end as a draft: a query, or the owner's command."""
    result = run(operation, actor, raw)
    assert not isinstance(result, Drafted)
    return result


def run(
    operation: Operation[A, R],
    actor: Actor,
    raw: Mapping[str, Any] | A,
    *,
    reason: str | None = None,
    idempotency_key: str | None = None,
) -> R | Drafted:
    """Authorise, validate, and run in one transaction.

    An agent's command may end as a draft, and its reply has no credentials.
    """
    operation.authorise(actor)
    args = operation.parse(raw)
    if reason is not None and (not isinstance(reason, str) or len(reason) > _REASON_LENGTH):
        raise Invalid(f"reason: should be text of at most {_REASON_LENGTH} characters")
    try:
        result = retry_on_deadlock(
            lambda: _run_in_transaction(operation, actor, args, strip_unstorable(reason), idempotency_key)
        )
    except VoidError as error:
        if actor.is_agent:
            error.message, error.details = mask_reply(error.message), mask_reply(error.details)
        raise
    return mask_reply(result) if actor.is_agent else result


def _run_in_transaction(
    operation: Operation[A, R], actor: Actor, args: A, reason: str | None, key: str | None
) -> R | Drafted:
    with open_context(actor, operation.name) as ctx:
        ctx.reason = reason
        if not operation.writes:
            return operation(ctx, args)
        if key and (earlier := idempotency.claim_key(ctx, key, args)) is not None:
            was_draft = earlier.keys() == Drafted.model_fields.keys()
            return Drafted(**earlier) if was_draft else operation.output(**earlier)
        judged = actor.is_agent and operation.draftable
        result = _run_or_draft(ctx, operation, args) if judged else operation(ctx, args)
        if key:
            idempotency.save_reply(ctx, key, result)
        return result


class _RolledBack(Exception):
    """Leaves a savepoint without keeping its work."""


def _run_or_draft(ctx: Context, operation: Operation[A, R], args: A) -> R | Drafted:
    """Run the command, then judge what it changed.

    Commands touch only Postgres, so one that is not allowed is simply rolled back. That gives a draft the
    same checks as a real write, and its true diff.
    """
    try:
        with ctx.db.savepoint():
            result = operation(ctx, args)
            verdict = judge_changes(ctx.actor, ctx.changes, needs_approval=ctx.needs_approval)
            if verdict != "allow" or not ctx.changes:
                raise _RolledBack
    except _RolledBack:
        if verdict == "deny":
            raise Forbidden("This would change something that your rights do not cover.") from None
        if ctx.changes:
            return drafts.create_draft(ctx, args)
    return result
