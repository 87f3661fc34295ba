"""A real Gitea, a real Void and a real SSH server, set up as the docs say."""

import re
from uuid import uuid4

import pytest

from tests.support.api import change, create, found, items, ok, read
from tests.support.gitea import PASSWORD, USER, gitea_server
from tests.support.runtime import eventually
from tests.support.sshd import sshd  # noqa: F401

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("end_to_end")]

SECRET = "shared with Gitea"


@pytest.fixture(scope="module")
def gitea():
    with gitea_server() as server:
        yield server


@pytest.fixture
def repository(gitea, tmp_path):
    return gitea.private_repository(tmp_path)


@pytest.fixture
def store_secret(void):
    return lambda value: create(void.owner, "secrets", name=f"S_{uuid4().hex}", value=value)["pointer"]


class Deployment:
    def __init__(self, void, cli, server, repository, secret):
        self._void, self._cli, self._server, self._repository, self._secret = (
            void,
            cli,
            server,
            repository,
            secret,
        )
        self.name = f"site-{uuid4().hex[:8]}"
        create(void.owner, "resources", slug=self.name, type="host", host=server.host, ssh=server.ssh)
        create(void.owner, "agents", slug=self.name, name=self.name, capabilities=["read", "suggest"])

    def connect(self, *options, content_type="json"):
        added = self._cli(
            *("hook", "add", self.name, "--repository", self._repository.name, "--secret", self._secret),
            *(
                "--target",
                self.name,
                "--agent",
                self.name,
                "--command",
                "echo {commit} >> deployed",
                *options,
            ),
        )
        assert added.returncode == 0, added.stderr
        return self._repository.add_webhook(re.search(r"http://\S+", added.stdout)[0], SECRET, content_type)

    def await_push(self, commit, status, reason=""):
        def matching():
            (push,) = [
                it["last_push"] for it in items(self._void.owner, "webhooks") if it["name"] == self.name
            ]
            is_there = push and (push["after"], push["status"]) == (commit, status)
            return is_there and reason in (push["reason"] or "") and push

        return eventually(matching, 120, f"the push being {status}", every=0.2)

    def executions(self):
        return items(self._void.owner, "executions", target=self.name)

    def approve(self):
        """Approve the one command that waits, and return every commit that has been deployed."""
        (waiting,) = [it for it in self.executions() if it["status"] == "awaiting_approval"]
        ok(self._void.owner.post(f"/api/approvals/{waiting['approval_id']}/approve"))
        eventually(lambda: self.executions()[0]["status"] == "succeeded", every=0.2)
        return (self._server.work / "deployed").read_text().split()


@pytest.fixture
def site(void, cli, sshd, repository, store_secret):  # noqa: F811
    return Deployment(void, cli, sshd, repository, store_secret(SECRET))


def test_a_delivery_as_a_form_is_accepted(site, repository):
    site.connect(content_type="form")
    assert site.await_push(repository.push(), "submitted")["delivery_id"]


def test_each_push_deploys_once_however_often_it_is_delivered(site, repository):
    hook = site.connect()
    first = repository.push()
    assert site.await_push(first, "submitted")["pushed_at"]
    assert site.approve() == [first]
    repository.git("tag", "v1")
    repository.git("push", "origin", "v1", "main:draft")
    repository.git("push", "origin", ":draft")
    site.await_push(second := repository.push(), "submitted")
    assert site.approve() == [first, second]

    assert repository.redeliver_all(hook).count("duplicate") == 2
    assert len(site.executions()) == 2

    repository.git("push", "--force", "origin", f"{first}:main")
    site.await_push(first, "submitted")
    assert site.approve() == [first, second, first]
    assert set(repository.redeliver_all(hook)) == {"duplicate", "ignored"}
    assert len(site.executions()) == 3


def test_a_push_waits_for_its_ci_through_a_restart(void, cli, gitea, site, repository, store_secret):
    site.connect("--wait-for-ci", "--forge-url", gitea.url)
    broken = repository.push()
    site.await_push(broken, "failed", "A private repository needs a token")

    cli("hook", "change", site.name, "--token", store_secret(gitea.token("read:repository")))
    # The failure is the oldest of more statuses than fit on one of Gitea's pages.
    repository.report(broken, "CI / test (push)", "failure")
    for number in range(50):
        repository.report(broken, f"lint {number}", "success")
    cli("hook", "retry", site.name)
    site.await_push(broken, "failed", "CI failed: “CI / test (push)”.")
    assert "CI failed" in cli("hook", "list").stdout

    site.await_push(overtaken := repository.push(), "waiting_for_ci", "No CI has reported")
    site.await_push(fixed := repository.push(), "waiting_for_ci", "No CI has reported")
    assert site.executions() == []
    void.stop()
    for commit in (overtaken, fixed):
        repository.report(commit, "CI / test (push)", "pending")
        repository.report(commit, "CI / test (push)", "success")
        repository.report(commit, "CI / release (push)", "skipped")
    void.start()

    site.await_push(fixed, "submitted")
    assert (site.approve(), len(site.executions())) == ([fixed], 1)
    assert cli("hook", "remove", site.name).stdout == f"Removed {site.name}.\n"


def test_a_private_repository_is_mirrored_with_a_token_or_a_password(
    void, cli, gitea, repository, store_secret, space
):
    (repository.folder / "pumps.md").write_text("# Pumps\n\nBleed the quokkapump each spring.\n")
    repository.push()
    doc = create(void.owner, "source-docs", location=repository.url, name="Manual", space=space)

    def synced():
        return eventually(
            lambda: (it := read(void.owner, "source-docs", doc))["status"] != "syncing" and it, 120
        )

    assert "token" in synced()["error"]
    for login in (f"{USER}:{PASSWORD}", token := gitea.token("read:repository")):
        change(void.owner, "source-docs", doc, token=store_secret(login))
        ok(void.owner.post(f"/api/source-docs/{doc['id']}/sync"))
        assert (synced()["error"], synced()["pages"]) == (None, 1)

    (repository.folder / "valves.md").write_text("# Valves\n\nGrease the wombatvalve.\n")
    repository.push()
    assert "2 pages" in cli("mirror", "sync", "Manual").stdout
    assert "Valves" in " ".join(found(void.owner, "wombatvalve", space=space))
    assert token not in void.log + void.owner.get("/api/source-docs").text
