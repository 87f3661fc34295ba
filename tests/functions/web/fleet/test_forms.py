"""Each form, filled in as the page offers it."""

import pytest

from functions.monitoring.probes import KINDS
from shared.adapters.ssh import parse_host_key
from tests.support.api import create, items, ok, read

HOSTILE = """"'><script>alert(1)</script>{{7*7}}"""


def done(reply):
    assert reply.status_code == 204, reply.text


def refusal(reply):
    assert 400 <= reply.status_code < 500, reply.text
    return reply.text


@pytest.fixture
def git(owner):
    return create(owner, "resources", name="git", url="http://127.0.0.1:1/")


def test_a_resource_is_made_and_changed_with_its_attributes_pointers_and_login(web, owner, submit):
    fields = {"name": HOSTILE, "slug": "git", "attribute.port": "3000", "more_attributes": "rack = cellar"}
    done(submit("/resources/new", fields | {"pointers": "admin = env:ADMIN", "protected": "true"}))
    made = ok(owner.get("/api/resources/git"))
    assert made["attributes"] == {"port": 3000, "rack": "cellar"}
    assert (made["credentials"], made["protected"], made["ssh"]) == ({"admin": "env:ADMIN"}, True, None)
    assert HOSTILE in web.read("/resources/git") and "<script>alert" not in web.get("/resources/git").text

    edit = f"/resources/{made['id']}/edit"
    assert "line 1" in refusal(submit(edit, {"pointers": "env:ADMIN"}))
    assert "port" in refusal(submit(edit, {"attribute.port": "many"}))
    done(submit(edit, {"attribute.rack": "", "pointers": "", "protected": None, "ssh.user": "void"}))
    changed = read(owner, "resources", made)
    assert (changed["attributes"], changed["credentials"], changed["protected"]) == (
        {"port": 3000},
        {},
        False,
    )
    assert (changed["ssh"]["user"], changed["ssh"]["port"]) == ("void", 22)
    assert "attribute.vmid" in web.get("/resources/attributes?type=vm").text


def test_saving_an_untouched_form_changes_nothing(owner, submit):
    attributes = {
        "serial": "007",
        "bays": 4,
        "load": 0.5,
        "spare": False,
        "disks": ["a", "b"],
        "note": "x\ny",
    }
    made = create(
        owner, "resources", name="nas", url="http://127.0.0.1:1/", attributes=attributes, tags=["a"]
    )
    rules = [{"path": "a", "value": "1"}, {"operator": "in", "value": [1, "x"]}, {"value": 2, "length": True}]
    rules += [{"path": "error", "value": value} for value in ("", None, "x\ny")]
    params = {"json_rules": rules, "headers": {"Accept": "a: b"}, "method": "GET", "body": "x\ny"}
    params["keyword"] = "x\ny"
    create(owner, "checks", resource="nas", kind="http", params=params, interval_s=90, timeout_s=2.5)
    window = create(owner, "maintenance", cron="30 4 * * mon,sun", duration_s=5400, timezone="Asia/Tokyo")
    skill = create(owner, "skills", name="Look", description="One\nTwo", command="true", timeout_s=2.5)
    before = items(owner, "audit")

    checks = [f"/checks/{check['id']}/edit" for check in items(owner, "checks")]
    others = [f"/maintenance/{window['id']}", f"/skills/{skill['id']}/edit", "/ontology"]
    for path in (f"/resources/{made['id']}/edit", *checks, *others):
        done(submit(path))
        assert items(owner, "audit") == before, path


def test_dependencies_and_runbooks_come_and_go(web, owner, git):
    db, to = create(owner, "resources", name="db"), f"/resources/{git['id']}"
    page = create(owner, "pages", title="Mending git", body_md="Restart it.")
    assert db["id"] in (offered := web.get(f"/resources/choices?but={git['id']}").text)
    assert git["id"] not in offered
    assert "Choose" in refusal(web.send_form(f"{to}/dependencies", kind="needs"))

    web.do(f"{to}/dependencies", kind="needs", other=db["id"])
    web.do(f"{to}/runbooks", choice=f"page:{page['id']}")
    assert "Needs db" in web.read(to) and "Mending git" in web.read(to, "runbooks")
    assert (
        "git It has no runbook" not in (gaps := web.read("/resources/gaps")) and "db Nothing checks" in gaps
    )

    for address in web.tree(to).xpath("//button[starts-with(@aria-label, 'Remove')]/@hx-post"):
        web.do(address)
    assert items(owner, "dependencies") == items(owner, "resources/git/runbooks") == []
    assert "deleted dependency git needs db" in web.read(f"{to}/history")


def test_a_resource_is_pinned_merged_retired_and_trashed(web, owner, git):
    to, twin = f"/resources/{git['id']}", create(owner, "resources", name="twin", version="2")
    assert {"off", "pin", "merge", "retire"} <= set(web.tree(to).xpath("//main//@data-open"))
    web.do(f"{to}/pin", status="running", note="Known.", **{"for": "3600"})
    assert "Pinned as running" in web.read(to)
    web.do(f"{to}/pin", note="Summer.")
    assert "Off on purpose" in web.read("/resources")
    web.do(f"{to}/unpin")
    assert not ok(owner.get("/api/health/git"))["pinned"]

    assert web.do(f"/resources/{twin['id']}/merge", other=git["id"])["to"] == to
    assert "Version 2" in web.read(f"/resources/{twin['id']}")
    web.do(f"{to}/retire")
    assert "git" in web.read("/resources/retired")
    web.do(to, lifecycle="active")
    undo = web.do(f"{to}/delete")["undo"]
    assert web.get(to).status_code == 404
    web.do(undo)
    assert "git Service" in web.read("/resources")


def test_every_kind_of_check_has_a_field_for_each_parameter(web, git):
    for name, kind in KINDS.items():
        page = web.tree(f"/resources/{git['id']}/checks/new?kind={name}")
        assert page.xpath("//nav[@aria-label='Kind of check']/a[@aria-current]/text()") == [kind.label]
        assert {f"params.{it}" for it in kind.advanced_params} <= set(page.xpath("//main//details//@name"))
        fields = page.xpath("//main//@name")
        assert {it.split(".")[1] for it in fields if it.startswith("params.")} == set(
            kind.params.model_fields
        )


def test_a_check_keeps_only_what_was_typed(web, owner, git, submit):
    new = f"/resources/{git['id']}/checks/new"
    rules = {"params.json_rules.path": "ok", "params.json_rules.value": "true"}
    assert "statuses" in refusal(submit(new, {"params.statuses": "fine"}))
    done(
        submit(new, rules | {"params.statuses": "200\r\n401", "params.ignore_tls": "true", "interval_s": "5"})
    )

    check = items(owner, "checks")[-1]
    assert check["interval_s"] == 300
    assert check["params"] == {
        "statuses": ["200", "401"],
        "ignore_tls": True,
        "json_rules": [{"path": "ok", "value": True}],
    }
    web.do(f"/checks/{check['id']}", paused="true")
    assert "Paused" in web.read(f"/checks/{check['id']}")
    web.do(f"/checks/{check['id']}/delete")
    assert len(items(owner, "checks")) == 1


def test_a_push_check_shows_a_url_that_works_until_it_is_renewed(web, owner, anonymous, git, submit):
    done(submit(f"/resources/{git['id']}/checks/new?kind=push"))
    to = f"/checks/{items(owner, 'checks', kind='push')[0]['id']}"
    url = web.tree(to).xpath("//main//pre")[0].text

    assert url.startswith("http://void.test/") and anonymous.get(url).status_code == 200
    web.do(f"{to}/renew")
    assert anonymous.get(url).status_code == 404


def test_maintenance_is_planned_on_the_clocks_of_its_zone(web, owner, git, submit):
    new, zone = f"/maintenance/new?resource={git['id']}", {"timezone": "Europe/Berlin"}
    assert "when it ends" in refusal(submit(new, zone))
    assert "time zone" in refusal(submit(new, {"timezone": "Moon", "ends_at": "2099-07-01T12:00"}))
    done(submit(new, zone | {"ends_at": "2099-07-01T12:00"}))
    done(submit("/maintenance/new", zone | {"repeat": "weekly", "days": ["tue", "sat"], "time": "03:05"}))

    weekly, once = items(owner, "maintenance")
    assert (weekly["cron"], once["ends_at"][:16]) == ("5 3 * * tue,sat", "2099-07-01T10:00")
    text = web.read("/maintenance")
    assert "Every Tue, Sat at 03:05, for 1 h" in text and "12:00 (Europe/Berlin) Open now Covers git" in text
    web.do(f"/maintenance/{once['id']}/delete")
    assert len(items(owner, "maintenance")) == 1


def test_a_notifiers_url_is_never_shown_and_stays_unless_replaced(web, owner):
    web.do("/notifiers", name="Phone", url="json://127.0.0.1:1/hush", remind_s="")
    to = f"/notifiers/{items(owner, 'notifiers')[0]['id']}"
    web.do(to, name="Pager", kind="", min_severity="critical", remind_s="3600")

    assert "Pager json Critical only, with a reminder every 1 h" in web.read("/notifiers")
    assert "hush" not in web.get("/notifiers").text + web.get(to).text
    assert items(owner, "notifiers")[0]["url_revision"] == 1
    web.do(to, kind="apprise", url="json://127.0.0.1:1/other")
    assert items(owner, "notifiers")[0]["url_revision"] == 2
    web.do(f"{to}/delete")
    assert items(owner, "notifiers") == []


def test_the_ontology_is_saved_or_refused_at_the_line(web, owner):
    text = web.tree("/ontology").xpath("//textarea[@name='yaml']")[0].text.lstrip()

    def with_type(entry):
        return web.send_form(
            "/ontology", yaml=text.replace("types:\n", f"types:\n  printer:\n    {entry}\n", 1)
        )

    assert refusal(with_type("colour: red")).startswith("Line 3: types.printer.colour")
    assert refusal(with_type("parent: a: b")).startswith("Line 3:")
    assert refusal(with_type("parent: nothing")).startswith("Line 3:")
    assert "`types`" in refusal(web.send_form("/ontology", yaml="- a"))
    done(with_type("parent: device"))
    assert ok(owner.get("/api/ontology"))["types"]["printer"]["parent"] == "device"


def test_a_rebuilt_host_fails_its_test_until_it_is_pinned_again(web, owner, sshd):
    old = sshd.ssh | {"host_key": sshd.public_key}
    to = f"/hosts/{create(owner, 'resources', name='box', type='host', host=sshd.host, ssh=old)['id']}"
    fingerprint = parse_host_key(sshd.host_key).fingerprint
    assert "key" in refusal(web.send_form(f"{to}/test"))

    offered = web.send_form(f"{to}/scan").text
    assert "differs from the pinned one" in offered and fingerprint in offered
    assert "Signed in" in web.do(f"{to}/repin", fingerprint=fingerprint)["say"]
    unchanged = web.send_form(f"{to}/scan").text
    assert "already pinned" in unchanged and "pin it" not in unchanged
    web.do(f"{to}/discover")
    assert "Looking for guests" in web.read(to)


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_a_time_at_either_end_of_the_calendar_breaks_no_page(web, git, submit, zone):
    pin = {"status": "running", "for": "until", "until": "9999-12-31T23:59"}
    replies = [
        submit("/maintenance/new", {"timezone": zone, "ends_at": "9999-12-31T23:59"}),
        submit(
            "/maintenance/new",
            {"timezone": zone, "starts_at": "0001-01-01T00:00", "ends_at": "2099-01-01T00:00"},
        ),
        web.send_form(f"/resources/{git['id']}/pin", timezone=zone, **pin),
    ]
    assert max(reply.status_code for reply in replies) < 500
    assert {web.get(path).status_code for path in ("/maintenance", "/resources/git", "/audit")} == {200}
