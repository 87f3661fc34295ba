"""A draft meets what has changed since it was proposed."""

import pytest

from tests.support.api import change, create, decide, delete, items, ok, read, refused, titles

TEXT = "## Pool\n\nTwo disks.\nMirrored.\n\n## Scrubs\n\nMonthly.\nOn Sunday.\n"


@pytest.fixture
def page(owner):
    return create(owner, "pages", title="ZFS", body_md=TEXT, tags=["disks", "old"])


def draft_of(client, draft):
    return ok(client.get(f"/api/pending-changes/{draft['pending_change_id']}"))


def test_a_change_to_another_field_stays_even_if_the_agent_repeated_the_old_value(owner, agent, page):
    create(owner, "spaces", name="Lab")
    same = {"title": "ZFS", "tags": page["tags"], "space": "inbox", "base_revision": 1}
    draft = change(agent, "pages", page, body_md="Weekly.", **same)
    change(owner, "pages", page, title="OpenZFS", tags=["nas"], space="lab")
    assert draft_of(owner, draft)["conflict"] is None

    ok(decide(owner, draft))
    [now] = items(owner, "pages", space="lab")
    assert (now["title"], now["tags"], now["body_md"], now["revision"]) == ("OpenZFS", ["nas"], "Weekly.", 3)


def test_a_repeated_text_does_not_take_back_an_edit(owner, agent, page):
    draft = change(agent, "pages", page, title="Pools", body_md=TEXT)
    change(owner, "pages", page, body_md="Mine.")
    ok(decide(owner, draft))
    assert [read(owner, "pages", page)[name] for name in ("title", "body_md")] == ["Pools", "Mine."]


@pytest.mark.parametrize(
    ("kind", "field"), [("pages", "body_md"), ("tasks", "body"), ("projects", "description")]
)
def test_edits_of_different_lines_are_merged(owner, agent, kind, field):
    item = create(owner, kind, **{"name" if kind == "projects" else "title": "ZFS", field: TEXT})
    draft = change(agent, kind, item, **{field: TEXT.replace("Monthly", "Weekly")})
    change(owner, kind, item, **{field: "Read this first.\n\n" + TEXT.replace("Sunday", "Friday")})
    ok(decide(owner, draft))
    wanted = "Read this first.\n\n" + TEXT.replace("Monthly", "Weekly").replace("Sunday", "Friday")
    assert read(owner, kind, item)[field] == wanted


@pytest.mark.parametrize(
    "step",
    [
        {"action": "update", "body_md": TEXT.replace("Monthly", "Weekly"), "base_revision": 1},
        {"action": "edit_section", "heading": "Scrubs", "body_md": "Weekly.\nOn Sunday."},
    ],
)
def test_a_change_sets_steps_are_merged_too(owner, agent, page, step):
    steps = [{"action": "create", "title": "Storage"}, step | {"page": "ZFS"}]
    draft = create(
        agent, "change-sets", steps=[*steps, {"action": "move", "page": "ZFS", "parent": "Storage"}]
    )
    mine = TEXT.replace("Two", "Four").replace("Sunday", "Friday")
    change(owner, "pages", page, body_md=mine)
    ok(decide(owner, draft))
    assert read(owner, "pages", page)["body_md"] == mine.replace("Monthly", "Weekly")


def test_tags_and_attributes_are_merged_one_by_one(owner, agent):
    nas = create(owner, "resources", name="nas", tags=["a", "b"], attributes={"rack": "1", "colour": "red"})
    draft = change(agent, "resources", nas, tags=["b", "c"], attributes={"rack": "2", "colour": "red"})
    change(owner, "resources", nas, tags=["a", "d"], attributes={"colour": "blue"})
    ok(decide(owner, draft))
    now = read(owner, "resources", nas)
    assert (now["tags"], now["attributes"]) == (["c", "d"], {"rack": "2", "colour": "blue"})


def test_a_checks_parameters_are_never_mixed(owner, agent):
    create(owner, "resources", name="web")
    params = {"url": "http://one.example/"}
    check = create(owner, "checks", resource="web", kind="http", params=params, paused=True)
    draft = change(agent, "checks", check, params={"url": "http://two.example/"})
    change(owner, "checks", check, params=params | {"keyword": "Welcome"})
    assert "(params)" in refused(decide(owner, draft), 409)


def test_an_overlap_shows_beforehand_and_goes_with_its_cause(owner, agent, page):
    draft = change(agent, "pages", page, body_md=TEXT.replace("Monthly", "Weekly"))
    change(owner, "pages", page, body_md=TEXT.replace("Monthly", "Daily"))
    [listed] = items(agent, "pending-changes", check=True)
    assert (listed["status"], listed["conflict"]) == (
        "pending",
        "“ZFS” has changed since this was proposed (text).",
    )
    assert len(items(owner, f"pages/{page['id']}/revisions")) == 2

    change(owner, "pages", page, body_md=TEXT)
    assert draft_of(owner, draft)["conflict"] is None
    ok(decide(owner, draft))


def test_nothing_is_applied_that_the_diff_does_not_show(owner, agent, page):
    project = create(owner, "projects", name="NAS")
    deletion, rename = delete(agent, "projects", project), change(agent, "pages", page, title="Pools")
    create(owner, "tasks", title="Buy disks", project="nas")
    create(owner, "pages", title="Start", body_md="[[ZFS]]")
    assert "also change “Buy disks”" in refused(decide(owner, deletion), 409)
    assert "also change “Start”" in refused(decide(owner, rename), 409)


def test_a_name_that_now_means_something_else_is_a_conflict(owner, agent, page):
    lab = create(owner, "spaces", name="Lab")
    creation = create(agent, "tasks", title="Fans", space="lab")
    edit = create(agent, "change-sets", steps=[{"action": "update", "page": "ZFS", "body_md": "New."}])
    change(owner, "spaces", lab, slug="old-lab")
    create(owner, "spaces", name="Other", slug="lab")
    change(owner, "pages", page, title="Old")
    create(owner, "pages", title="ZFS", body_md=TEXT)
    assert [decide(owner, draft).status_code for draft in (creation, edit)] == [409, 409]


def test_a_deletion_overlaps_with_any_change_but_reordering(owner, agent):
    tasks = [create(owner, "tasks", title=title) for title in ("Moved", "Edited")]
    drafts = [delete(agent, "tasks", task) for task in tasks]
    change(owner, "tasks", tasks[0], position=9)
    change(owner, "tasks", tasks[1], priority="high")
    assert [decide(owner, draft).status_code for draft in drafts] == [200, 409]
    assert titles(owner, "tasks") == ["Edited"]


def test_the_owners_edit_of_a_draft_keeps_later_changes(owner, agent, page):
    draft = change(agent, "pages", page, body_md=TEXT.replace("Monthly", "Weekly"))
    change(owner, "pages", page, body_md=TEXT.replace("Two", "Four"))
    assert "overlaps" in refused(decide(owner, draft, args={"body_md": TEXT.replace("Two", "Six")}), 409)
    ok(decide(owner, draft, args={"body_md": TEXT.replace("Monthly", "Daily")}))
    assert read(owner, "pages", page)["body_md"] == TEXT.replace("Two", "Four").replace("Monthly", "Daily")


def test_an_undone_draft_reads_as_undone_and_the_log_says_so(owner, agent, page):
    draft = change(agent, "pages", page, body_md="Weekly.")
    assert "nothing that can be undone" in refused(decide(owner, draft, "undo"), 409)
    ok(decide(owner, draft))
    assert ok(decide(owner, draft, "undo"))["status"] == draft_of(agent, draft)["status"] == "undone"
    assert read(owner, "pages", page)["body_md"] == TEXT
    assert [it["action"] for it in items(owner, "audit", entity_id=page["id"])] == [
        "undo",
        "update",
        "create",
    ]
    assert "already undone" in refused(decide(owner, draft, "undo"), 409)


def test_a_draft_applies_even_if_its_stored_patch_lines_the_text_up_another_way(
    owner, agent, page, monkeypatch
):
    def replace_every_line(before, after):
        old, new = before.splitlines(), after.splitlines()
        return "\n".join(
            [f"@@ -1,{len(old)} +1,{len(new)} @@", *map("-".__add__, old), *map("+".__add__, new)]
        )

    with monkeypatch.context() as earlier:
        earlier.setattr("shared.drafts.unified_diff", replace_every_line)
        draft = change(agent, "pages", page, body_md=TEXT.replace("Monthly", "Weekly"))
    assert "-## Pool" in str(draft_of(owner, draft)["diff"])
    ok(decide(owner, draft))
    assert read(owner, "pages", page)["body_md"] == TEXT.replace("Monthly", "Weekly")
