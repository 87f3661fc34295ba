"""Turns through a stand-in for Claude Code, which calls the real MCP endpoint. The real program is never started."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from functions.conversations.chat import worker_turns
from functions.conversations.chat.models import Step
from functions.execution.execute.remote import own_secrets
from tests.support.api import change, create, decide, items, ok, refused, titles
from tests.support.chat import calls
from tests.support.claude_stand_in import ClaudeStandIn
from tests.support.runtime import eventually
from tests.support.scripted_model import call

DRAFT = call("void_draft_task", title="Replace the fan", reason="It rattles.")


@pytest.fixture
def claude(owner, configure, tmp_path):
    stand_in = ClaudeStandIn(tmp_path)
    configure(claude_program=stand_in.program)
    for agent in items(owner, "agents"):
        change(owner, "agents", agent, provider="claude_code")
    return stand_in


def test_it_searches_cites_and_remembers_earlier_turns(owner, chat, claude):
    scrubs = create(owner, "pages", title="ZFS scrubs", body_md="The pool is scrubbed on Sunday.")
    fans = create(owner, "pages", title="Fans", body_md="Noctua bearings last.")
    change(owner, "agents", {"id": "dross"}, persona="Speak like a harbour pilot.", model="--opus")
    claude.script(
        ["Let me look.", call("void_search", query="Noctua", kind="page"), call("void_get_entity", id="x")],
        "Sunday [1], and they last [source](LAST_URL).",
    )
    claude.script("Yes.")
    turn = chat.ask("/login When is the pool scrubbed?")

    links = {source["id"]: source["link"] for source in turn["sources"]}
    assert turn["answer"].startswith(f"Sunday [\\[1\\]]({links[scrubs['id']]}), and they last [\\[")
    assert turn["answer"].endswith(f"\\]]({links[fans['id']]}).")
    assert [(it["round"], it["tool"], it["status"]) for it in calls(turn)] == [
        (1, "void_search", "done"),
        (1, "void_get_entity", "failed"),
    ]
    assert [it["text"] for it in turn["steps"] if it["kind"] == "said"] == ["Let me look."]

    assert chat.ask("Really?")["answer"] == "Yes."
    first, second = claude.runs
    assert ("harbour pilot" in first["system"], first["options"]["model"]) == (True, "--opus")
    assert "[1] ZFS scrubs" in first["prompt"] and not first["prompt"].startswith("/")
    assert '<message role="assistant">\nSunday, and they last.' in second["prompt"]


def test_it_gets_only_its_companions_tools_and_none_of_voids_secrets(
    owner, chat, claude, configure, monkeypatch, client_for
):
    configure(s3_secret_key="swordfish-1", claude_oauth_token="sk-ant-oat01-made-up")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "swordfish-2")
    change(owner, "agents", {"id": "dross"}, capabilities=["read"])
    claude.script("Hello.")
    chat.ask("Hello")

    [run] = claude.runs
    options, environment = run["options"], run["environment"]
    assert "mcp__void__void_search" in run["tools"] and "mcp__void__void_draft_task" not in run["tools"]
    assert (options["tools"], options["setting_sources"], options["strict_mcp_config"]) == ([""], "", True)
    assert json.loads(options["settings"]) == {"disableAllHooks": True}
    assert (
        environment["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == environment["CLAUDE_CODE_DISABLE_CLAUDE_MDS"] == "1"
    )
    assert "swordfish" not in str(run) and not [name for name in environment if name.startswith("VOID_")]
    assert environment["CLAUDE_CODE_OAUTH_TOKEN"] in own_secrets()
    token = run["servers"]["void"]["headers"]["Authorization"].removeprefix("Bearer ")
    assert token not in str(run["arguments"]) + str(environment)
    assert (run["folder_mode"], Path(options["mcp_config"][0]).exists()) == (0o700, False)
    assert client_for(token).get("/api/me").status_code == 401


def test_a_draft_waits_for_approval_and_its_outcome_resumes_the_chat(owner, chat, claude):
    claude.script(DRAFT, "I have proposed it.")
    claude.script("It is on the list.")
    [step] = calls(chat.ask("Note the fan"))
    assert (step["awaits_type"], titles(owner, "tasks")) == ("draft", [])

    decide(owner, {"pending_change_id": step["awaits"]})
    turn = chat.work()
    assert (turn["cause"], turn["answer"]) == ("outcome", "It is on the list.")
    assert "approved" in claude.runs[1]["prompt"]
    assert titles(owner, "tasks") == ["Replace the fan"]


def test_a_plan_waits_for_the_owner(chat, claude):
    claude.script("Two steps.\n<plan>\n1. Order a fan\n2. Fit it\n</plan>")
    turn = chat.ask("Fix the noise")
    waiting = [it["text"] for it in turn["steps"] if it["status"] == "waiting"]
    assert (waiting, turn["answer"]) == (["Order a fan", "Fit it"], "Two steps.\n\n1. Order a fan\n2. Fit it")


def test_at_a_limit_it_answers_without_tools(chat, claude):
    claude.script(*[call("void_get_entity", id="x")] * 3, claude.HANG)
    claude.script("I could not read it.")
    turn = chat.ask("Read it")
    assert (turn["answer"], len(calls(turn))) == ("I could not read it.", 3)
    assert "failed 3 times" in turn["notice"]
    assert (claude.runs[1]["tools"], claude.runs[1]["prompt"].count("You called it")) == ([], 3)


def test_a_change_that_a_restart_cut_off_is_not_repeated(owner, chat, claude):
    work = worker_turns.claim_turn(chat.send("Note the fan")["id"])
    said = Step(id=uuid4(), round=1, kind="said", status="done")
    cut_off = Step(id=uuid4(), round=1, kind="tool", tool=DRAFT["name"], status="running")
    worker_turns.save_steps(work, [said, cut_off], [])
    claude.script(DRAFT, "Look under Review.")
    assert [it["status"] for it in calls(chat.work())] == ["unknown", "failed"]
    assert items(owner, "pending-changes") == []


def test_stopping_keeps_the_streamed_text_and_ends_the_program(chat, claude):
    claude.script(["The pool is", claude.HANG])
    chat.send("Go on")
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(chat.work)
        eventually(lambda: chat.turns()[0]["text"] == "The pool is")
        chat.do("stop")
        turn = working.result()
    assert (turn["status"], turn["answer"]) == ("stopped", "The pool is")
    assert claude.ended_in_order and not psutil.pid_exists(claude.runs[0]["pid"])


def test_the_time_limit_ends_the_program(chat, claude, monkeypatch):
    monkeypatch.setattr(worker_turns, "LONGEST_TURN", timedelta(seconds=2))
    claude.script(claude.HANG)
    assert "stopped after" in chat.ask("Go on")["notice"]
    assert not any(psutil.pid_exists(run["pid"]) for run in claude.runs)


def test_each_failure_says_what_to_do(chat, claude, configure, tmp_path):
    for reply, init, told in (
        (claude.error("authentication_failed", "Not logged in · Please run /login"), {}, "claude auth login"),
        (
            claude.error("rate_limit", "You've hit your limit", 1_900_000_000),
            {},
            "limit is reached. It resets",
        ),
        (claude.error("billing_error", "Credit balance is too low"), {}, "Credit balance is too low"),
        (claude.crash("error: unknown option '--tools'"), {}, "claude update"),
        (claude.crash("Out of memory"), {}, "did not answer: Out of memory"),
        (claude.HANG, {"tools": ["Bash", "mcp__mail__send"]}, "(Bash, mcp__mail__send), so it was stopped"),
        (claude.HANG, {"mcp_servers": [{"name": "void", "status": "failed"}]}, "could not connect"),
    ):
        claude.script(reply, **init)
        turn = chat.ask("Hello")
        assert turn["status"] == "failed" and told in turn["notice"]
    configure(claude_program=tmp_path / "absent")
    assert "There is no program" in chat.ask("Hello")["notice"]
    configure(claude_program=None)
    assert "Set `VOID_CLAUDE_PROGRAM`" in chat.ask("Hello")["notice"]


def test_the_owner_can_test_the_program_but_not_name_it(owner, claude):
    claude.script("Hi")
    [trial] = ok(owner.post("/api/models/test", json={"provider": "claude_code"}))["items"]
    assert (trial["works"], claude.runs[0]["servers"]) == (True, {})
    assert "claude_program" in refused(owner.patch("/api/models", json={"claude_program": "/absent"}), 400)
