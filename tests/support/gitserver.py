"""A git repository, and git's own HTTP backend in front of it on loopback."""

import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from shared.adapters import programs
from tests.support.serving import Serving

_WHO = {
    f"GIT_{role}_{part}": "void@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}


def run_git(*words, env=None, **options):
    program = shutil.which("git") or programs.ensure_installed("git") / "bin" / "git"
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **_WHO, **(env or {})}
    return subprocess.run([program, *words], env=env, capture_output=True, check=True, **options).stdout


class GitServer(Serving):
    """`with GitServer(folder) as repository:` serves the folder's repository at `repository.url`."""

    def __init__(self, folder):
        self.folder = folder
        self.authorization = None
        """The header that every request must have, if any."""
        self.requests = []
        self.git("init", "--initial-branch=main")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.repository = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/manual.git"

    def git(self, *words):
        return run_git(*words, cwd=self.folder).decode().strip()

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--message=Edit")
        return self.git("rev-parse", "HEAD")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        repository = self.server.repository
        repository.requests.append(self.path)
        if repository.authorization not in (None, self.headers["Authorization"]):
            self.wfile.write(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic\r\n\r\n")
            return
        path, _, query = self.path.removeprefix("/manual.git").partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(repository.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": f"/.git{path}",
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + run_git("http-backend", env=request, input=body))

    do_POST = do_GET

    def log_message(self, *_):
        pass
