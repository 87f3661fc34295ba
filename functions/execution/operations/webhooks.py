from uuid import uuid4

from functions.execution.operations import deploys, evaluation, executions
from functions.execution.store import pushes
from functions.execution.store import webhooks as store
from functions.execution.webhooks import rules
from functions.execution.webhooks.models import (
    CreateWebhook,
    DeliveryReceipt,
    Push,
    ReceivedPush,
    UpdateWebhook,
    Webhook,
)
from shared import audit
from shared.context import Context
from shared.domain.changes import Change
from shared.domain.models import ById, Listing, Paging
from shared.errors import Conflict, Invalid, NotFound
from shared.operation import command, query
from shared.store import resolve

_CHOICE_OF_PUSHES = ("forge", "repository", "branch", "enabled", "wait_for_ci")
_SETTINGS = (
    *_CHOICE_OF_PUSHES,
    *("name", "secret", "command", "timeout_s", "ci_checks", "ci_timeout_s", "forge_url", "token"),
)


@query("webhooks.list", owner_only=True)
def list_webhooks(ctx: Context, args: Paging) -> Listing[Webhook]:
    """List deploy hooks, by name."""
    return store.listing(ctx.db, args, resolve.space_id(ctx.db, args.space))


@query("webhooks.get", owner_only=True)
def get_webhook(ctx: Context, args: ById) -> Webhook:
    """Read a deploy hook."""
    return store.get(ctx.db, args.id)


@command("webhooks.create", owner_only=True)
def create_webhook(ctx: Context, args: CreateWebhook) -> Webhook:
    """Create a deploy hook. A push to its `path`, signed with its secret, submits a command to the gate."""
    hook = Webhook(
        **ctx.new_entity_fields(),
        **args.model_dump(include=set(_SETTINGS)),
        resource_id=resolve.resource_id(ctx.db, args.target),
        agent_id=resolve.agent_id(ctx.db, args.agent),
    )
    return _save_webhook(ctx, None, hook)


@command("webhooks.update", owner_only=True)
def update_webhook(ctx: Context, args: UpdateWebhook) -> Webhook:
    """Change a deploy hook."""
    before = store.get(ctx.db, args.id, lock=True)
    after = before.with_changes(
        **args.provided_fields(*_SETTINGS),
        resource_id=resolve.resource_id(ctx.db, args.target) if args.target else before.resource_id,
        agent_id=resolve.agent_id(ctx.db, args.agent) if args.agent else before.agent_id,
    )
    if any(getattr(before, name) != getattr(after, name) for name in _CHOICE_OF_PUSHES):
        deploys.cancel_waiting(ctx, before, "The hook was changed while this push waited.")
    return _save_webhook(ctx, before, after)


@command("webhooks.delete", owner_only=True)
def delete_webhook(ctx: Context, args: ById) -> Webhook:
    """Remove a deploy hook for good. Its executions stay."""
    hook = store.get(ctx.db, args.id, lock=True)
    store.delete(ctx.db, hook.id)
    audit.record(ctx, hook, None)
    return hook


@command("webhooks.retry", owner_only=True)
def retry_last_push(ctx: Context, args: ById) -> DeliveryReceipt:
    """Try the latest push again, if it was not deployed. Its CI must still pass."""
    hook = store.get(ctx.db, args.id, lock=True)
    if not hook.enabled:
        raise Conflict("The hook is turned off.")
    history = pushes.list_for_branch(ctx.db, hook)
    if not history:
        raise Conflict(f"No push to {hook.branch} has arrived yet.")
    if not history[0].can_retry:
        raise Conflict("The latest push is still waiting, or its command was already submitted.")
    receipt = _receipt(deploys.start_deploy(ctx, hook, history[0]))
    before, after = ({"last_push": status} for status in ("not deployed", receipt.result))
    audit.record_change(ctx, Change(hook.TYPE, hook.id, hook.name, hook.space_id, before, after), "retry")
    return receipt


@command("webhooks.deliver", owner_only=True)
def deliver_gitea_push(ctx: Context, args: Push) -> DeliveryReceipt:
    """Receive a push from Gitea. It needs no token: the header `X-Gitea-Signature` authorises it."""
    return _receive_push(ctx, args)


@command("webhooks.deliver_github", owner_only=True)
def deliver_github_push(ctx: Context, args: Push) -> DeliveryReceipt:
    """Receive a push from GitHub. It needs no token: the header `X-Hub-Signature-256` authorises it."""
    return _receive_push(ctx, args)


def _receive_push(ctx: Context, args: Push) -> DeliveryReceipt:
    hook = store.get(ctx.db, args.id, lock=True)
    if reason := rules.reason_to_ignore(hook, args):
        return DeliveryReceipt(result="ignored", reason=reason)
    history = pushes.list_for_branch(ctx.db, hook)
    if repeated := rules.find_repeated(args, history):
        if repeated is history[0] and repeated.can_retry:
            return _receipt(deploys.start_deploy(ctx, hook, repeated))
        return DeliveryReceipt(result="duplicate", reason=repeated.reason, execution_id=repeated.execution_id)
    if rules.is_outdated(args, history):
        return DeliveryReceipt(
            result="ignored", reason=f"A later push, of {history[0].after[:12]}, came first."
        )
    # `ctx.now` is from before the wait for the hook's lock, so it could put two pushes in the wrong order.
    now = ctx.db.value("SELECT clock_timestamp()")
    push = ReceivedPush(
        **args.model_dump(exclude={"id", "repository"}),
        id=uuid4(),
        webhook_id=hook.id,
        repository=args.repository.full_name.lower(),
        created_at=now,
        updated_at=now,
    )
    return _receipt(deploys.start_deploy(ctx, hook, push))


def _receipt(push: ReceivedPush) -> DeliveryReceipt:
    if push.is_waiting:
        return DeliveryReceipt(result="waiting", reason=push.reason)
    return DeliveryReceipt(
        result="submitted", reason=push.reason, execution_id=push.execution_id, status=push.execution_status
    )


def _save_webhook(ctx: Context, before: Webhook | None, after: Webhook) -> Webhook:
    if after.wait_for_ci and after.forge == "gitea" and not after.forge_url:
        raise Invalid("forge_url: give Gitea's address, so that Void can ask it for CI's results")
    if after.enabled:
        agent = executions.agent_context(ctx, after.agent_id, "hook")
        try:
            evaluation.resolve_target(agent, str(after.resource_id))
        except NotFound:
            raise Invalid(f"target: {agent.actor.name} cannot see it") from None
    store.put(ctx.db, after.with_changes(updated_at=ctx.now))
    audit.record(ctx, before, after := store.get(ctx.db, after.id))
    return after
