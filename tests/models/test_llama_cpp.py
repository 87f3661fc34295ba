"""The real llama.cpp, and Ollama's compatible API. The model is tiny, so only the protocol is judged."""

import asyncio

import numpy as np
import pytest

from functions.companion.adapters import mcp_tools
from functions.companion.adapters.openai import OpenAi
from functions.companion.ports import ModelReply, Prompt, Round, Tool, ToolCall
from shared.adapters.embedders import configured_embedder
from shared.adapters.openai.structured import StructuredModel
from shared.domain.model_servers import ModelServer
from shared.errors import PromptTooLong
from tests.functions.providers.test_choosing_models import ask, choose
from tests.models.test_ollama_embeddings import DISKS, DOUGH, QUESTION
from tests.models.test_ollama_enrichment import SCRUBS, settle
from tests.support import llama_cpp
from tests.support.api import change, create, ok, read, titles
from tests.support.chat import Chat, gateway_url
from tests.support.ollama import CHAT_MODEL, EMBED_MODEL

KEY = "made-up-key"
# It shows only the tools' names, since reading their schemas would take this model a minute.
_WITH_TOOLS = """{%- for tool in tools or [] %}{{ tool.function.name[:2] }}{% endfor %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@pytest.fixture(scope="module")
def chat_server():
    with llama_cpp.serving(CHAT_MODEL, "--ctx-size", "2048", "--api-key", KEY, "--temp", "0") as url:
        yield url


@pytest.fixture(scope="module")
def embedding_server():
    with llama_cpp.serving(EMBED_MODEL, "--embeddings") as url:
        yield url


def test_llama_cpp_is_tested_chats_summarises_and_embeds(
    chat_server, embedding_server, owner, drain, configure
):
    configure(url=gateway_url())
    ok(choose(owner, openai_url=chat_server, openai_model=CHAT_MODEL, summariser="openai"))
    assert "needs an API key" in ok(ask(owner, "test", "openai"))["items"][0]["message"]
    ok(choose(owner, openai_api_key=KEY))
    ok(choose(owner, openai_embed_url=embedding_server, openai_embed_model=EMBED_MODEL, embedder="openai"))
    [trial] = ok(ask(owner, "test", "openai"))["items"]
    assert trial["works"] and "2,048 tokens. It cannot call tools" in trial["message"]

    ref = create(owner, "capture", text=SCRUBS, title="ZFS scrubs")
    settle(drain)
    assert read(owner, "refs", ref)["summary_model"] == CHAT_MODEL
    assert titles(owner, "search", q="mending corrupt storage", mode="semantic") == ["ZFS scrubs"]

    change(owner, "agents", {"id": "dross"}, provider="openai", persona="")
    turn = Chat(owner, drain).ask("How often should a scrub run? Answer in one word.")
    assert (turn["status"], turn["sources"][0]["id"]) == ("done", ref["id"])


def test_a_prompt_past_the_context_is_recognised(chat_server):
    model = StructuredModel(ModelServer(f"{chat_server}/v1", KEY), None)
    with pytest.raises(PromptTooLong):
        model.generate_json("Be brief.", "word " * 3000, {"type": "object"}, tokens=5, temperature=0)


def test_a_question_is_near_its_answer_even_past_the_context(embedding_server, configure):
    configure(embedder="openai", openai_embed_url=embedding_server, openai_embed_model=EMBED_MODEL)
    embedder = configured_embedder()
    disks, dough, long_disks, long_then_dough = np.array(
        embedder.embed_passages([DISKS, DOUGH, DISKS * 100, DISKS * 100 + DOUGH * 40])
    ) @ embedder.embed_query(QUESTION)
    assert dough > 0.3 > disks
    assert long_then_dough > long_disks + 0.05


def test_ollamas_compatible_api_chats_and_embeds(real_ollama, owner):
    ok(choose(owner, openai_url=real_ollama, openai_model=CHAT_MODEL))
    ok(choose(owner, openai_embed_url=real_ollama, openai_embed_model=EMBED_MODEL))
    chat, embeddings = (ok(ask(owner, "test", it))["items"][0] for it in ("openai", "openai_embed"))
    assert (chat["works"], embeddings["works"], "cannot call tools" in chat["message"]) == (True, True, True)


def test_llama_cpp_streams_a_call_and_accepts_every_tool_and_an_earlier_round(agent, configure, monkeypatch):
    async def converse():
        model, body = OpenAi(None), OpenAi._request_body
        assert (await model.fetch_abilities()).calls_tools
        async with mcp_tools.connect_to_mcp(agent.token) as tools:
            offered = await tools.list_tools()
        past = Round(ModelReply("", [ToolCall("void_search", {"query": "backups"})]), ["[1] Backups"])
        monkeypatch.setattr(OpenAi, "_request_body", lambda *given: body(*given) | extra)
        extra, pieces = {"max_tokens": 8}, []
        said = await model.generate_reply(
            Prompt("Hi", [("user", "Hello")], [past], offered, True), pieces.append
        )
        assert said.text.strip() == "".join(pieces).strip()

        # So small a model calls a tool only when it is made to, and shown how.
        extra = {"max_tokens": 100, "tool_choice": "required"}
        schema = {"type": "object", "properties": {"pool": {"enum": ["tank"]}}, "required": ["pool"]}
        lines = [("user", "Scrub tank")]
        shown = [Round(ModelReply("", [ToolCall("scrub", {"pool": "tank"})]), ["Again."])] * 3
        return await model.generate_reply(
            Prompt("Hi", lines, shown, [Tool("scrub", "", schema)], True), print
        )

    options = ("--ctx-size", "2048", "--temp", "0", "--jinja", "--chat-template", _WITH_TOOLS)
    with llama_cpp.serving(CHAT_MODEL, *options) as url:
        configure(url=gateway_url(), openai_url=url)
        reply = asyncio.run(converse())
    assert reply.calls[0] == ToolCall("scrub", {"pool": "tank"})
    assert reply.raw["call_ids"][0]
