"""A real `pass` with real gpg, in a home folder of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import debian


def program():
    if not shutil.which("pass"):
        debian.install_if_root("pass", "gnupg")
    assert shutil.which("pass"), "These tests need pass and gpg. On Debian, install pass."


class PasswordStore:
    def __init__(self, home):
        self.home = home

    def run(self, *command, input=""):
        env = {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        subprocess.run(command, input=input, text=True, env=env, check=True, capture_output=True)

    def insert(self, name, text):
        self.run("pass", "insert", "--multiline", "--force", name, input=text)


@contextmanager
def created(passphrase=""):
    program()
    # gpg-agent's socket needs a short path.
    with tempfile.TemporaryDirectory(prefix="pass-", ignore_cleanup_errors=True) as home:
        store = PasswordStore(Path(home))
        try:
            unattended = ["--batch", "--pinentry-mode=loopback", "--passphrase", passphrase]
            store.run(
                "gpg", *unattended, "--quick-generate-key", "void", "future-default", "default", "never"
            )
            store.run("pass", "init", "void")
            yield store
        finally:
            store.run("gpgconf", "--kill", "all")
