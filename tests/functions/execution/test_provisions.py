"""Over real OpenSSH, with stand-ins for pct, qm and pvesh."""

import pytest

from functions.execution.plans import rules
from shared.adapters.ssh import generate_key_pair
from tests.support.api import create, items, ok, refused
from tests.support.runtime import eventually

TEMPLATE = "local:vztmpl/debian-13-standard_13.1-2_amd64.tar.zst"
LXC = {"target": "pve1", "kind": "lxc", "name": "wiki", "template": TEMPLATE}
NO_CONFIG = {"stderr": "Configuration file 'nodes/pve1/lxc/105.conf' does not exist\n", "exit_code": 2}


@pytest.fixture
def fakes(lab):
    lab.fakes.require_sudo()
    lab.fakes.reply("pvesh get /cluster/nextid*", '"105"\n')
    for verb in ("pct create", "pct start", "pct migrate", "qm clone", "qm set", "qm start"):
        lab.fakes.reply(f"{verb} *")
    lab.fakes.reply("qm migrate *")
    return lab.fakes


@pytest.fixture
def go(lab, drain):
    """Work until the provision has ended, without the pauses between its checks."""

    def until_finished(plan):
        def finished():
            drain("execute", "execution_followup", waiting=True)
            return (now := read(lab, plan))["status"] != "running" and now

        return eventually(finished)

    return until_finished


def read(lab, plan):
    return ok(lab.owner.get(f"/api/provisions/{plan['id']}"))


def approved(lab, path="provisions", **body):
    plan = create(lab.owner, path, **body)
    ok(lab.decide(plan))
    return plan


def act(lab, plan, verb):
    return lab.owner.post(f"/api/provisions/{plan['id']}/{verb}")


def crash(lab, plan, step):
    lab.crash_during(read(lab, plan)["steps"][step]["execution_id"])


def deeds(fakes):
    return [" ".join(words[:3]) for words in fakes.calls() if words[0] != "pvesh"]


def options(words):
    return {name: words[n + 1] for n, name in enumerate(words[:-1]) if name.startswith("--")}


def host_of(lab, slug):
    return [
        edge["depends_on_name"] for edge in items(lab.owner, "dependencies", resource=slug, kind="runs_on")
    ]


def test_an_lxc_is_made_under_one_approval_and_ends_in_the_inventory(lab, fakes, go, agent):
    key = f"{' '.join(generate_key_pair()[1].split()[:2])} it's $(touch owned)"
    fakes.reply("pct create *", run='for last; do :; done; cat "$last" > keys')
    plan = create(agent, "provisions", **LXC, ip="127.0.0.1/8", vlan=20, nesting=True, ssh_keys=[key])
    [approval] = items(lab.owner, "approvals")
    assert fakes.calls() == []

    ok(lab.decide(plan))
    done = go(plan)

    assert (done["status"], done["vmid"], deeds(fakes)) == (
        "succeeded",
        105,
        ["pct create 105", "pct start 105"],
    )
    given = options(fakes.calls("pct")[0])
    assert (given["--unprivileged"], given["--net0"]) == ("1", "name=eth0,bridge=vmbr0,tag=20,ip=127.0.0.1/8")
    assert given["--features"] == "nesting=1,keyctl=1"
    assert (lab.file("keys"), lab.file("owned")) == (f"{key}\n", None)
    ran = {each["command"].removeprefix("VMID=105; ") for each in items(agent, "executions")}
    assert len(ran) == 3 and ran <= set(approval["commands"])
    wiki = ok(lab.owner.get(f"/api/resources/{done['created_id']}"))
    assert (wiki["slug"], wiki["host"], wiki["attributes"]["vmid"]) == ("wiki", "127.0.0.1", 105)
    assert host_of(lab, "wiki") == ["pve1"]
    assert items(lab.owner, "checks", resource="wiki")


@pytest.mark.parametrize("size", [20, 2048])
def test_a_vm_is_cloned_from_a_template(lab, fakes, go, size):
    vm = LXC | {
        "kind": "vm",
        "template": 9000,
        "vmid": 300,
        "disk_gb": size,
        "user": "ada",
        "storage": "tank",
    }
    assert go(approved(lab, **vm))["status"] == "succeeded"
    assert deeds(fakes) == ["qm clone 9000", "qm set 300", "qm resize 300", "qm config 300", "qm start 300"]
    assert options(fakes.calls("qm")[1]).items() >= {"--ipconfig0": "ip=dhcp", "--ciuser": "ada"}.items()


def test_a_disk_that_proxmox_did_not_resize_stops_the_provision(lab, fakes, go):
    failed = go(approved(lab, **LXC | {"kind": "vm", "template": 9000, "vmid": 300, "disk_gb": 4}))
    assert (failed["status"], "shrinking disks is not supported" in failed["error"]) == ("failed", True)
    assert "qm start 300" not in deeds(fakes)


def test_a_disk_that_was_left_behind_is_not_taken_for_a_guest(lab, fakes, go):
    cause = (
        "unable to create CT 105 - zfs error: cannot create 'tank/subvol-105-disk-0': dataset already exists"
    )
    fakes.reply("pct create *", stderr=f"{cause}\n", exit_code=255)
    fakes.reply("pct config *", **NO_CONFIG)
    assert go(approved(lab, **LXC))["error"].endswith(cause)


def test_only_a_login_that_is_not_root_goes_through_sudo(lab):
    lab.host("pve2", ssh=lab.sshd.ssh | {"user": "root"})
    plans = [create(lab.owner, "provisions", **LXC | {"target": node}, vmid=105) for node in ("pve1", "pve2")]
    assert [plan["steps"][-1]["command"] for plan in plans] == ["sudo -n pct start 105", "pct start 105"]


def test_values_that_could_change_a_command_are_refused(lab):
    for wrong in (
        {"name": "a; reboot"},
        {"template": "local:vztmpl/a --force"},
        {"template": 9000},
        {"bridge": "vmbr0,firewall=0"},
        {"ip": "10.0.0.5"},
        {"gateway": "10.0.0.1"},
        {"user": "ada"},
        {"ssh_keys": ["ssh-ed25519 AAAA\nssh-rsa BBBB"]},
    ):
        assert next(iter(wrong)) in refused(lab.owner.post("/api/provisions", json=LXC | wrong), 400)


def test_a_name_that_its_space_has_is_refused_though_another_space_has_it_too(lab):
    create(lab.owner, "spaces", slug="attic", name="Attic")
    lab.add("wiki", "service", space="attic")
    assert create(lab.owner, "provisions", **LXC)["status"] == "awaiting_approval"
    lab.add("wiki", "service")
    assert "already a resource" in refused(lab.owner.post("/api/provisions", json=LXC), 409)


def test_an_id_that_another_guest_takes_first_is_given_up(lab, fakes, go, drain):
    plan = approved(lab, **LXC)
    drain("execute")
    fakes.reply("pct create 105 *", stderr="CT 105 already exists on node 'pve2'\n", exit_code=255)
    fakes.reply("pvesh get /cluster/nextid*", "106\n")

    assert go(plan)["vmid"] == 106
    assert deeds(fakes) == ["pct create 105", "pct create 106", "pct start 106"]
    assert options(fakes.calls("pct")[0])["--features"] == "nesting=1"


def test_a_failed_step_is_checked_and_then_run_again_when_the_owner_resumes(lab, fakes, go):
    fakes.reply("pct start *", stderr="bridge 'vmbr0' is down\n", exit_code=255)
    fakes.reply("pct status *", "status: stopped\n")
    failed = go(approved(lab, **LXC, vmid=105))
    assert (failed["status"], [step["status"] for step in failed["steps"]]) == ("failed", ["done", "failed"])
    assert "bridge 'vmbr0' is down" in failed["error"]

    fakes.reply("pct start *")
    ok(act(lab, failed, "resume"))
    assert go(failed)["status"] == "succeeded"
    assert [deed.split()[1] for deed in deeds(fakes)] == ["create", "start", "status", "status", "start"]
    refused(act(lab, failed, "resume"), 409)


def test_after_a_crash_a_guest_that_was_made_is_not_made_again(lab, fakes, go, drain):
    plan = approved(lab, **LXC, vmid=105)
    crash(lab, plan, 0)
    fakes.reply("pct config 105", "lock: create\n")
    drain("execute", "execution_followup")
    assert read(lab, plan)["steps"][0]["status"] == "waiting"

    fakes.reply("pct config 105", f"description: void-{plan['id'].replace('-', '')}%0A\nhostname: wiki\n")
    assert go(plan)["status"] == "succeeded"
    assert deeds(fakes) == ["pct config 105", "pct config 105", "pct start 105"]


@pytest.mark.parametrize(
    ("config", "status", "made"),
    [(NO_CONFIG, "succeeded", 1), ({"stdout": "hostname: other\n"}, "failed", 0)],
    ids=["no guest", "someone else's guest"],
)
def test_after_a_crash_nothing_is_made_until_the_owner_resumes(lab, fakes, go, config, status, made):
    plan = approved(lab, **LXC, vmid=105)
    crash(lab, plan, 0)
    fakes.reply("pct config 105", **config)
    assert (go(plan)["status"], deeds(fakes)) == ("failed", ["pct config 105"])

    ok(act(lab, plan, "resume"))
    assert (go(plan)["status"], deeds(fakes).count("pct create 105")) == (status, made)


def test_a_step_whose_outcome_cannot_be_read_is_not_run_again(lab, fakes, go, monkeypatch):
    monkeypatch.setattr(rules, "_MAX_UNCLEAR_CHECKS", 2)
    plan = approved(lab, **LXC, vmid=105)
    crash(lab, plan, 0)
    fakes.reply("pct config 105", stderr="ipcc_send_rec failed\n", exit_code=255)
    assert "cannot tell" in go(plan)["error"]
    assert set(deeds(fakes)) == {"pct config 105"}


def test_a_provision_can_be_denied_rejected_withdrawn_and_stopped(lab, fakes, go):
    lab.policy(rules=[{"pattern": "pct create", "verdict": "deny"}])
    assert create(lab.owner, "provisions", **LXC)["status"] == "denied"
    lab.policy(rules=[])

    rejected = create(lab.owner, "provisions", **LXC)
    assert "already been asked" in refused(lab.owner.post("/api/provisions", json=LXC), 409)
    ok(lab.decide(rejected, "reject"))
    withdrawn = create(lab.owner, "provisions", **LXC)
    ok(act(lab, withdrawn, "cancel"))
    refused(lab.decide(withdrawn), 409)
    stopped = approved(lab, **LXC)
    ok(act(lab, stopped, "cancel"))
    go(stopped)

    statuses = [plan["status"] for plan in items(lab.owner, "provisions")]
    assert (statuses, fakes.calls()) == (["cancelled", "cancelled", "denied", "denied"], [])


class TestEvacuation:
    @pytest.fixture(autouse=True)
    def guests(self, lab):
        lab.host("second", attributes={"node": "pve2"})
        lab.guest("proxy", 101)
        lab.guest("nas", 200, "vm")

    def cluster(self, fakes, places, pve2="online", **more):
        nodes = [{"type": "node", "node": n, "status": s} for n, s in (("pve1", "online"), ("pve2", pve2))]
        guests = [{"type": "lxc", "vmid": vmid, "node": node, **more} for vmid, node in places.items()]
        fakes.reply("pvesh get /cluster/resources*", nodes + guests)

    def start(self, lab):
        return approved(lab, "provisions/evacuate", target="pve1", to="second")

    def test_vms_move_live_containers_restart_and_voids_own_goes_last_detached(self, lab, fakes, go, drain):
        lab.guest("docker", 100)
        lab.add("void", "container", "docker", attributes={"container": "void"}, protected=True)
        self.cluster(fakes, dict.fromkeys((100, 101, 200, 777), "pve1"))
        fakes.reply("pct migrate 100 *", run="until [ -e moved ] || [ ! -e ../bin/pct ]; do sleep 0.1; done")
        plan = self.start(lab)
        drain("execute", "execution_followup")

        # Void's connection ends with its container, and the move goes on without it.
        lab.sshd.stop()
        lab.sshd.start()
        eventually(lambda: len(deeds(fakes)) == 3)
        drain("execute", "execution_followup", waiting=True)
        assert (read(lab, plan)["steps"][3]["status"], host_of(lab, "docker")[0]) == ("waiting", "pve1")
        self.cluster(fakes, dict.fromkeys((100, 101, 200), "pve2"))
        (lab.sshd.work / "moved").touch()
        done = go(plan)

        assert [" ".join(words) for words in fakes.calls() if words[1] == "migrate"] == [
            "pct migrate 101 pve2 --restart",
            "qm migrate 200 pve2 --online --with-local-disks",
            "pct migrate 100 pve2 --restart",
        ]
        assert (done["status"], done["notes"]) == (
            "succeeded",
            ["These guests are not in the inventory, and stay: 777."],
        )
        assert all("second" in host_of(lab, slug) for slug in ("proxy", "nas", "docker"))
        assert [window["active"] for window in items(lab.owner, "maintenance")] == [True] * 3

    def test_an_ha_guest_is_done_only_once_the_manager_has_moved_it(self, lab, fakes, go, drain, monkeypatch):
        monkeypatch.setattr(rules, "_MAX_HA_REQUEST_CHECKS", 2)
        fakes.reply("pct migrate *", "Requesting HA migration for CT 101 to node pve2\n")
        self.cluster(fakes, {101: "pve1"}, hastate="started")
        plan = go(self.start(lab))
        assert (plan["status"], plan["steps"][1]["looks"], host_of(lab, "proxy")) == ("failed", 2, ["pve1"])
        assert "HA manager has left it on pve1" in plan["error"]

        self.cluster(fakes, {101: "pve2"}, hastate="migrate")
        ok(act(lab, plan, "resume"))
        drain("execute", "execution_followup")
        assert read(lab, plan)["steps"][1]["status"] == "waiting"

        self.cluster(fakes, {101: "pve2"}, hastate="started")
        assert (go(plan)["status"], host_of(lab, "proxy")) == ("succeeded", ["second"])
        assert deeds(fakes) == ["pct migrate 101", "qm migrate 200"]

    def test_nothing_moves_to_a_node_that_is_offline(self, lab, fakes, go):
        self.cluster(fakes, {101: "pve1"}, pve2="offline")
        plan = self.start(lab)
        crash(lab, plan, 0)
        assert "no node “pve2” online" in go(plan)["error"]
        assert deeds(fakes) == []

        self.cluster(fakes, {101: "pve1"})
        ok(act(lab, plan, "resume"))
        assert go(plan)["status"] == "succeeded"

    def test_a_guest_that_fails_to_move_keeps_its_edge_and_one_that_has_gone_is_passed_over(
        self, lab, fakes, go
    ):
        self.cluster(fakes, {101: "pve3", 200: "pve1"})
        fakes.reply("* migrate *", stderr="migration aborted\n", exit_code=255)
        failed = go(self.start(lab))
        assert (failed["status"], "on neither node" in failed["notes"][0]) == ("failed", True)
        assert host_of(lab, "proxy") == host_of(lab, "nas") == ["pve1"]

    def test_a_refused_move_names_its_obstacle(self, lab, fakes, go):
        self.cluster(fakes, {101: "pve1"})
        obstacle = "can't migrate local volume 'local-lvm:vm-101-disk-0': non-migratable snapshot exists"
        log = (
            f"2026-03-01 10:00:01 {obstacle}\n"
            "2026-03-01 10:00:01 ERROR: can't migrate CT - check log\n"
            "2026-03-01 10:00:01 aborting phase 1 - cleanup resources\n"
            "2026-03-01 10:00:03 ERROR: migration aborted (duration 00:00:03): can't migrate CT - check log\n"
        )
        fakes.reply("pct migrate *", log, stderr="migration aborted\n", exit_code=255)
        assert f"{obstacle}. Remove the guest's snapshots" in go(self.start(lab))["error"]

    def test_it_needs_guests_and_another_host(self, lab):
        for target, to in (("pve1", "pve1"), ("pve1", "proxy"), ("second", "pve1")):
            refused(lab.owner.post("/api/provisions/evacuate", json={"target": target, "to": to}), 400)
