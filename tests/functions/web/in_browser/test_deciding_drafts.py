"""What the inbox shows of a draft is what approving it does."""

import pytest
from playwright.sync_api import expect

from tests.functions.web.in_browser.gestures import button

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


def test_a_draft_that_deletes_a_space_says_what_will_go(page, lab):
    for kind, count in (("pages", 4), ("tasks", 6)):
        for number in range(count):
            lab.make(kind, title=f"Item {number}")
    agent = lab.agent()
    agent.delete(f"/api/spaces/{lab.id}").raise_for_status()
    page.goto("/inbox")
    drafts = page.locator(f"#drafts-of-{agent.agent_id}")
    expect(drafts).to_contain_text("4 pages")
    expect(drafts).to_contain_text("6 tasks")
    button(drafts, "Reject").click()
    expect(drafts).to_have_count(0)


def test_a_draft_conflicts_only_where_it_overlaps_and_says_so_beforehand(page, lab):
    agent = lab.agent()
    tagged, rewritten = (lab.make("pages", title=title, body_md="Old.") for title in ("Tagged", "Rewritten"))
    for page_id, mine in ((tagged, {"tags": ["zfs"]}), (rewritten, {"body_md": "Mine."})):
        agent.patch(f"/api/pages/{page_id}", json={"body_md": "Drafted."}).raise_for_status()
        lab.void.owner.patch(f"/api/pages/{page_id}", json=mine).raise_for_status()
    page.goto("/inbox")
    drafts = page.locator(f"#drafts-of-{agent.agent_id}").get_by_role("article")
    expect(drafts.filter(has_text="Rewritten")).to_contain_text("Conflict")
    expect(button(drafts.filter(has_text="Rewritten"), "Approve")).to_have_count(0)

    button(drafts.filter(has_text="Tagged"), "Approve").click()
    expect(drafts).to_have_count(1)
    applied = lab.get(f"pages/{tagged}")
    assert (applied["body_md"], applied["tags"]) == ("Drafted.", ["zfs"])
    button(drafts, "Reject").or_(button(drafts, "Dismiss")).click()
    expect(drafts).to_have_count(0)
