"""Snapshots before edits and commands. pct, qm and zfs are stand-ins, with the real programs' messages."""

import pytest

from tests.support.api import create, items, ok, refused
from tests.support.fake_programs import FakePrograms


@pytest.fixture
def fakes(editor, owner, sshd):
    create(owner, "resources", slug="ct", type="lxc", runs_on="pve1", attributes={"vmid": 101})
    create(owner, "resources", slug="app", type="service", runs_on="ct")
    programs = FakePrograms(sshd, "zfs")
    programs.require_sudo()
    return programs


def test_an_edit_takes_a_snapshot_offers_the_rollback_and_removes_it_later(editor, owner, conf, fakes, drain):
    fakes.reply("pct snapshot *", run=f"cp {conf} at-snapshot")
    edit = editor.ask(conf, "80", "81", target="app", snapshot=True)
    assert editor.approval(edit)["commands"][0].startswith("pct snapshot 101 void_")
    assert items(owner, "snapshots") == []
    assert editor.finish(edit)["status"] == "applied"
    assert "port = 80" in conf.with_name("at-snapshot").read_text()

    (snapshot,) = items(owner, "snapshots")
    assert (snapshot["id"], snapshot["status"]) == (edit["snapshot_id"], "taken")
    rollback = ok(owner.post(f"/api/snapshots/{snapshot['id']}/rollback"))
    assert rollback["command"] == f"sudo -n pct rollback 101 {snapshot['name']} && sudo -n pct start 101"
    assert (rollback["target"], rollback["risk"], rollback["status"]) == (
        "pve1",
        "destructive",
        "awaiting_approval",
    )

    def status_after_alarm(**options):
        drain("snapshot_removal", **options)
        return items(owner, "snapshots")[0]["status"]

    fakes.reply("pct delsnapshot *", stderr="CT is locked (backup)\n", exit_code=255)
    assert status_after_alarm() == status_after_alarm(ringing=True) == "taken"
    fakes.reply("pct delsnapshot *")
    ok(owner.patch("/api/policy", json={"paused": True}))
    assert status_after_alarm(ringing=True) == "taken"
    ok(owner.patch("/api/policy", json={"paused": False}))
    assert status_after_alarm(ringing=True) == "removed"
    assert fakes.calls()[-1] == ["pct", "delsnapshot", "101", snapshot["name"]]
    assert "does not exist" in refused(owner.post(f"/api/snapshots/{snapshot['id']}/rollback"), 409)


def test_a_snapshot_is_gone_with_its_guest_but_not_with_a_guest_that_has_moved(editor, owner, fakes, drain):
    fakes.reply("pct snapshot *")
    editor.decide(create(owner, "executions", target="ct", command="true", snapshot=True))
    drain("execute")
    not_here = "Configuration file 'nodes/pve1/lxc/101.conf' does not exist\n"
    fakes.reply("pct delsnapshot *", stderr=not_here, exit_code=255)
    fakes.reply("pvesh get /cluster/nextid --vmid 101", stderr="vmid: VM 101 already exists\n", exit_code=255)
    drain("snapshot_removal", ringing=True)
    assert items(owner, "snapshots")[0]["status"] == "taken"

    fakes.reply("pvesh get /cluster/nextid --vmid 101", "101\n")
    drain("snapshot_removal", ringing=True)
    assert items(owner, "snapshots")[0]["status"] == "removed"


def test_nothing_runs_without_its_snapshot(editor, owner, conf, fakes, drain):
    fakes.reply("pct snapshot *", stderr="snapshot feature is not available\n", exit_code=255)
    edit = editor.apply(conf, "80", "81", target="ct", snapshot=True)
    command = create(owner, "executions", target="ct", command=f"touch {conf}.ran", snapshot=True)
    editor.decide(command)
    drain("execute")
    for ended in (edit, ok(owner.get(f"/api/executions/{command['id']}"))):
        assert (ended["status"], "has a bind mount" in ended["error"]) == ("failed", True)
    assert ("port = 80" in conf.read_text(), conf.with_suffix(".conf.ran").exists()) == (True, False)


def test_a_command_takes_a_zfs_snapshot_on_the_host(editor, owner, fakes, drain):
    fakes.reply("zfs snapshot *")
    command = create(owner, "executions", target="ct", command="echo done", snapshot="tank/photos")
    assert editor.approval(command)["commands"][1:] == ["echo done"]
    editor.decide(command)
    drain("execute")
    assert ok(owner.get(f"/api/executions/{command['id']}"))["output"] == "done\n"
    name = items(owner, "snapshots")[0]["name"]
    assert fakes.calls("zfs", guest="") == [["zfs", "snapshot", f"tank/photos@{name}"]]

    fakes.reply(
        "zfs destroy *",
        stderr="could not find any snapshots to destroy; check snapshot names.\n",
        exit_code=1,
    )
    drain("snapshot_removal", ringing=True)
    assert items(owner, "snapshots")[0]["status"] == "removed"


def test_a_snapshot_passes_the_gate_and_must_be_possible(editor, owner, conf, fakes):
    assert "not in an LXC or VM" in refused(editor.post(conf, "80", "81", snapshot=True), 400)
    assert "snapshot" in refused(editor.post(conf, "80", "81", snapshot="tank; reboot"), 400)
    ok(owner.patch("/api/policy", json={"rules": [{"pattern": "pct snapshot", "verdict": "deny"}]}))
    assert editor.ask(conf, "80", "81", target="ct", snapshot=True)["status"] == "denied"
