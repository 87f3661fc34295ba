"""GitHub's deliveries, the order of pushes, and waiting for CI. `tests/end_to_end/test_gitea.py` has the real Gitea."""

import hmac
import json
from datetime import UTC, datetime
from urllib.parse import urlencode
from uuid import uuid4

import pytest

from functions.execution.operations import after_restore, lifecycle
from functions.execution.store.gate_facts import credential_pointers
from shared.domain.rights import SYSTEM
from shared.operation import open_context
from tests.support.api import change, create, delete, items, ok, read, refused
from tests.support.github import TOKEN, GitHub
from tests.support.website import Reply

A, B, C, D = (digit * 40 for digit in "abcd")
NONE = "0" * 40
SECRET = "It's a Secret to Everybody"


@pytest.fixture
def hook(lab, operator, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    monkeypatch.setenv("CI_TOKEN", TOKEN)
    fields = {
        "repository": "ada/site",
        "target": "pve1",
        "command": "echo {commit} >> deployed",
        "agent": "operator",
    }
    return create(lab.owner, "webhooks", name="Site", forge="github", secret="env:HOOK_SECRET", **fields)


@pytest.fixture
def deliver(hook, anonymous):
    def send(payload, event="push", *, form=False, secret=SECRET, path=hook["path"]):
        body = (urlencode({"payload": json.dumps(payload)}) if form else json.dumps(payload)).encode()
        headers = {
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": str(uuid4()),
            "X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}",
            "Content-Type": "application/x-www-form-urlencoded" if form else "application/json",
        }
        return anonymous.post(path, content=body, headers=headers)

    return send


def pushed(before, after, second=0, ref="refs/heads/main"):
    repository = {"full_name": "Ada/site", "private": True, "pushed_at": 1_700_000_000 + second}
    flags = {"created": before == NONE, "deleted": after == NONE, "forced": False}
    commits = [{"id": after, "message": "Für später: 100% + $(touch owned)"}]
    return {
        "ref": ref,
        "before": before,
        "after": after,
        "repository": repository,
        "commits": commits,
        **flags,
    }


@pytest.fixture
def github(owner, hook, site, deliver):
    """The hook waits for CI, and commit B has been pushed."""
    server = GitHub(site, B)
    change(owner, "webhooks", hook, wait_for_ci=True, forge_url=server.url, token="env:CI_TOKEN")
    create(owner, "notifiers", name="Phone", url=site.url("/alerts"))
    assert ok(deliver(pushed(A, B)))["result"] == "waiting"
    return server


@pytest.fixture
def look(owner, hook, drain, db):
    """Let time pass until Void has looked so many times, and return the latest push."""

    def after_looks(times=2):
        for _ in range(times):
            db.execute("UPDATE pushes SET ci_passed_at = ci_passed_at - interval '1 minute'")
            drain("waiting_pushes", ringing=True)
        return read(owner, "webhooks", hook)["last_push"]

    return after_looks


def statuses(owner):
    return [(it["command"].split()[1], it["status"]) for it in items(owner, "executions")]


@pytest.mark.parametrize("form", [False, True])
def test_a_push_from_github_is_deployed_once(lab, hook, deliver, form):
    assert ok(deliver(pushed(NONE, A), form=form))["result"] == "submitted"
    assert ok(deliver(pushed(NONE, A), form=form))["result"] == "duplicate"

    [execution] = items(lab.owner, "executions")
    ok(lab.decide(execution))
    lab.work(execution)
    assert (lab.file("deployed"), lab.file("owned")) == (f"{A}\n", None)
    assert len(read(lab.owner, "webhooks", hook)["last_push"]["delivery_id"]) == 36


def test_the_signature_in_githubs_documentation_is_accepted(hook, anonymous):
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X-Hub-Signature-256": signature, "X-GitHub-Event": "ping"}
    assert (
        "signature is right"
        in ok(anonymous.post(hook["path"], content="Hello, World!", headers=headers))["reason"]
    )
    refused(anonymous.post(hook["path"], content="Hello, World?", headers=headers), 401)


def test_pings_tags_deletions_and_wrong_signatures_deploy_nothing(owner, hook, deliver):
    assert ok(deliver({"zen": "Be plain.", "hook_id": 1}, "ping", form=True))["result"] == "ignored"
    assert ok(deliver(pushed(NONE, A, ref="refs/tags/main")))["result"] == "ignored"
    assert ok(deliver(pushed(A, NONE)))["reason"] == "The branch was deleted."
    refused(deliver(pushed(A, B), secret="another"), 401)
    assert "one for Gitea" in refused(
        deliver(pushed(A, B), path=hook["path"].replace("github", "gitea")), 401
    )
    refused(deliver(pushed(A, B) | {"repository": None}), 400)
    assert statuses(owner) == []


def test_a_later_push_withdraws_a_command_that_has_not_begun(lab, deliver):
    ok(deliver(pushed(NONE, A)))
    [first] = items(lab.owner, "executions")
    ok(deliver(pushed(A, B)))
    refused(lab.decide(first), 409)
    ok(lab.decide(items(lab.owner, "executions")[0]))
    ok(deliver(pushed(B, C)))

    assert statuses(lab.owner) == [(C, "awaiting_approval"), (B, "cancelled"), (A, "cancelled")]
    assert "A later push" in lab.work(first)["error"] and lab.file("deployed") is None


def test_a_later_push_waits_for_a_deploy_that_is_running(lab, deliver, look):
    lab.policy(mode="trusted")
    lab.crash_during(running := ok(deliver(pushed(NONE, A)))["execution_id"])
    assert [ok(deliver(push))["result"] for push in (pushed(A, B), pushed(B, C))] == ["waiting"] * 2
    assert look()["status"] == "waiting_for_earlier"

    with open_context(SYSTEM, "test") as ctx:
        lifecycle.finish_execution(ctx, running, "succeeded", exit_code=0)
    look()
    assert statuses(lab.owner) == [(C, "queued"), (A, "succeeded")]


@pytest.mark.parametrize(
    ("arrived", "late"),
    [
        ([pushed(B, C)], pushed(A, B)),
        ([pushed(C, D, second=9)], pushed(A, B)),
        ([pushed(NONE, A), pushed(C, D)], pushed(A, B)),
        ([pushed(A, B), pushed(B, A, second=1)], pushed(A, B)),
        ([pushed(B, A, second=1)], pushed(A, B)),
    ],
    ids=[
        "in the same second",
        "after a gap",
        "after a gap in the same second",
        "again after a forced push back",
        "only after a forced push back",
    ],
)
def test_an_old_push_that_arrives_late_is_not_deployed(owner, deliver, arrived, late):
    assert {ok(deliver(push))["result"] for push in arrived} == {"submitted"}
    assert ok(deliver(late))["result"] in ("ignored", "duplicate")
    assert statuses(owner)[0] == (arrived[-1]["after"], "awaiting_approval")


def test_a_push_after_a_missed_one_is_deployed(deliver):
    assert [ok(deliver(push))["result"] for push in (pushed(NONE, A), pushed(B, C, 5))] == ["submitted"] * 2


def test_a_push_is_submitted_once_all_of_its_ci_has_passed(owner, github, look, deliver, db):
    assert look()["reason"] == "No CI has reported on the commit."
    github.report_status("lint", "success")
    assert look(1)["status"] == "waiting_for_ci"
    github.report_workflow("Tests", "in_progress", build="success")
    assert look()["reason"] == "CI has not finished: “Tests”."
    assert (ok(deliver(pushed(A, B)))["result"], statuses(owner)) == ("duplicate", [])

    github.report_workflow("Tests", "success", build="success", release="skipped")
    assert (look(3)["status"], statuses(owner)) == ("submitted", [(B, "awaiting_approval")])
    assert db.value("SELECT count(*) FROM alarms WHERE queue = 'waiting_pushes'") == 0
    assert "env:CI_TOKEN" in credential_pointers(db)


@pytest.mark.parametrize("result", ["failure", "cancelled", "timed_out", "action_required", "stale", "error"])
def test_a_failed_check_stops_the_push_and_the_owner_is_told(owner, github, look, db, result):
    (github.report_status if result == "error" else github.report_check_run)("unit", result)
    for number in range(100):
        github.report_check_run(f"lint {number}", "success")
        github.report_status(f"lint {number}", "success")

    assert (look()["status"], statuses(owner)) == ("failed", [])
    (message,) = db.rows("SELECT title, body FROM notifications")
    assert message["title"] == "Site was not deployed" and "CI failed: “unit”." in message["body"]
    (item,) = [it for it in items(owner, "attention") if it["kind"] == "push_not_deployed"]
    assert item["detail"] == "CI failed: “unit”."


def test_a_push_can_be_tried_again_after_its_ci_was(owner, hook, github, look, deliver):
    retry = f"/api/webhooks/{hook['id']}/retry"
    refused(owner.post(retry), 409)
    github.report_workflow("Tests", "failure", unit="failure")
    look()
    assert (ok(owner.post(retry))["result"], look()["status"]) == ("waiting", "failed")

    github.report_workflow("Tests", "success", unit="success")
    assert (ok(deliver(pushed(A, B)))["result"], look()["status"]) == ("waiting", "submitted")
    assert "push_not_deployed" not in [it["kind"] for it in items(owner, "attention")]
    assert "retry" in [it["action"] for it in items(owner, "audit")]


@pytest.mark.parametrize(
    ("result", "said"), [(None, "No CI has reported"), ("skipped", "skipped every"), ("success", "CI passed")]
)
def test_nothing_is_deployed_after_the_time_limit(owner, github, look, db, result, said):
    if result:
        github.report_workflow("Tests", result)
    look(1)
    db.execute("UPDATE pushes SET ci_deadline = now() - interval '1 second'")

    push = look()
    assert (push["status"], statuses(owner)) == ("failed", [])
    assert "time limit" in push["reason"] and said in push["reason"]


@pytest.mark.parametrize(("result", "status"), [("success", "submitted"), ("skipped", "failed")])
def test_only_the_named_checks_count_and_each_must_pass(owner, hook, github, look, result, status):
    change(owner, "webhooks", hook, ci_checks=["lint\r\ntest (3.11, arm)\r\n"])
    github.report_check_run("lint", "success")
    github.report_check_run("nightly", "failure")
    assert look()["reason"] == "CI has not reported “test (3.11, arm)”. It has reported “lint”, “nightly”."
    github.report_check_run("test (3.11, arm)", result)
    assert look()["status"] == status


def test_a_fine_grained_token_serves_only_for_named_workflows(owner, hook, github, look):
    github.is_token_fine_grained = True
    github.report_workflow("Tests", "success")
    assert "Name the workflows" in look()["reason"]

    change(owner, "webhooks", hook, ci_checks=["Tests"])
    ok(owner.post(f"/api/webhooks/{hook['id']}/retry"))
    assert look()["status"] == "submitted"


@pytest.mark.parametrize(
    ("trouble", "status", "said"),
    [
        (Reply(status=502), "waiting_for_ci", "HTTP 502"),
        (Reply(status=403, headers={"x-ratelimit-remaining": "0"}), "waiting_for_ci", "rate limit"),
        (Reply(status=401), "failed", "has a token"),
        (Reply(status=301, headers={"Location": "/elsewhere"}), "failed", "present name"),
        (Reply("<h1>Sign in</h1>"), "failed", "does not answer as GitHub does"),
    ],
)
def test_an_outage_is_waited_out_and_a_wrong_setting_is_reported(github, look, trouble, status, said):
    github.trouble = trouble
    push = look()
    assert push["status"] == status and said in push["reason"] and TOKEN not in push["reason"]


@pytest.mark.parametrize("event", ["later push", "turned off", "other branch", "removed", "restored"])
def test_a_waiting_push_that_is_out_of_date_never_deploys(owner, hook, github, deliver, drain, db, event):
    github.report_status("lint", "success")
    drain("waiting_pushes")
    db.execute("UPDATE pushes SET ci_passed_at = ci_passed_at - interval '1 minute'")
    match event:
        case "later push":
            ok(deliver(pushed(B, C)))
        case "turned off":
            change(owner, "webhooks", hook, enabled=False)
        case "other branch":
            change(owner, "webhooks", hook, branch="live")
        case "removed":
            delete(owner, "webhooks", hook)
        case "restored":
            with open_context(SYSTEM, "test") as ctx:
                after_restore.pause_and_end_unfinished(ctx, datetime.now(UTC))

    drain("waiting_pushes", ringing=True)
    assert statuses(owner) == []
    assert db.value("SELECT count(*) FROM alarms WHERE queue = 'waiting_pushes'") == 0


def test_the_owner_is_told_if_the_gate_refuses_a_push_that_has_waited(lab, hook, operator, github, look):
    github.report_status("lint", "success")
    lab.policy(paused=True)
    assert look()["reason"].startswith("The gate denied the command.")

    lab.policy(paused=False)
    ok(lab.owner.post(f"/api/webhooks/{hook['id']}/retry"))
    ok(lab.owner.delete(f"/api/agents/{operator.agent_id}"))
    assert "agent is removed" in look()["reason"]


def test_settings_that_could_not_work_are_refused(owner, hook):
    for fields, said in (
        ({"forge": "gitea", "wait_for_ci": True}, "Gitea's address"),
        ({"forge_url": "https://ada:secret@git.example.org"}, "without a login"),
        ({"forge_url": "git.example.org"}, "such as https://"),
        ({"token": TOKEN}, "point to a secret"),
        ({"ci_timeout_s": 0}, "ci_timeout_s"),
    ):
        assert said in refused(owner.patch(f"/api/webhooks/{hook['id']}", json=fields), 400)
