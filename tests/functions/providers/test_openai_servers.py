import json
import zipfile

import pytest

from functions.execution.execute.remote import own_secrets
from shared import model_settings
from shared.domain.model_servers import ModelServer, normalise_server_url
from shared.errors import Invalid
from shared.settings import settings
from tests.functions.backups.conftest import new_machine, run  # noqa: F401
from tests.functions.providers.test_choosing_models import ask, choose
from tests.support import tls
from tests.support.api import create, found, ok, read, refused, titles
from tests.support.command_line import void_cli  # noqa: F401
from tests.support.openai_server import OpenAiServer
from tests.support.scripted_model import Refusal

KEY = "made-up-key-of-mine"
SCRUBS = "A ZFS scrub reads every block of a pool and compares it with its checksum. " * 8


@pytest.mark.parametrize(
    ("typed", "url", "is_outside"),
    [
        ("gpu:8080", "http://gpu:8080/v1", False),
        ("http://192.168.1.9:1234/v1/chat/completions", "http://192.168.1.9:1234/v1", False),
        ("100.101.1.2:8000/", "http://100.101.1.2:8000/v1", False),
        ("[::1]:8000", "http://[::1]:8000/v1", False),
        ("OpenRouter.ai/api/v1/", "https://openrouter.ai/api/v1", True),
        ("http://8.8.8.8", "http://8.8.8.8/v1", True),
    ],
)
def test_an_address_is_completed_and_placed(typed, url, is_outside):
    assert (normalise_server_url(typed), ModelServer(url).is_outside) == (url, is_outside)


@pytest.mark.parametrize(
    "typed", ["ftp://gpu", "http://me:secret@gpu", "gpu:port", "gpu/v1?key=1", "http://["]
)
def test_a_bad_address_is_refused(typed):
    with pytest.raises(ValueError, match=r"should be|cannot"):
        normalise_server_url(typed)


@pytest.mark.parametrize(
    ("dialect", "for_chat", "for_embeddings", "context"),
    [
        ("vllm", {"qwen": True}, ["qwen"], "32,768"),
        ("openrouter", {"plain": False, "qwen": True}, ["voyage"], "262,144"),
        ("lm_studio", {"qwen": True, "arctic": False}, ["arctic", "qwen"], "16,384"),
    ],
)
def test_each_servers_models_are_listed_and_tested(owner, dialect, for_chat, for_embeddings, context):
    with OpenAiServer(dialect) as server:
        listed = ok(ask(owner, "available", "openai", openai_url=server.url))["items"]
        embedding = ok(ask(owner, "available", "openai_embed", openai_embed_url=server.url))["items"]
        ok(choose(owner, openai_url=server.url, openai_model="qwen"))
        server.script("Hi")
        [trial] = ok(ask(owner, "test", "openai"))["items"]
    assert {it["name"]: it["calls_tools"] for it in listed} == for_chat
    assert [it["name"] for it in embedding] == for_embeddings
    assert trial["works"] and context in trial["message"]


def test_something_else_at_the_address_is_named(owner):
    with tls.Server(tls.answer("<h1>Router</h1>")) as other:
        assert "ends in /v1" in refused(ask(owner, "available", "openai", openai_url=other.url()), 409)
    with OpenAiServer(key=KEY) as server:
        assert "needs an API key" in refused(ask(owner, "available", "openai", openai_url=server.url), 409)


@pytest.mark.parametrize("provider", ["openai", "openai_embed"])
def test_a_key_never_follows_a_changed_address(owner, configure, provider):
    url, key = f"{provider}_url", f"{provider}_api_key"
    assert "belongs to one address" in refused(choose(owner, **{key: KEY}), 400)
    with OpenAiServer(key=KEY) as first, OpenAiServer() as second:
        ok(choose(owner, **{url: first.url, key: KEY}))
        ok(choose(owner, **{url: first.url}))
        ok(ask(owner, "available", provider))
        ok(ask(owner, "available", provider, **{url: second.url}))
        configure(**{url: second.url})
        ok(ask(owner, "available", provider))
        configure(**{url: None})
        assert not ok(choose(owner, **{url: second.url}))[f"has_{key}"]
        ok(ask(owner, "available", provider))
    assert set(second.authorizations) == {None}

    configure(**{key: KEY})
    with pytest.raises(Invalid, match="also needs"):
        settings()
    configure(**{key: None})


def test_an_outside_address_takes_over_no_work(owner):
    local = {
        "openai_url": "gpu:1",
        "openai_model": "a",
        "openai_embed_url": "gpu:2",
        "openai_embed_model": "b",
    }
    assert "needs openai_url" in refused(choose(owner, summariser="openai"), 400)
    assert "needs openai_embed_url" in refused(choose(owner, embedder="openai"), 400)
    ok(choose(owner, **local, summariser="openai", embedder="openai"))
    moved = ok(choose(owner, openai_url="gpu:3", openai_embed_url="gpu:4"))
    assert (moved["summariser"], moved["embedder"]) == ("openai", "openai")

    moved = ok(choose(owner, openai_url="models.invalid", openai_embed_url="models.invalid"))
    assert (moved["summariser"], moved["embedder"]) == ("ollama", "builtin")
    assert moved["outside_network"] == ["openai", "openai_embed"]


def test_summaries_come_from_the_server_only_once_it_is_chosen_for_them(owner, drain):
    with OpenAiServer() as server:
        ok(choose(owner, openai_url=server.url, openai_model="qwen"))
        ref = create(owner, "capture", text=SCRUBS, title="ZFS scrubs")
        drain("embed", "summarise", "enrich")
        assert server.requests == []

        ok(choose(owner, summariser="openai"))
        answer = json.dumps({"summary": "Scrubs find rot.", "tags": ["zfs"]})
        too_long = Refusal(400, "This model's maximum context length is 4096 tokens.")
        server.script(too_long, Refusal(400, "response_format is not supported"), answer)
        create(owner, "enrichment/catch-up")
        drain("enrich")
    now = read(owner, "refs", ref)
    assert (now["summary"], now["summary_model"], now["tags"]) == ("Scrubs find rot.", "qwen", ["zfs"])
    assert ["response_format" in request for request in server.requests] == [True, True, False]


def test_search_works_through_a_change_of_the_embedding_model(owner, drain):
    create(owner, "pages", title="Bread", body_md="Knead the dough and let it rise.")
    create(owner, "pages", title="Disks", body_md="The array is degraded.")
    drain("embed")
    with OpenAiServer() as server:
        ok(choose(owner, openai_embed_url=server.url, openai_embed_model="qwen", embedder="openai"))
        assert titles(owner, "search", q="baking a loaf", mode="semantic")[0] == "Bread"
        drain("reindex", "embed")
        assert any("degraded" in text for text in server.embedded)
        assert titles(owner, "search", q="array is degraded.", mode="semantic")[0] == "Disks"

        # The server is started again with another model, and would answer with that.
        server.lists["/v1/models"]["data"][0]["id"], server.embedded = "other", []
        assert found(owner, "dough") == ["Bread"]
        assert "has the model other" in ok(ask(owner, "test", "openai_embed"))["items"][0]["message"]
        assert server.embedded == []
    assert ok(choose(owner, openai_embed_url=None))["embedder"] == "builtin"
    drain("reindex", "embed")
    assert titles(owner, "search", q="baking a loaf", mode="semantic")[0] == "Bread"


def test_the_keys_are_never_shown_and_are_sealed_in_backups(owner, run, new_machine, tmp_path):  # noqa: F811
    keys = {"openai_api_key": KEY, "openai_embed_api_key": "another-made-up-key"}
    reply = choose(owner, openai_url="gpu:1", openai_embed_url="gpu:2", **keys)
    create(owner, "pages", title="Keys", body_md=f"Mine is {KEY} for now.")
    run("backup", file := tmp_path / "void.zip")
    with zipfile.ZipFile(file) as backup:
        readable = b"".join(map(backup.read, backup.namelist()))
    for key in keys.values():
        assert key in own_secrets() and key.encode() not in readable + reply.content
    assert keys["openai_embed_api_key"] not in owner.get("/api/audit").text

    new_machine(with_key=False)
    assert "the API key for http://gpu:2/v1" in run("restore", file)[1]
    model_settings.expire_cache()
    assert model_settings.model_settings().api_keys == []
