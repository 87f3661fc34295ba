from tests.support.api import change, create, items, read


def test_a_chat_is_filed_where_it_began_and_asks_that_spaces_companion(web, owner):
    lab = create(owner, "spaces", name="Lab", default_agent="orthos")
    project = create(owner, "projects", space="lab", name="NAS")
    view = f"/pages/{create(owner, 'pages', project='nas', title='Disks')['id']}"
    assert web.tree(f"/chat/rail?view={view}&conversation=gone").xpath("//option[@selected]/text()") == [
        "Orthos"
    ]

    talk = web.do("/chat", body="Which disks? " * 20, view=view)["to"]
    (chat,) = items(owner, "conversations")
    assert (chat["space_id"], chat["project_id"], len(chat["title"]) <= 70) == (
        lab["id"],
        project["id"],
        True,
    )
    web.do(f"{talk}/messages", body="Just a note.", to="")
    assert [(it["agent_name"], it["view"]) for it in items(owner, f"{talk[1:]}/turns")] == [("Orthos", view)]
    assert "Orthos Waiting in the queue Just a note." in web.read(talk, "thread").replace("You ", "")


def test_a_chat_beside_a_resource_is_filed_with_it_when_its_address_has_a_slug(web, owner):
    lab = create(owner, "spaces", name="Lab")
    create(owner, "resources", space="lab", name="Big NAS", type="host")
    assert "Big NAS" in web.tree("/chat/rail?view=/resources/big-nas/brief").text_content()
    web.do("/chat", body="Is it well?", view="/resources/big-nas")
    assert [chat["space_id"] for chat in items(owner, "conversations")] == [lab["id"]]


def test_the_screens_say_when_a_companion_leaves_the_house(web, owner):
    web.do("/agents/lindon", provider="claude", model="", persona="Terse.")
    assert [read(owner, "agents", {"id": "lindon"})[it] for it in ("model", "persona")] == [None, "Terse."]
    assert "Sends data to Anthropic" in web.read("/agents")
    assert web.tree("/chat").xpath("//option[@data-away]/text()") == ["Lindon (Anthropic)"]
    change(owner, "agents", {"id": "lindon"}, provider=None)
    assert "Lindon" not in web.read("/chat")
