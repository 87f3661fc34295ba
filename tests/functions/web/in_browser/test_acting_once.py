import pytest
from playwright.sync_api import expect

from tests.functions.web.in_browser.gestures import button
from tests.support.api import create, delete
from tests.support.recorded import LOGIN
from tests.support.runtime import eventually

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


def test_no_target_is_preselected_and_a_double_click_runs_a_command_once(page, lab, sshd):
    host = lab.make("resources", slug="pve1", type="host", host=sshd.host, ssh=sshd.ssh)
    page.goto("/executions/new")
    expect(page.get_by_label("Target")).to_have_value("")
    page.get_by_label("Target").select_option(host)
    page.get_by_label("Command", exact=True).fill("echo once")
    expect(page.locator("#preflight")).to_contain_text("Read only")
    button(page, "Run").dblclick()
    page.wait_for_url("**/executions/*-*")
    assert lab.get("executions", target=host)["total"] == 1


def test_a_form_whose_reply_was_lost_can_be_sent_again(page, lab):
    page.expected_errors |= {"ERR_FAILED", "htmx:"}
    page.goto(f"/spaces/{lab.id}/journal")
    page.route("**/journal", lambda route: (route.fetch(), route.abort()), times=1)
    text = page.locator("main textarea")
    text.fill("Swapped the fan.")
    button(page, "Add to today").click()
    expect(page.get_by_text("Void cannot be reached")).to_be_visible()
    button(page, "Add to today").click()
    expect(text).to_have_value("")
    (today,) = lab.get("pages", space=lab.slug)["items"]
    assert lab.get(f"pages/{today['id']}")["body_md"].count("Swapped the fan.") == 1


def test_a_second_click_or_key_does_not_approve_the_draft_that_moved_up(page, lab):
    agent = lab.agent()
    for title in ("Read", "Unread", "Last"):
        agent.post("/api/pages", json={"space": lab.slug, "title": title, "body_md": "Text."})
    # The holds last until the test ends them, however slow the machine is.
    page.add_init_script("performance.now = () => 0")
    page.goto("/inbox")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    drafts = page.locator(f"#drafts-of-{agent.agent_id}")
    button(drafts, "Approve").first.click()
    expect(drafts.get_by_role("article")).to_have_count(2)
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    button(drafts, "Approve").first.click(force=True)
    page.keyboard.press("a")

    devtools.send("Animation.setPlaybackRate", {"playbackRate": 100})
    button(drafts, "Reject").first.click()
    button(drafts.get_by_role("article").filter(has_text="Last"), "Reject").click()
    expect(drafts).to_have_count(0)
    assert [url.rpartition("/")[2] for url in sent] == ["reject", "reject"]
    assert lab.titles("pages") == ["Read"]


def test_enter_in_an_approvals_note_decides_nothing(page, lab, sshd):
    host = lab.make("resources", slug="pve1", type="host", host=sshd.host, ssh=sshd.ssh)
    asked = lab.agent().post("/api/executions", json={"target": host, "command": "touch it"}).json()
    page.goto(f"/executions/{asked['id']}")
    note = page.get_by_label("A note for Scout")
    note.fill("Yes, go ahead")
    note.press("Enter")
    note.press("Control+Enter")
    note.fill("No, wait")
    with page.expect_response("**/reject"):
        button(page, "Reject").click()
    approval = lab.get(f"approvals/{asked['approval_id']}")
    assert (approval["status"], approval["note"]) == ("rejected", "No, wait")


def test_a_double_click_makes_one_project_one_check_and_one_window(page, lab):
    page.goto(f"/spaces/{lab.id}")
    page.locator("main [data-open=new-project]").first.click()
    page.locator("#new-project").get_by_label("Name").fill("Shed")
    button(page, "Create project").dblclick()
    page.wait_for_url("**/projects/*")

    nas = lab.make("resources", name="NAS")
    page.goto(f"/resources/{nas}/checks/new?kind=push")
    button(page, "Add check").dblclick()
    page.wait_for_url("**/checks/*-*")

    page.goto(f"/maintenance/new?resource={nas}")
    page.get_by_label("Until").fill("2099-01-01T10:00")
    button(page, "Plan it").dblclick()
    page.wait_for_url("**/maintenance")

    totals = [lab.get(kind, resource=nas)["total"] for kind in ("checks", "maintenance")]
    assert [lab.get("projects", space=lab.slug)["total"], *totals] == [1, 1, 1]


def test_a_brief_keeps_an_unrelated_request_apart_from_the_fix(page, lab):
    host = lab.make("resources", name="Node", type="host", **LOGIN)
    for check in lab.get("checks", resource=host)["items"]:
        delete(lab.void.owner, "checks", check)
    wiki = lab.make("resources", name="Wiki", runs_on=host)
    asked = create(lab.agent(), "executions", target=host, command="touch unrelated")
    push_url = lab.post("checks", resource=wiki, kind="push", failures=1)["push_url"]
    lab.void.owner.get(push_url, params={"status": "down"}).raise_for_status()
    (signal,) = eventually(lambda: lab.get("signals", resource=wiki)["items"])

    page.goto(f"/signals/{signal['id']}/brief")
    expect(page.locator("#unrelated")).to_contain_text("touch unrelated")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    lab.post(f"approvals/{asked['approval_id']}/reject")
    lab.void.owner.delete(f"/api/resources/{wiki}").raise_for_status()
