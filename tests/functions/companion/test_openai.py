"""Chat with scripted OpenAI-compatible servers. `tests/models` has the real llama.cpp."""

from contextlib import ExitStack

import pytest

from tests.support.api import change, create, ok
from tests.support.chat import calls
from tests.support.openai_server import OpenAiServer
from tests.support.scripted_model import BREAK_OFF, Refusal, Thought, call


@pytest.fixture
def serve(owner):
    def start(dialect, **options):
        server = stack.enter_context(OpenAiServer(dialect, **options))
        chosen = {"openai_url": server.url, "openai_api_key": server.key, "openai_model": "qwen"}
        ok(owner.patch("/api/models", json=chosen))
        change(owner, "agents", {"id": "dross"}, provider="openai")
        return server

    with ExitStack() as stack:
        yield start


@pytest.mark.parametrize(
    ("dialect", "thoughts"),
    [
        ("vllm", {"reasoning_content": "Search first."}),
        ("lm_studio", {"reasoning_content": "Search first."}),
        (
            "openrouter",
            {
                "reasoning_details": [
                    {"type": "reasoning.text", "index": 0, "text": "Search first.", "signature": "signed"}
                ]
            },
        ),
    ],
)
def test_calls_come_in_pieces_and_go_back_with_their_ids_and_thoughts(owner, chat, serve, dialect, thoughts):
    create(owner, "pages", title="ZFS scrubs", body_md="The pool is scrubbed on Sunday.")
    server = serve(dialect, key="made-up-key")
    server.script(
        [
            Thought("Search first."),
            call("void_search", query="pool"),
            call("void_list_spaces", as_text='{"a": '),
        ],
        ["<think>Easy.</think>\n", "On\u0085 Sunday [1]."],
    )
    turn = chat.ask("When is the pool scrubbed?")

    assert turn["answer"] == f"On\u0085 Sunday [\\[1\\]]({turn['sources'][0]['link']})."
    assert [it["status"] for it in calls(turn)] == ["done", "failed"]
    said, *results = server.requests[1]["messages"][-3:]
    assert (
        [it["id"] for it in said["tool_calls"]] == [it["tool_call_id"] for it in results] == ["id-0", "id-1"]
    )
    assert said["tool_calls"][0]["function"]["arguments"] == '{"query": "pool"}'
    assert thoughts.items() <= said.items()


def test_a_server_that_was_started_without_tools_answers_from_the_passages(owner, chat, serve):
    create(owner, "pages", title="ZFS scrubs", body_md="The pool is scrubbed on Sunday.")
    server = serve("vllm")
    reason = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
    server.script(Refusal(400, reason), "Sunday.")
    chat.send("A note", answer=False)
    assert chat.ask("When is the pool scrubbed?")["answer"] == "Sunday."
    assert (server.tools(), "on Sunday" in server.read()) == ([], True)
    assert [it["role"] for it in server.requests[1]["messages"]] == ["system", "user"]


def test_each_failure_is_named_without_the_key(owner, chat, serve):
    server = serve("openrouter", key="made-up-key")
    for reply, told in (
        (Refusal(402, "Insufficient credits for made-up-key"), "Insufficient credits for [redacted]"),
        (["Half", Refusal(200, "Provider disconnected")], "Provider disconnected"),
        (["Half", BREAK_OFF], "broke off"),
    ):
        server.script(reply)
        assert told in chat.ask("Hello")["notice"]
    change(owner, "agents", {"id": "dross"}, model="absent")
    assert "has no model absent" in chat.ask("Hello")["notice"]
    server.key = "another-key"
    assert "refuses the API key" in chat.ask("Hello")["notice"]
    ok(owner.patch("/api/models", json={"openai_url": None}))
    assert "none is connected" in chat.ask("Hello")["notice"]


def test_a_companion_on_an_outside_server_is_not_the_one_to_fall_back_on(owner, new_chat, serve):
    serve("vllm")
    assert new_chat().send("Hello")["agent_name"] == "Dross"
    ok(owner.patch("/api/models", json={"openai_url": "models.invalid"}))
    assert new_chat().send("Hello")["agent_name"] != "Dross"
