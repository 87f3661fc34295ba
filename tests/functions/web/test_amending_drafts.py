"""A draft is amended with the fields of the item's own form."""

from uuid import uuid4

from tests.support import filled
from tests.support.api import change, create, items, ok, read


def open_form(web, draft_id):
    """The fields as a browser would send them."""
    (form,) = web.tree(f"/inbox/drafts/{draft_id}").xpath("//main//form")
    fields = {}
    for name, value in form.form_values():
        is_textarea = form.xpath(".//textarea[@name=$name]", name=name)
        fields.setdefault(name, []).append(value.removeprefix("\n") if is_textarea else value)
    return fields


def approve_with(web, reply, **typed):
    draft = ok(reply)["pending_change_id"]
    fields = open_form(web, draft)
    assert set(typed) <= set(fields)
    web.do(f"/inbox/drafts/{draft}/approve", **fields | typed)


def test_a_form_that_is_sent_untouched_changes_no_draft(web, owner, agent, site):
    things = filled.fill_workspace(owner, site, site.url("/down"))
    filled.fill_drafts(owner, agent, things | filled.fill_machines(owner, things["space"]), site)
    drafts = items(owner, "pending-changes", status="pending")
    said = [web.do(f"/inbox/drafts/{it['id']}", **open_form(web, it["id"]))["say"] for it in drafts]
    assert said == ["Nothing was changed."] * 7


def test_a_new_task_gets_fields_that_the_agent_left_out(web, owner, agent):
    project = create(owner, "projects", name="Rack")
    typed = {"arg.due_date": "2031-05-01", "arg.place": f"{project['space_id']}/{project['id']}"}
    approve_with(web, agent.post("/api/tasks", json={"title": "Dust"}), **typed)
    (task,) = items(owner, "tasks")
    assert (task["due_date"], task["project_id"]) == ("2031-05-01", project["id"])


def test_a_field_that_changes_while_the_form_is_open_is_not_put_back(web, owner, agent):
    task = create(owner, "tasks", title="Dust")
    draft = ok(agent.patch(f"/api/tasks/{task['id']}", json={"status": "done"}))["pending_change_id"]
    fields = open_form(web, draft)
    change(owner, "tasks", task, title="Dust the rack")
    web.do(f"/inbox/drafts/{draft}/approve", **fields | {"arg.priority": "high"})
    after = read(owner, "tasks", task)
    assert (after["title"], after["status"], after["priority"]) == ("Dust the rack", "done", "high")


def test_a_check_has_the_fields_of_its_kind(web, owner, agent):
    create(owner, "resources", slug="wiki", name="Wiki")
    check = {"resource": "wiki", "kind": "tcp", "params": {"host": "wiki.test", "port": 80}}
    typed = {"params.port": "443", "arg.interval_s": "2", "arg.interval_s_unit": "3600"}
    approve_with(web, agent.post("/api/checks", json=check), **typed)
    (made,) = items(owner, "checks")
    assert (made["params"]["port"], made["interval_s"]) == (443, 7200)


def test_a_windows_times_are_in_its_own_zone(web, owner, agent):
    window = {"name": "Move", "timezone": "Asia/Tokyo", "ends_at": "2040-01-01T00:00:00Z"}
    reply = agent.post("/api/maintenance", json=window)
    assert open_form(web, ok(reply)["pending_change_id"])["arg.ends_at"] == ["2040-01-01T09:00"]
    approve_with(web, reply, **{"arg.ends_at": "2040-01-01T10:30"})
    assert items(owner, "maintenance")[0]["ends_at"].startswith("2040-01-01T01:30")


def test_one_step_of_a_change_set_is_amended(web, owner, agent):
    steps = [{"action": "create", "title": title, "body_md": "Text."} for title in ("One", "Two")]
    approve_with(web, agent.post("/api/change-sets", json={"steps": steps}), **{"arg.steps.1.title": "Three"})
    assert sorted(page["title"] for page in items(owner, "pages")) == ["One", "Three"]


def test_an_item_that_is_named_by_its_id_is_chosen_among_its_type(web, owner, agent):
    page = create(owner, "pages", title="Plan")["id"]
    wrong, right = (create(owner, "tasks", title=title)["id"] for title in ("Dust", "Sweep"))
    reply = agent.post(
        "/api/links", json={"from_type": "page", "from_id": page, "to_type": "task", "to_id": wrong}
    )
    form = web.tree(f"/inbox/drafts/{ok(reply)['pending_change_id']}")
    assert form.xpath("//main//select/@name") == ["arg.from_id", "arg.to_id"]
    assert form.xpath("//select[@name='arg.to_id']/option/text()") == ["Dust", "Sweep"]

    approve_with(web, reply, **{"arg.to_id": right})
    assert [it["to_id"] for it in items(owner, "links", entity_id=page)] == [right]


def test_a_value_that_only_looks_like_an_id_is_typed(web, owner, agent):
    wrong, right = (str(uuid4()) for _ in range(2))
    reply = agent.post("/api/resources", json={"name": "Pool", "attributes": {"disk": wrong}})
    approve_with(web, reply, **{"arg.attributes.disk": right})
    assert items(owner, "resources")[0]["attributes"] == {"disk": right}
