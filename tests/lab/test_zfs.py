"""Checks, the recorder and snapshots on a real pool. The ZFS is zfs-fuse, which is much older than OpenZFS."""

import pytest

from tests.support.api import create, items, ok
from tests.support.attention import attention
from tests.support.edits import Editor, workers_running
from tests.support.lab import containers
from tests.support.lab.recording import Recorder
from tests.support.runtime import eventually


@pytest.fixture
def host():
    with containers.boot_with(containers.start_zfs) as booted:
        yield booted


def test_a_pool_is_watched_through_a_scrub_that_repairs_and_the_loss_of_a_disk(host, owner, drain):
    recorder = Recorder(host.resource(), owner, drain)
    check = create(owner, "checks", resource="lab", kind="zfs-pool")

    def pool_check():
        with workers_running("probe"):
            outcome = ok(owner.post(f"/api/checks/{check['id']}/test"))
        return outcome["state"], outcome["message"]

    assert pool_check()[0] == "up"
    recorder.look()
    assert [it["title"] for it in attention(owner, "scrub_overdue")] == [
        "Pool tank on lab has never been scrubbed"
    ]

    host.run("""
        head -c 8M /dev/urandom > /tank/photo && zpool export tank
        dd if=/dev/zero of=/var/disk2 bs=1M seek=4 count=90 conv=notrunc
        zpool import -d /var tank && zpool scrub tank
    """)
    eventually(lambda: "scrub completed" in host.run("zpool status"), what="the scrub", every=0.2)
    state, message = pool_check()
    assert (state, "/var/disk2 has 0 read, 0 write and" in message) == ("degraded", True), message

    host.run("zpool clear tank && zpool offline tank /var/disk2")
    assert pool_check() == ("degraded", "Pool tank is DEGRADED, expected ONLINE: /var/disk2 is OFFLINE")
    recorder.look()
    assert attention(owner, "scrub_overdue") == []


def test_a_snapshot_is_taken_rolled_back_to_and_removed(host, owner, drain):
    create(owner, "resources", **host.resource())
    host.run("zfs create tank/photos && echo before > /tank/photos/index")

    def run(request):
        Editor(owner, "lab").decide(request)
        drain("execute")
        return ok(owner.get(f"/api/executions/{request['id']}"))

    def run_with_snapshot(command, dataset):
        return run(create(owner, "executions", target="lab", command=command, snapshot=dataset))

    assert "does not exist" in run_with_snapshot("touch /tank/ran", "tank/videos")["error"]
    assert not host.path("/tank/ran").exists()

    snapshot_id = run_with_snapshot("echo after > /tank/photos/index", "tank/photos")["snapshot_id"]
    assert host.read("/tank/photos/index") == "after\n"
    host.run("zfs snapshot tank/photos@later")
    assert "more recent snapshots" in run(ok(owner.post(f"/api/snapshots/{snapshot_id}/rollback")))["output"]
    host.run("zfs destroy tank/photos@later")
    # Its exit code says nothing here: zfs-fuse then empties the kernel's caches, which a lab host may not do.
    run(ok(owner.post(f"/api/snapshots/{snapshot_id}/rollback")))
    assert host.read("/tank/photos/index") == "before\n"

    drain("snapshot_removal", ringing=True)
    assert items(owner, "snapshots")[0]["status"] == "removed"
    assert host.run("zfs list -H -t snapshot") == ""
