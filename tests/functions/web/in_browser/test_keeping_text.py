import pytest
from playwright.sync_api import expect

from tests.functions.web.in_browser.gestures import button, heading
from tests.support.runtime import eventually

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


def test_each_tab_keeps_its_own_unsaved_text(page, lab):
    plan = lab.make("pages", title="Plan", body_md="First.")
    other = page.context.new_page()
    for tab, text in ((page, "From A."), (other, "From B.")):
        tab.goto(f"/pages/{plan}/edit")
        expect(tab.get_by_label("Text", exact=True)).to_have_value("First.")
        tab.get_by_label("Text", exact=True).fill(text)
    expect(button(other, "Show it here")).to_be_visible()
    button(page, "Save").click()
    expect(page.locator("article .prose")).to_have_text("From A.")

    other.reload()
    expect(other.get_by_label("Text", exact=True)).to_have_value("From B.")
    other.goto("about:blank")
    other.close()
    page.goto(f"/pages/{plan}")
    page.get_by_role("link", name="Continue editing").click()
    expect(page.get_by_label("Text", exact=True)).to_have_value("From B.")


def test_a_form_saves_only_the_fields_that_were_changed(page, lab):
    task = lab.make("tasks", title="Paint", body="Old.")
    page.goto(f"/tasks/{task}")
    button(page, "Edit").click()
    lab.void.owner.patch(f"/api/tasks/{task}", json={"body": "From another tab."})
    page.locator("#edit-task").get_by_label("Title").fill("Paint the shed")
    button(page, "Save").click()
    expect(heading(page, "Paint the shed")).to_be_visible()
    assert lab.get(f"tasks/{task}")["body"] == "From another tab."

    nas = lab.make("resources", slug="nas", type="service", attributes={"rack": "attic"})
    page.goto(f"/resources/{nas}/edit")
    page.get_by_role("textbox", name="Name", exact=True).fill("Storage")
    theirs = {
        "protected": True,
        "tags": ["zfs"],
        "attributes": {"rack": "cellar"},
        "credentials": {"api": "env:A"},
    }
    lab.void.owner.patch(f"/api/resources/{nas}", json=theirs).raise_for_status()
    with page.expect_response("**/edit"):
        button(page, "Save").click()
    saved = lab.get(f"resources/{nas}")
    assert {name: saved[name] for name in ("name", *theirs)} == {"name": "Storage"} | theirs


def test_a_date_and_a_tag_are_saved_when_the_page_is_left_at_once(page, lab):
    task = lab.make("tasks", title="Paint")
    page.goto(f"/spaces/{lab.id}/tasks")
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    page.get_by_role("link", name="Paint").click()
    page.wait_for_url(f"**/tasks/{task}")
    page.get_by_label("Due").fill("2099-03-04")
    page.get_by_role("textbox", name="Tags").fill("shed")
    page.go_back()
    eventually(
        lambda: (it := lab.get(f"tasks/{task}"))["due_date"] == "2099-03-04" and it["tags"] == ["shed"]
    )


def test_titles_that_are_typed_while_a_task_is_being_added_stay_whole(page, lab):
    page.goto(f"/spaces/{lab.id}/tasks")
    held = []
    page.route(
        "**/tasks", lambda route: held.append(route) if route.request.method == "POST" else route.continue_()
    )
    field = page.get_by_label("Add a task", exact=True)
    field.press_sequentially("alpha one\nbravo two\nchar")
    while len(held) < 2:
        page.wait_for_timeout(10)
    for route in held:
        route.continue_()
    expect(page.locator("li.task")).to_have_count(2)
    page.unroute("**/tasks")
    page.keyboard.type("lie three\n")
    expect(page.locator("li.task")).to_have_count(3)
    assert sorted(lab.titles("tasks")) == ["alpha one", "bravo two", "charlie three"]


def save(page, label="Save"):
    with page.expect_response(lambda reply: reply.request.method == "POST") as saved:
        button(page, label).click()
    assert saved.value.status == 204, saved.value.text()


def change(lab, path, **fields):
    lab.void.owner.patch(f"/api/{path}", json=fields).raise_for_status()


def test_the_rights_form_does_not_give_back_what_was_taken_away_meanwhile(page, lab):
    path = f"agents/{lab.agent(capabilities=['read', 'execute']).agent_id}"
    page.goto(f"/{path}")
    page.get_by_label("It sees only some kinds of thing").check()
    page.get_by_role("checkbox", name="Pages", exact=True).check()
    change(lab, path, capabilities=["read"], scopes={"spaces": [lab.id]})
    save(page, "Save rights")
    agent = lab.get(path)
    assert (agent["capabilities"], agent["scopes"]["spaces"], agent["scopes"]["types"]) == (
        ["read"],
        [lab.id],
        ["page"],
    )


def test_a_status_page_that_was_withdrawn_meanwhile_stays_withdrawn(page, lab):
    services = [lab.make("resources", name=name, type="service") for name in ("Films", "Photos", "Music")]
    path = f"status-pages/{lab.post('status-pages', slug=lab.slug, title='Home', resources=services)['id']}"
    page.goto(f"/{path}/edit")
    page.get_by_label("Move this service up").last.click()
    page.get_by_label("Remove this service").first.click()
    change(lab, path, published=False, title="House")
    save(page)
    saved = lab.get(path)
    assert (saved["published"], saved["title"]) == (False, "House")
    assert [it["name"] for it in saved["resources"]] == ["Music", "Photos"]


def test_a_check_keeps_the_parameters_that_were_changed_elsewhere(page, lab, site):
    nas = lab.make("resources", slug="nas", type="service")
    params = {"url": site.serve("/", b"old and new"), "keyword": "old"}
    path = f"checks/{lab.post('checks', resource=nas, kind='http', params=params, interval_s=86400)['id']}"
    page.goto(f"/{path}/edit")
    page.locator("[name='params.url']").fill(site.url("/?health"))
    change(lab, path, params=params | {"keyword": "new"})
    save(page)
    assert lab.get(path)["params"] == {"url": site.url("/?health"), "keyword": "new"}


def test_renaming_a_window_keeps_the_times_that_were_changed_elsewhere(page, lab):
    path = f"maintenance/{lab.make('maintenance', cron='0 4 * * sun', duration_s=60)}"
    page.goto(f"/{path}")
    page.get_by_role("textbox", name="Name", exact=True).fill("Updates")
    change(lab, path, cron="0 5 * * sat")
    save(page)
    assert (lab.get(path)["name"], lab.get(path)["cron"]) == ("Updates", "0 5 * * sat")


def test_two_new_pages_keep_their_own_text(page, lab):
    tabs = {"From A.": page, "From B.": page.context.new_page()}
    for text, tab in tabs.items():
        tab.goto(f"/pages/new?place={lab.id}")
        tab.get_by_label("Text", exact=True).fill(text)
    for text, tab in tabs.items():
        tab.reload()
        expect(tab.get_by_label("Text", exact=True)).to_have_value(text)


def test_edits_at_opposite_ends_of_a_page_are_merged(page, lab):
    plan = lab.make("pages", title="Plan", body_md="Top.\n\nMiddle.\n\nEnd.")
    other = page.context.new_page()
    for tab, text in ((page, "New top.\n\nMiddle.\n\nEnd."), (other, "Top.\n\nMiddle.\n\nNew end.")):
        tab.goto(f"/pages/{plan}/edit")
        tab.get_by_label("Text", exact=True).fill(text)
    for tab in (page, other):
        button(tab, "Save").click()
        tab.wait_for_url(f"**/pages/{plan}")
    expect(other.locator("article .prose p")).to_have_text(["New top.", "Middle.", "New end."])
