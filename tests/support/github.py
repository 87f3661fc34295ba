"""A stand-in for the parts of GitHub's REST API that report a commit's CI, at an Enterprise Server's path."""

import json
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.support.website import Reply

TOKEN = "a-token-for-ci-results"


class GitHub:
    """The repository `ada/site` is private. `statuses`, `check_runs` and `workflow_runs` belong to one commit."""

    def __init__(self, site, commit):
        self.url = site.url("")
        self.statuses, self.check_runs, self.workflow_runs = [], [], []
        self.is_token_fine_grained = False
        self.trouble = None
        """A `Reply` that every request gets."""
        self._commit, self._ids = commit, count(1)
        base = "/api/v3/repos/ada/site"
        site.serve(f"{base}/commits/{commit}/status", lambda request: self._answer(request, "statuses"))
        site.serve(f"{base}/commits/{commit}/check-runs", lambda request: self._answer(request, "check_runs"))
        site.serve(f"{base}/actions/runs", lambda request: self._answer(request, "workflow_runs"))

    def report_status(self, context, state):
        self.statuses = [it for it in self.statuses if it["context"] != context]
        self.statuses.append({"context": context, "state": state})

    def report_check_run(self, name, result, suite=0):
        self.check_runs.append(self._new_run(name, result) | {"check_suite": {"id": suite}})

    def report_workflow(self, name, result, **jobs):
        run = self._new_run(name, result)
        self.workflow_runs.append(
            run | {"workflow_id": hash(name), "event": "push", "check_suite_id": run["id"]}
        )
        for job, job_result in jobs.items():
            self.report_check_run(job, job_result, run["id"])

    def _new_run(self, name, result):
        is_over = result not in ("queued", "in_progress", "waiting")
        status, conclusion = ("completed", result) if is_over else (result, None)
        return {"id": next(self._ids), "name": name, "status": status, "conclusion": conclusion}

    def _answer(self, request, key):
        if self.trouble:
            return self.trouble
        if (login := request.headers["Authorization"]) != f"Bearer {TOKEN}":
            return _error(401, "Bad credentials") if login else _error(404, "Not Found")
        if key == "check_runs" and self.is_token_fine_grained:
            return _error(403, "Resource not accessible by personal access token")
        query = dict(parse_qsl(urlsplit(request.path).query))
        found = getattr(self, key)[::-1] if query.get("head_sha", self._commit) == self._commit else []
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        body = {"total_count": len(found), key: found[(page - 1) * size : page * size]}
        more = {"Link": f'<{self.url}?page={page + 1}>; rel="next"'} if len(found) > page * size else {}
        return Reply(json.dumps(body), headers=more, content_type="application/json")


def _error(status, message):
    return Reply(json.dumps({"message": message}), status, content_type="application/json")
