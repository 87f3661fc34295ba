"""The real llama.cpp server on loopback, with the two small models that Ollama has converted to GGUF."""

import json
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from shared.adapters import programs
from shared.settings import settings
from tests.support import ollama
from tests.support.runtime import eventually


def model_file(name):
    models = settings().cache / "ollama-models"
    manifest = models / "manifests/registry.ollama.ai/library" / name / "latest"
    if not manifest.exists():
        with ollama.real():
            pass
    layers = json.loads(manifest.read_text())["layers"]
    [digest] = [layer["digest"] for layer in layers if layer["mediaType"].endswith(".model")]
    return models / "blobs" / digest.replace(":", "-")


@contextmanager
def serving(name, *options):
    """The address of a server that has loaded this model."""
    program = programs.ensure_installed("llama.cpp") / "bin" / "llama-server"
    command = [
        program,
        "--model",
        model_file(name),
        "--alias",
        name,
        "--port",
        "0",
        "--threads",
        "1",
        *options,
    ]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):

        def address():
            written = Path(log.name).read_text(errors="replace")
            assert server.poll() is None, written
            return re.search(r"listening on (http://127\.0\.0\.1:\d+)\s", written)

        try:
            url = eventually(address)[1]
            eventually(lambda: httpx.get(f"{url}/health", trust_env=False).is_success)
            yield url
        finally:
            server.kill()
