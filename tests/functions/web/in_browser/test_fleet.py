import pytest
from playwright.sync_api import expect

from shared.adapters.ssh import parse_host_key
from tests.functions.web.in_browser.gestures import button
from tests.support import browser
from tests.support.api import create
from tests.support.website import Website

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


def test_a_new_check_is_tested_goes_down_live_and_is_acknowledged(page, void, new_sink):
    sink = new_sink()
    create(void.owner, "notifiers", name="Phone", url=sink.url)
    with Website() as site:
        page.goto("/resources/new")
        page.get_by_role("textbox", name="Name", exact=True).fill("Wiki")
        page.locator("select[name=type]").select_option("vm")
        page.get_by_label("Guest name").fill("wiki")
        button(page, "Add resource").click()
        page.get_by_role("link", name="Add a check").click()
        page.locator("[name='params.url']").fill(site.serve("/", "Fine"))
        page.get_by_role("spinbutton", name="Every").fill("1")
        page.get_by_label("Unit").select_option("seconds")
        page.get_by_label("Failures in a row").fill("1")
        button(page, "Test now").click()
        expect(page.locator("#trial")).to_contain_text("Test result: up")
        assert browser.violations(page) == []
        button(page, "Add check").click()
        expect(page.locator(".heading .state")).to_have_text("Running")

        page.goto("/resources")
        site.serve("/", status=503)
        expect(page.get_by_role("link", name="Wiki is down", exact=True)).to_be_visible()
        fault = page.locator(".fault", has_text="Wiki is down")
        button(fault, "Acknowledge").click()
        expect(fault).to_contain_text("Acknowledged")
        assert browser.violations(page) == []
    # Its check would otherwise run every second beside the other tests.
    void.owner.delete("/api/resources/wiki").raise_for_status()

    page.goto("/notifiers")
    button(page, "Send a test").click()
    expect(page.get_by_text("The test went out.")).to_be_visible()
    assert "A test from Void" in sink.titles


def test_a_host_is_added_step_by_step_on_a_phone(page, void, sshd):
    create(void.owner, "resources", name="Switch", type="device")
    page.set_viewport_size(browser.PHONE)
    page.expected_errors.add("status of 4")
    page.goto("/hosts/new")
    for name, value in {"host": sshd.host, "port": sshd.port, "user": sshd.user, "slug": "box"}.items():
        page.locator(f"#add-host [name={name}]").fill(str(value))
    button(page, "Fetch its fingerprint").click()
    expect(page.get_by_text(parse_host_key(sshd.host_key).fingerprint)).to_be_visible()
    button(page, "It matches: add the host").click()
    expect(page.locator("#add-host .error")).to_contain_text("key")
    assert browser.violations(page) == []

    sshd.authorize(page.locator(".copyable pre").inner_text())
    button(page, "It matches: add the host").click()
    expect(page.get_by_text("had nothing new to review")).to_be_visible()
    page.get_by_role("link", name="Go to box").click()
    button(page, "Add a dependency").click()
    page.get_by_label("Which resource").first.fill("Switch")
    page.get_by_role("radio", name="Switch").check()
    button(page, "Add").click()
    expect(page.locator(".node", has_text="Switch: Unknown")).to_be_visible()
    assert page.evaluate("main.scrollWidth <= main.clientWidth")
    assert browser.violations(page) == []

    page.get_by_label("More actions").click()
    button(page, "Re-pin the host key").click()
    expect(page.get_by_text("the one that is already pinned")).to_be_visible()
    expect(button(page, "It matches: pin it")).to_have_count(0)
