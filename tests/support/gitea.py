"""A real Gitea on loopback, with one user."""

import os
import pwd
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import httpx
import lxml.html
import psutil

from shared.adapters import programs
from tests.support.api import ok
from tests.support.gitserver import run_git
from tests.support.runtime import eventually, free_port

USER, PASSWORD = "ada", "correct-horse"

_CONFIG = """
WORK_PATH = {folder}
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 60
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


class Gitea:
    def __init__(self, url):
        self.url = url
        self.api = httpx.Client(base_url=f"{url}/api/v1", auth=(USER, PASSWORD), timeout=60, trust_env=False)

    def token(self, *scopes):
        return ok(self.api.post(f"/users/{USER}/tokens", json={"name": uuid4().hex, "scopes": scopes}))[
            "sha1"
        ]

    def private_repository(self, folder):
        """A new repository, and a clone of it in that folder."""
        return Repository(
            self, ok(self.api.post("/user/repos", json={"name": uuid4().hex, "private": True})), folder
        )


class Repository:
    def __init__(self, gitea, created, folder):
        self._gitea, self.folder = gitea, folder
        self.name, self.url = created["full_name"], created["clone_url"]
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", self.url.replace("://", f"://{USER}:{PASSWORD}@"))

    def git(self, *words):
        return run_git(*words, cwd=self.folder).decode().strip()

    def push(self):
        """Commit whatever is in the folder, push it, and return the commit."""
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Für später: 100% + more")
        self.git("push", "origin", "HEAD")
        return self.git("rev-parse", "HEAD")

    def add_webhook(self, url, secret, content_type="json"):
        config = {"url": url, "secret": secret, "content_type": content_type}
        hook = {"type": "gitea", "active": True, "events": ["push"], "config": config}
        return ok(self._gitea.api.post(f"/repos/{self.name}/hooks", json=hook))["id"]

    def report(self, commit, check, state):
        """Set a commit status, as Gitea Actions and other CI systems do."""
        ok(
            self._gitea.api.post(
                f"/repos/{self.name}/statuses/{commit}", json={"context": check, "state": state}
            )
        )

    def redeliver_all(self, hook_id):
        """Press Replay on each recent delivery, which Gitea offers only on its page, and return Void's answers."""
        page = f"/{self.name}/settings/hooks/{hook_id}"
        with httpx.Client(base_url=self._gitea.url, timeout=60, trust_env=False) as browser:
            browser.get("/user/login")
            form = {"user_name": USER, "password": PASSWORD, "_csrf": browser.cookies.get("_csrf", "")}
            assert browser.post("/user/login", data=form).is_redirect

            def newest_result():
                response = lxml.html.fromstring(browser.get(page).text).xpath(
                    "//div[starts-with(@data-tab, 'response-')]"
                )[0]
                return re.findall(r'"result":"(\w+)"', response.text_content())

            results = []
            for delivery in re.findall(r"/replay/([\w-]+)", browser.get(page).text):
                form = {"_csrf": browser.cookies.get("_csrf", "")}
                assert browser.post(f"{page}/replay/{delivery}", data=form).is_redirect
                results += eventually(newest_result, every=0.2)
            return results


@contextmanager
def gitea_server():
    prefix, port = programs.ensure_installed("gitea"), free_port()
    # Gitea does not run as root.
    user = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")
    as_user = {} if os.geteuid() else {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        (config := Path(folder, "app.ini")).write_text(
            _CONFIG.format(folder=folder, port=port, user=user.pw_name)
        )
        for path in (folder, config):
            os.chown(path, user.pw_uid, user.pw_gid)
        env = {"PATH": f"{prefix}/bin:{os.defpath}", "HOME": folder, "USER": user.pw_name}
        options = {"env": env, "cwd": folder, **as_user}
        gitea = [prefix / "bin/gitea", "--config", config]
        with psutil.Popen([*gitea, "web"], **options) as server:
            try:
                eventually(lambda: [it for it in server.net_connections() if it.status == "LISTEN"], 120)
                account = ["--username", USER, "--password", PASSWORD, "--email", f"{USER}@example.com"]
                create = [*gitea, "admin", "user", "create", *account, "--must-change-password=false"]
                subprocess.run(create, check=True, **options)
                yield Gitea(f"http://127.0.0.1:{port}")
            finally:
                server.kill()
