from tests.support.api import items, ok
from tests.support.openai_server import OpenAiServer


def test_a_server_at_home_is_connected_chosen_and_given_the_companions(web, owner):
    with OpenAiServer("lm_studio", key="made-up-key") as server:
        assert "needs an API key" in web.send_form("/models/openai", openai_url=server.url).text
        assert ok(owner.get("/api/models"))["openai_url"] is None
        web.do("/models/openai", openai_url=server.url, openai_api_key=server.key)
        web.do("/models/openai", openai_url=server.url, openai_api_key="")
        web.do("/models/openai_embed", openai_embed_url=server.url, openai_embed_api_key=server.key)
        chosen = ok(owner.get("/api/models"))
        assert (chosen["openai_model"], chosen["summariser"]) == ("qwen", "openai")
        assert (chosen["openai_embed_model"], chosen["embedder"]) == ("arctic", "builtin")
        assert web.tree("/models/openai").xpath("//option[@selected]/text()") == ["qwen"]
        assert server.key not in web.get("/models").text

        web.do("/models/openai_embed/choose", model="arctic", use="true")
        web.do("/models/openai/choose", model="qwen")
    chosen = ok(owner.get("/api/models"))
    assert (chosen["summariser"], chosen["embedder"]) == ("ollama", "openai")
    assert "cannot be reached" in web.send_form("/models/openai_embed/choose", model="qwen", use="true").text

    web.do("/models/openai/companions")
    assert {agent["provider"] for agent in items(owner, "agents")} == {"openai"}
    web.do("/models/openai_embed/disconnect")
    assert ok(owner.get("/api/models"))["embedder"] == "builtin"


def test_the_screens_say_when_a_server_is_outside_the_network(web, owner):
    ok(owner.patch("/api/agents/lindon", json={"provider": "openai"}))
    ok(owner.patch("/api/models", json={"openai_url": "gpu.lan:8080"}))
    assert web.tree("/chat").xpath("//option[@data-away]") == []
    ok(owner.patch("/api/models", json={"openai_url": "models.invalid"}))
    assert web.tree("/chat").xpath("//option[@data-away]/text()") == ["Lindon (models.invalid)"]
    assert "Sends data to models.invalid" in web.read("/agents")
    assert "Outside your network" in web.read("/models")
