"""Reads a commit's CI results from Gitea or GitHub."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx

from functions.execution.webhooks.deliveries import FORMATS
from functions.execution.webhooks.models import Webhook, short_repository_name
from functions.execution.webhooks.rules import CheckState, CiCheck
from shared.adapters import secrets
from shared.adapters.fetch import restricted_client
from shared.errors import Forbidden, Invalid, NotFound, Unavailable

_GITHUB = "https://github.com"
_GITHUB_API = "https://api.github.com"
_MAX_PAGES = 20
_STATES: dict[str, CheckState] = {
    "success": "passed",
    "skipped": "skipped",
    "neutral": "skipped",
    "pending": "pending",
}
"""Every other result is a failure: `error`, `warning`, `cancelled`, `timed_out` and so on."""


def read_checks(hook: Webhook, commit: str) -> list[CiCheck]:
    """Return the commit's checks. `Unavailable` and `FetchFailed` may pass; any other error needs the owner."""
    try:
        with restricted_client(by_owner=True, headers=_request_headers(hook)) as http:
            http.base_url = httpx.URL(f"{_api_url(hook)}/repos/{short_repository_name(hook.repository)}/")
            if hook.forge == "github":
                return _read_github_statuses(http, commit) + _read_github_runs(http, hook, commit)
            statuses = _read_pages(http, f"commits/{commit}/status", "statuses", limit=50)
            return [_check(each["context"], each["status"]) for each in statuses]
    except httpx.RequestError as error:
        raise Unavailable(f"{error.request.url.host} cannot be reached: {error}") from error
    except (ValueError, TypeError, LookupError, AttributeError):
        name = FORMATS[hook.forge].name
        raise Invalid(f"{_api_url(hook)} does not answer as {name} does. Check the hook's address.") from None


def _api_url(hook: Webhook) -> str:
    if hook.forge == "gitea":
        return f"{hook.forge_url}/api/v1"
    return _GITHUB_API if hook.forge_url in (None, _GITHUB, _GITHUB_API) else f"{hook.forge_url}/api/v3"


def _request_headers(hook: Webhook) -> dict[str, str]:
    headers = {"Accept": "application/vnd.github+json" if hook.forge == "github" else "application/json"}
    if hook.token:
        token = secrets.resolve(hook.token).strip()
        if not (token.isascii() and token.isprintable()):
            raise Invalid(f"{hook.token} does not hold a token.")
        headers["Authorization"] = f"Bearer {token}"
    return headers


def _read_github_statuses(http: httpx.Client, commit: str) -> list[CiCheck]:
    statuses = _read_pages(http, f"commits/{commit}/status", "statuses", per_page=100)
    return [_check(each["context"], each["state"]) for each in statuses]


def _read_github_runs(http: httpx.Client, hook: Webhook, commit: str) -> list[CiCheck]:
    """Read check runs, and workflow runs too, since a job that waits for another has no check run yet."""
    workflows: list[Any] = []
    # An Enterprise Server may have no Actions.
    with suppress(NotFound):
        workflows = list(_read_pages(http, "actions/runs", "workflow_runs", head_sha=commit, per_page=100))
    try:
        jobs = list(_read_pages(http, f"commits/{commit}/check-runs", "check_runs", per_page=100))
    except Forbidden as refusal:
        if not hook.ci_checks:
            raise Forbidden(
                f"{refusal.message} A fine-grained token cannot read a private repository's check runs. "
                "Name the workflows that must pass in the hook, or use a classic token."
            ) from None
        jobs = []
    newest = {(run["workflow_id"], run["event"]): run for run in sorted(workflows, key=lambda run: run["id"])}
    replaced = {run["check_suite_id"] for run in workflows if run not in newest.values()}
    runs = [*newest.values(), *(job for job in jobs if (job["check_suite"] or {}).get("id") not in replaced)]
    return [
        _check(run["name"], run["conclusion"] if run["status"] == "completed" else "pending") for run in runs
    ]


def _check(name: str | None, result: str) -> CiCheck:
    return CiCheck((name or "").strip(), _STATES.get(result, "failed"))


def _read_pages(http: httpx.Client, path: str, key: str, **query: str | int) -> Iterator[Any]:
    for page in range(1, _MAX_PAGES + 1):
        reply = http.get(path, params={**query, "page": page})
        _raise_for_status(reply)
        yield from (found := reply.json()[key] or [])
        # Gitea sends no link to the next page here, and may make its pages shorter than was asked.
        if not found or ("per_page" in query and "next" not in reply.links):
            return
    raise Invalid(f"The commit has more than {_MAX_PAGES} pages of checks.")


def _raise_for_status(reply: httpx.Response) -> None:
    if reply.is_success:
        return
    status = reply.status_code
    answer = f"{reply.url.host} answered HTTP {status} for {reply.url.path}."
    if status == 429 or "Retry-After" in reply.headers or reply.headers.get("X-RateLimit-Remaining") == "0":
        raise Unavailable(f"{answer} Its rate limit is used up.")
    if status in (401, 403):
        raise Forbidden(f"{answer} Check that the hook has a token, that it is valid, and what it may read.")
    if status == 404:
        raise NotFound(
            f"{answer} Check the hook's address. A private repository needs a token that may read it."
        )
    if reply.is_redirect:
        raise Invalid(f"{answer} Give the hook the present address and the present name of the repository.")
    raise Unavailable(answer)
