"""A page's files belong to it, and are not loose references."""

import pytest

from functions.capture import shown_pictures
from tests.support import samples
from tests.support.api import create, items, ok, titles


def paste(web, name, content, **fields):
    reply = web.send_form("/pages/files", {"file": (name, content)}, **fields)
    assert reply.status_code == 200, reply.text
    return reply.text


@pytest.fixture
def rack(web, owner):
    create(owner, "capture", text="A loose note.")
    return create(owner, "pages", title="Rack", body_md=paste(web, "image.png", samples.png("Patch panel")))


def test_a_pasted_picture_is_listed_only_under_attachments(web, owner, rack):
    for path in ("/spaces/inbox", "/spaces/inbox/refs", "/refs?show=all", "/activity"):
        assert "A loose note" in web.read(path) and "image" not in web.read(path), path
    attachments = web.read("/spaces/inbox/refs?reading_list=false")
    assert "image" in attachments and "A loose note" not in attachments
    assert len(items(owner, "refs")) == 2


def test_selecting_all_references_leaves_out_a_pages_files(web, owner, rack):
    (to,) = web.tree("/spaces/inbox/refs").xpath("//button[contains(@hx-vals, 'trash')]/@hx-post")
    assert web.do(to, all_matching="1", trash="true")["say"] == "Moved 1 reference to the trash."
    assert [it["kind"] for it in items(owner, "refs")] == ["image"]


def test_the_text_in_a_pages_files_leads_to_the_page(web, owner, rack, drain):
    paste(web, "ports.txt", b"The uplink is on port nine.", entity_type="page", entity_id=rack["id"])
    drain("image", "file")
    for words in ("patch+panel", "uplink"):
        found = web.tree(f"/search?q={words}&mode=text")
        assert found.xpath("//a[@class='card-title']/@href") == [f"/pages/{rack['id']}"]
        (file,) = found.xpath("//li[@class='hit']//a[starts-with(@href, '/refs/')]/@href")
        assert "Belongs to Rack" in web.read(file)
        assert f"/pages/{rack['id']}" in web.get(f"/search/quick?q={words}").text


def test_trashing_many_pictures_does_not_read_the_pages_for_each(web, owner, rack, monkeypatch):
    for word in ("One", "Two"):
        paste(web, f"{word}.png", samples.png(word))
    monkeypatch.delattr(shown_pictures, "find_page_showing")
    result = ok(owner.post("/api/refs/bulk", json={"matching": {"kind": "image"}, "trash": True}))
    assert (result["done"], [it["code"] for it in result["skipped"]]) == (2, ["shown_in_page"])
    assert len(titles(owner, "refs", kind="image")) == 1
