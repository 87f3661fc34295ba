from functions.web.navigation import AREAS
from tests.support.api import create


def test_every_listed_screen_opens_with_its_link_marked(web):
    for link in (link for area in AREAS for link in area.links):
        for path in (link.path, *link.tabs):
            tree = web.tree(path)
            (area,) = tree.xpath("//nav[@id='sidebar']//a[@aria-current='true']/span/text()")
            marked = tree.xpath("//nav[@class='area-links']/a[@aria-current]/text()")
            assert marked == [link.label] or path in ("/inbox", "/notifiers"), (area, path)


def test_the_list_of_pages_covers_every_space_and_filters_by_one(web, owner):
    create(owner, "spaces", slug="lab", name="Lab")
    create(owner, "pages", title="Scrubs", space="lab")
    create(owner, "pages", title="Recipes")
    assert "Recipes Inbox" in web.read("/pages") and "Scrubs Lab" in web.read("/pages")
    assert "Recipes" not in web.read("/pages?space=lab")


def test_notifiers_open_under_settings(web):
    (current,) = web.tree("/notifiers").xpath("//*[@id='sidebar']//a[@aria-current]")
    assert current.get("href") == "/settings"
