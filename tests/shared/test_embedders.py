import math
import os
import subprocess
import sys

import numpy as np
import pytest

from shared.adapters.embedders import configured_embedder
from shared.errors import Invalid, Unavailable, VoidError
from tests.support import ollama

TEXTS = ["The disk array is degraded.", "Knead the dough and let it rise."]
QUESTION = "how to bake bread"


@pytest.fixture
def stand_in(configure):
    with ollama.stand_in() as server:
        configure(embedder="ollama", ollama_url=server.url)
        yield server


def nearness(texts):
    return np.array(configured_embedder().embed_passages(texts)) @ configured_embedder().embed_query(QUESTION)


def test_the_builtin_model_puts_a_question_near_its_answer():
    disks, dough = nearness(TEXTS)
    assert dough > 0.3 > disks
    assert math.hypot(*configured_embedder().embed_query(QUESTION)) == pytest.approx(1, abs=1e-4)


def test_a_passage_gets_the_same_vector_in_any_company():
    assert (
        configured_embedder().embed_passages(TEXTS)[1] == configured_embedder().embed_passages(TEXTS[1:])[0]
    )


def embed_without_the_hub(**env):
    code = "from shared.adapters import embedders; print(len(embedders.configured_embedder().embed_passages(['a'])[0]))"
    env = {**os.environ, "HF_ENDPOINT": ollama.free_url(), **env}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


def test_the_builtin_model_needs_no_network_once_cached():
    configured_embedder().embed_passages(TEXTS)
    assert embed_without_the_hub().stdout == "384\n"


def test_a_model_that_cannot_be_downloaded_is_unavailable(tmp_path):
    said = embed_without_the_hub(VOID_CACHE=str(tmp_path), HF_HUB_OFFLINE="1").stderr
    assert "Unavailable: The embedding model Xenova/all-MiniLM-L6-v2 could not be downloaded." in said


def test_nomic_is_given_its_prefixes(stand_in):
    nearness(["disk"])
    assert stand_in.texts == ["search_document: disk", f"search_query: {QUESTION}"]


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        ((503, {"error": "server busy"}), Unavailable, "server busy"),
        ((400, {"error": "this model does not support embeddings"}), Unavailable, "does not support"),
        ((502, "<h1>Bad gateway</h1>"), Unavailable, "answers 502, but not as Ollama"),
        ((500, {"error": "runner died"}), VoidError, "runner died"),
        ((200, {"embeddings": []}), VoidError, "vectors are missing"),
    ],
)
def test_a_failure_of_ollama_keeps_its_reason(stand_in, reply, kind, message):
    stand_in.reply = reply
    with pytest.raises(VoidError, match=message) as raised:
        configured_embedder().embed_passages(TEXTS)
    assert raised.type is kind


def test_ollama_needs_its_address(configure):
    configure(embedder="ollama")
    with pytest.raises(Invalid, match="VOID_OLLAMA_URL"):
        configured_embedder()


def test_the_builtin_model_is_downloaded_on_first_use_and_sends_no_telemetry(tmp_path):
    code = """
import os, sys
from shared.adapters import embedders
def note_setting(event, args):
    if event == "import" and args[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(note_setting)
print(len(embedders.configured_embedder().embed_passages(["a"])[0]))"""
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", code]
    ended = subprocess.run(command, env=env | {"VOID_CACHE": str(tmp_path)}, capture_output=True, text=True)
    assert ended.stdout == "1\n384\n", ended.stderr
