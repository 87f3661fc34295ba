"""Downloads the real parts that the tests use, once, so that no test's patience is spent on a download."""

from shared.adapters import programs
from shared.adapters.embedders import configured_embedder
from tests.support import browser, dovecot, password_store

if __name__ == "__main__":
    for name in ("postgres", "tesseract", "openssh", "sops", "git", "ntfy", "gitea", "minio"):
        programs.ensure_installed(name)
    configured_embedder().embed_passages(["Is the model there?"])
    dovecot.program()
    password_store.program()
    browser.axe()
    with browser.chromium():
        pass
