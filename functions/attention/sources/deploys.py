"""Deploy hooks whose latest push waited, and was then not deployed."""

from collections.abc import Iterator

from functions.attention.models import AttentionItem
from functions.attention.source import Source
from shared.context import Context

_FAILED = """
    SELECT x.id, x.name, r.id AS resource_id, r.space_id, p.after, p.reason, p.updated_at
    FROM webhooks x JOIN resources named ON named.id = x.resource_id
    JOIN resources r ON r.id = coalesce(named.merged_into, named.id),
    LATERAL (SELECT * FROM pushes WHERE webhook_id = x.id ORDER BY created_at DESC LIMIT 1) AS p
    WHERE x.enabled AND p.status = 'failed' AND in_scope(%(scope)s, 'resource', r.space_id)"""


def _find_failed_pushes(ctx: Context) -> Iterator[AttentionItem]:
    for hook in ctx.db.rows(_FAILED):
        yield AttentionItem(
            kind="push_not_deployed",
            subject=str(hook["id"]),
            severity="warning",
            title=f"{hook['name']} was not deployed at {hook['after'][:12]}",
            detail=hook["reason"],
            since=hook["updated_at"],
            next_step="Push a fix, or try again",
            url=f"/webhooks#hook-{hook['id']}",
            resource_id=hook["resource_id"],
            space_id=hook["space_id"],
        )


SOURCE = Source("the deploy hooks", _find_failed_pushes, owner_only=True)
