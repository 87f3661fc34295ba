"""From a signal to its alert and its brief. The machine's SSH port is closed, so its silence is the cause."""

from datetime import UTC, datetime, timedelta

import pytest

from functions.monitoring.operations import signals
from shared.adapters.ssh import generate_key_pair
from tests.support.api import change, create, delete, items, link, ok

CAUSE = "Likely cause: nas does not answer over SSH either"


@pytest.fixture
def wiki(lab, owner, tmp_path):
    """A service that is up, on a machine that has a login and no checks."""
    private, public = generate_key_pair()
    (key := tmp_path / "key").write_text(private)
    (closed := lab.new_port()).close()
    create(owner, "spaces", slug="rack", name="Rack")
    ssh = {"port": closed.number, "key": f"file:{key}", "host_key": public}
    lab.nas = lab.resource("nas", "host", host="127.0.0.1", ssh=ssh, space="rack")
    delete_checks(owner, "nas")
    port = lab.service("wiki")
    lab.depend("wiki", lab.nas, "runs_on")
    lab.now = datetime.now(UTC) - timedelta(seconds=61)
    probe_after(lab, 0)
    return port


def delete_checks(owner, slug):
    """Delete the checks that Void gives a machine by default."""
    for check in items(owner, "checks", resource=slug):
        delete(owner, "checks", check)


def probe_after(lab, seconds):
    """Run the checks after this long, wherever in the minute their slots lie."""
    lab.db.execute("UPDATE check_states SET due_at = %(at)s", at=lab.now + timedelta(seconds=seconds))
    lab.tick(seconds)


def break_service(lab, port):
    port.close()
    probe_after(lab, 61)
    return lab.signals()[0]


def brief(client):
    return ok(client.get("/api/resources/wiki/brief"))


def messages(lab):
    return [(it["title"], it["message"].partition(",")[0]) for it in lab.sink.messages]


def test_the_alert_waits_for_the_cause_and_then_carries_it(lab, wiki, owner, drain):
    break_service(lab, wiki)
    lab.tick(8)
    assert brief(owner)["investigating"] and lab.sink.messages == []

    drain("diagnose")
    lab.tick()
    lab.tick(60)

    assert messages(lab) == [("wiki is down", CAUSE)]
    told = brief(owner)
    assert not told["investigating"] and told["headline"].startswith(f"wiki is down. {CAUSE}")
    assert (told["causes"][0]["resource_id"], told["causes"][0]["fix"]) == (lab.nas, None)
    assert "connection refused" in told["causes"][0]["evidence"][0]["text"]
    assert told["blind_spots"][0]["text"].startswith("Void could not look at nas")


def test_a_late_cause_gets_one_follow_up_and_is_in_the_reminders(lab, wiki, drain):
    reminded = lab.notifier(remind_s=600)
    break_service(lab, wiki)
    lab.tick(9)
    assert lab.sink.titles == ["wiki is down"] and "cause" not in lab.sink.messages[0]["message"]

    drain("diagnose")
    lab.tick()
    lab.tick(600)

    assert messages(lab)[1:] == [("Cause found: wiki is down", CAUSE)]
    assert reminded.titles[2] == "Reminder: wiki is down" and reminded.messages[2]["message"].startswith(
        CAUSE
    )
    assert lab.signals()[0].delivery == "delivered"


@pytest.mark.parametrize("silence", ["acknowledge", "mute", "maintenance", "recovery"])
def test_no_follow_up_once_the_owner_needs_none(lab, wiki, owner, drain, silence):
    signal = break_service(lab, wiki)
    lab.tick(9)
    if silence == "recovery":
        wiki.open()
    elif silence == "maintenance":
        create(owner, "maintenance", resource="wiki", ends_at=(lab.now + timedelta(hours=1)).isoformat())
    else:
        lab.do(getattr(signals, f"{silence}_signal"), id=signal.id)
    probe_after(lab, 60)

    drain("diagnose")
    lab.tick()

    assert not [title for title in lab.sink.titles if "Cause" in title]
    assert ok(owner.get(f"/api/signals/{signal.id}/brief"))["causes"]


def test_a_held_alert_holds_up_no_other_message_and_comes_before_its_own_recovery(lab, wiki):
    printer = lab.service("printer")
    printer.close()
    break_service(lab, wiki)
    assert lab.sink.titles == ["printer is down"]

    wiki.open()
    probe_after(lab, 1)

    assert lab.sink.titles[1:] == ["wiki is down", "wiki has recovered"]


@pytest.mark.parametrize(
    ("path", "edit", "blind_spot"),
    [
        ("/recording", {"enabled": False}, "The recorder is off for nas, so Void did not look at it."),
        ("", {"ssh": None}, "No SSH login reaches nas, so Void could not look at it."),
    ],
)
def test_the_alert_does_not_wait_where_nothing_can_be_looked_at(
    lab, wiki, owner, drain, path, edit, blind_spot
):
    ok(owner.patch(f"/api/resources/{lab.nas}{path}", json=edit))
    delete_checks(owner, "nas")
    break_service(lab, wiki)
    assert lab.sink.titles == ["wiki is down"]

    drain("diagnose")
    lab.tick(60)

    told = brief(owner)
    assert (told["investigating"], told["causes"], lab.sink.titles) == (False, [], ["wiki is down"])
    assert blind_spot in [it["text"] for it in told["blind_spots"]]


def test_a_ranking_that_breaks_ends_the_investigation_and_lets_the_alert_go(
    lab, wiki, owner, drain, monkeypatch
):
    monkeypatch.setattr("functions.diagnosis.ranking.order.FINDERS", [lambda outage: 1 / 0])
    break_service(lab, wiki)

    drain("diagnose")
    lab.tick()

    told = brief(owner)
    assert lab.sink.titles == ["wiki is down"] and not told["investigating"]
    assert "did not finish" in told["blind_spots"][0]["text"]


def test_an_investigation_whose_job_never_runs_still_ends(lab, wiki, owner, db):
    break_service(lab, wiki)
    db.execute("UPDATE investigations SET started_at = now() - interval '2 minutes'")

    told = brief(owner)
    assert not told["investigating"] and "did not finish" in told["blind_spots"][0]["text"]


def test_a_signal_that_outlasts_its_dependencys_outage_is_investigated_again(lab, wiki, owner, drain):
    store = lab.service("store")
    lab.depend("wiki", "store")
    lab.tick()
    store.close()
    break_service(lab, wiki)
    lab.run(30)
    drain("diagnose")
    assert lab.sink.titles == ["store is down, affecting 1 dependent"]
    first = ok(owner.get(f"/api/signals/{lab.signals(resource='wiki')[0].id}/diagnosis"))
    assert "store is down, and wiki depends on it" in [cause["summary"] for cause in first["causes"]]

    store.open()
    while lab.signals(resource="wiki")[0].quiet:
        lab.tick(5)
    drain("diagnose")
    lab.tick()

    assert messages(lab)[-1] == ("wiki is down", CAUSE)
    assert [cause["kind"] for cause in brief(owner)["causes"]] == ["unreachable"]


def test_of_several_failing_dependencies_the_cause_is_the_one_beneath_the_others(lab, wiki, owner, drain):
    ports = [lab.service(name) for name in ("cache", "queue", "store")]
    for dependent, dependency in ("wiki", "cache"), ("cache", "queue"), ("queue", "store"), ("wiki", "store"):
        lab.depend(dependent, dependency)
    lab.tick()
    for port in ports:
        port.close()
    break_service(lab, wiki)
    lab.run(30)
    drain("diagnose")
    causes = ok(owner.get(f"/api/signals/{lab.signals(resource='wiki')[0].id}/diagnosis"))["causes"]
    assert [it["subject"] for it in causes if it["kind"] == "dependency_down"] == ["store"]


def test_an_edit_of_the_check_is_a_cause(lab, wiki, owner, drain):
    (other := lab.new_port()).close()
    change(owner, "checks", {"id": wiki.check.id}, params={"host": "127.0.0.1", "port": other.number})
    probe_after(lab, 62)
    drain("diagnose")

    first = brief(owner)["causes"][0]
    assert first["kind"] == "edited_in_void" and str(other.number) in first["evidence"][0]["text"]


def test_a_cause_outside_an_agents_scopes_is_hidden(lab, wiki, agent, make_agent, drain):
    signal = break_service(lab, wiki)
    drain("diagnose")
    scoped = make_agent("scoped", scopes={"spaces": ["inbox"]})

    assert brief(agent)["causes"]
    assert (brief(scoped)["causes"], brief(scoped)["cause_hidden"]) == ([], True)
    for path in ("/api/resources/wiki/brief", f"/api/signals/{signal.id}", "/api/audit"):
        assert "SSH" not in scoped.get(path).text


def test_a_runbook_is_matched_on_the_cause_and_the_incident_note_records_it(lab, wiki, owner, drain, db):
    body = "## Down\n\nIf it is down, restart it.\n\n## Cut off\n\nWhen SSH gets no answer, check the network cable."
    link(
        owner,
        ("page", create(owner, "pages", title="Wiki", body_md=body)),
        ("resource", {"id": wiki.resource_id}),
        "runbook",
    )
    break_service(lab, wiki)
    assert brief(owner)["passages"][0]["locator"]["heading"].endswith("Down")

    drain("diagnose")
    assert brief(owner)["passages"][0]["locator"]["heading"].endswith("Cut off")

    wiki.open()
    lab.tick(3_600)
    drain("learn")
    [draft] = items(owner, "pending-changes")
    ok(owner.post(f"/api/pending-changes/{draft['id']}/approve"))
    note = db.value("SELECT body_md FROM pages WHERE title = 'wiki: incident notes'")
    assert "The likely cause:\n\n```text\nnas does not answer over SSH" in note


def test_deleting_a_resource_for_good_erases_the_causes_that_tell_of_it(lab, wiki, owner, drain, db):
    break_service(lab, wiki)
    drain("diagnose")
    lab.tick()

    ok(owner.delete(f"/api/resources/{lab.nas}"))
    ok(owner.delete(f"/api/trash/{lab.nas}"))

    assert brief(owner)["signal"] and brief(owner)["causes"] == []
    for table in ("causes", "blind_spots", "ranking_inputs", "investigations", "notifications"):
        assert db.value(f"SELECT count(*) FROM {table} t WHERE t::text ~ '\\mnas\\M'") == 0, table
