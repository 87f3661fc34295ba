"""Ollama on loopback: the real server with two small models, and a stand-in for its failures."""

import fcntl
import hashlib
import json
import os
import subprocess
import tempfile
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from huggingface_hub import hf_hub_download

from shared.adapters import programs
from shared.settings import settings
from tests.support.runtime import free_port

EMBED_MODEL = "minilm"
CHAT_MODEL = "smollm2"
"""It obeys a JSON schema, but cannot call tools."""

_CHATML = """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
# Two threads that share busy cores with other programs are twenty times slower than one.
_ONE_THREAD = {"num_thread": 1}
_MODELS = {
    EMBED_MODEL: ("sentence-transformers/all-MiniLM-L6-v2", {"parameters": _ONE_THREAD}),
    CHAT_MODEL: (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        {
            "template": _CHATML,
            "parameters": {"stop": ["<|im_end|>", "<|im_start|>"], **_ONE_THREAD},
            "quantize": "q8_0",
        },
    ),
}
_COMMON_FILES = "config.json model.safetensors special_tokens_map.json tokenizer.json tokenizer_config.json"
_FILES = {
    EMBED_MODEL: f"{_COMMON_FILES} vocab.txt modules.json sentence_bert_config.json 1_Pooling/config.json",
    CHAT_MODEL: f"{_COMMON_FILES} vocab.json generation_config.json",
}


def free_url():
    return f"http://127.0.0.1:{free_port()}"


@contextmanager
def real(url=None):
    """The URL of a real Ollama that has both models. They are built once, and kept in the cache."""
    program, url = programs.ensure_installed("ollama") / "bin" / "ollama", url or free_url()
    models = settings().cache / "ollama-models"
    models.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="void-ollama-") as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
        # Without NOPRUNE, a server that starts would delete the files of a model that another is building.
        env |= {"OLLAMA_MODELS": str(models), "OLLAMA_NOPRUNE": "1"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([program, "serve"], env=env, **quiet) as server:
            try:
                with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                    _await_start(server, client)
                    _create_missing(client, models)
                yield url
            finally:
                server.terminate()


def _await_start(server, client):
    while server.poll() is None:
        with suppress(httpx.ConnectError):
            return client.get("/api/version").raise_for_status()
        time.sleep(0.05)
    raise AssertionError(f"Ollama ended with status {server.returncode}")


def _create_missing(client, models):
    with (models / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, (source, extras) in _MODELS.items():
            if not client.post("/api/show", json={"model": name}).is_success:
                _create(client, name, source, extras)


def _create(client, name, source, extras):
    files = {}
    for path in _FILES[name].split():
        content = Path(hf_hub_download(source, path, cache_dir=settings().cache / "models")).read_bytes()
        digest = files[path] = f"sha256:{hashlib.sha256(content).hexdigest()}"
        client.post(f"/api/blobs/{digest}", content=content).raise_for_status()
    created = client.post("/api/create", json={"model": name, "files": files, "stream": False, **extras})
    assert created.is_success, created.text


class StandIn(ThreadingHTTPServer):
    """Embeds a text as the bag of its words, and answers a chat with `say(prompt)`: a text or an object.

    Set `reply` to a status and a body to answer with those. `say` may give such a pair too.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = None
        self.texts = []
        self.say = lambda prompt: {"summary": "A model wrote this.", "tags": []}
        self.prompts = []
        self.context = 8192
        self.on_gpu = []

    def answer(self, path, request):
        if path == "/api/embed":
            self.texts += request["input"]
            return 200, {"embeddings": [bag_of_words(text) for text in request["input"]]}
        if path == "/api/show":
            return 200, {"model_info": {"llama.context_length": self.context}}
        if path == "/api/ps":
            return 200, {"models": [{"name": name, "size_vram": 1} for name in self.on_gpu]}
        if path == "/api/generate" and request["keep_alive"] == 0:
            self.on_gpu.remove(request["model"])
            return 200, {"done": True}
        self.prompts.append(request["messages"][-1]["content"])
        if isinstance(said := self.say(self.prompts[-1]), tuple):
            return said
        text = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
        return streamed(*({"message": {"content": part}} for part in (text[:9], text[9:])), {"done": True})


def streamed(*chunks):
    return 200, "".join(f"{json.dumps(chunk, ensure_ascii=False)}\n" for chunk in chunks)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, body = self.server.reply or self.server.answer(self.path, request)
        self.send_response(status)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


def bag_of_words(text):
    slots = {zlib.crc32(word.encode()) % 768 for word in text.lower().split()}
    return [(slot in slots) / len(slots) ** 0.5 for slot in range(768)]


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
