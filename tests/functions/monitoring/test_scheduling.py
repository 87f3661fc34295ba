import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from functions.monitoring.engine import history, probe_loop, rounds
from functions.monitoring.engine.probe_loop import ProbeLoop
from functions.monitoring.operations import checks, health, pins, push, trends
from functions.monitoring.probes import Prober
from functions.monitoring.store import samples
from shared.domain.rights import OWNER
from shared.errors import Unavailable
from shared.operation import open_context
from tests.support import postgres, tls
from tests.support.runtime import eventually


def many_checks(lab, count, kind, params):
    lab.resource("many")
    with open_context(OWNER, "test") as ctx:
        ctx.now = lab.now
        args = checks.create_check.parse({"resource": "many", "kind": kind, "params": params, "failures": 1})
        return [checks.create_check(ctx, args) for _ in range(count)]


def count(db, table="samples"):
    return db.value(f"SELECT count(*) FROM {table}")


def test_a_hanging_target_delays_no_other(lab, serve):
    let_go = threading.Event()
    stuck = serve(lambda handler: (let_go.wait(60), tls.answer()(handler)))
    hanging = many_checks(lab, 20, "http", {"url": stuck.url()})
    quick = lab.service("quick", interval_s=1).check

    with ThreadPoolExecutor() as threads:
        probing = threads.submit(lab.probe)
        for _ in range(3):
            eventually(lambda: lab.state(quick).last_run_at == lab.now)
            lab.now += timedelta(seconds=2)
        assert {lab.state(check).last_run_at for check in hanging} == {None}
        let_go.set()
        probing.result()

    assert len(stuck.requests) == 20


def test_two_runtimes_share_the_checks_and_each_keeps_to_its_bound(lab, serve, db, monkeypatch):
    monkeypatch.setattr(probe_loop, "MAX_CONCURRENT_PROBES", 5)
    let_go = threading.Event()
    server = serve(lambda handler: (let_go.wait(60), tls.answer()(handler)))
    many_checks(lab, 40, "http", {"url": server.url()})

    async def runtime():
        async with Prober() as prober:
            await ProbeLoop(prober, lambda: lab.now).run_until_idle()

    with ThreadPoolExecutor() as threads:
        runtimes = [threads.submit(asyncio.run, runtime()) for _ in range(2)]
        eventually(lambda: len(server.requests) >= 10)
        claimed = count(db, "check_states WHERE claimed_until IS NOT NULL")
        let_go.set()
        for each in runtimes:
            each.result()

    assert (claimed, len(server.requests), count(db)) == (10, 40, 40)


def test_a_million_samples_are_pruned_in_small_batches_while_checks_keep_their_slots(lab, db, monkeypatch):
    many_checks(lab, 200, "tcp", {"host": "127.0.0.1", "port": (port := lab.new_port()).number})
    db.execute("ALTER TABLE samples DISABLE TRIGGER ALL")
    db.execute(
        """INSERT INTO samples (number, at, up, late_ms)
           SELECT number, %(old)s - n * interval '1 s', true, 0 FROM checks, generate_series(5000, 1, -1) n""",
        old=lab.now - timedelta(days=3),
    )
    db.execute("ALTER TABLE samples ENABLE TRIGGER ALL")
    batches, prune = [], samples.delete_before

    def prune_and_probe(*args):
        batches.append(deleted := prune(*args))
        # With the batch's locks still held.
        if len(batches) % 100 == 1:
            port.open()
            lab.run(75)
        return deleted

    monkeypatch.setattr(samples, "delete_before", prune_and_probe)
    history.roll_up_history(lab.now)

    assert (sum(batches), max(batches)) == (1_000_000, history.BATCH)
    assert db.value("SELECT sum(ups) FROM hourly_samples") == 1_000_000
    assert count(db) >= 600
    assert db.rows("SELECT bool_and(up) AS up, max(late_ms) AS late FROM samples") == [
        {"up": True, "late": 0}
    ]


def test_locked_history_holds_up_neither_probes_nor_alerts(lab, db, database_url):
    port = lab.service("nas", interval_s=1)
    lab.tick()

    with postgres.connect(database_url) as other, other.connection.transaction():
        other.execute("LOCK samples IN EXCLUSIVE MODE")
        for _ in range(5):
            lab.tick(2)
            assert (lab.state(port.check).status, lab.state(port.check).last_run_at) == ("up", lab.now)
        port.close()
        lab.tick(2)
        assert (lab.sink.titles, count(db)) == (["nas is down"], 1)

    lab.tick(2)
    assert count(db) == 8


def test_losing_the_database_marks_no_target_down(lab, serve, db, database_url):
    def cut_off_void(handler):
        with postgres.connect(database_url) as mine:
            mine.execute(
                """CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS
                       'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
                   CREATE TRIGGER die AFTER UPDATE OF state ON check_states EXECUTE FUNCTION die()"""
            )
        tls.answer()(handler)

    server = serve()
    lab.resource("app")
    check = lab.check("app", "http", {"url": server.url()})
    lab.tick()
    server.respond = cut_off_void
    with pytest.raises(Unavailable):
        lab.tick(76)
    db.execute("DROP TRIGGER die ON check_states")
    server.respond = tls.answer()

    lab.tick(20)

    assert (lab.state(check).status, lab.state(check).last_run_at) == ("up", lab.now)
    assert lab.signals(None) == []


def test_results_that_stop_arriving_turn_stale(lab):
    check = lab.service("nas").check
    lab.tick()

    lab.now += timedelta(seconds=75)
    assert lab.status("nas") == "running"
    lab.now += timedelta(seconds=90)

    assert (lab.status("nas"), lab.state(check).status, lab.state(check).stale) == (
        "unknown",
        "unknown",
        True,
    )
    lab.do(checks.update_check, id=check.id, paused=True)
    assert (lab.state(check).status, lab.state(check).stale) == ("unknown", False)

    lab.do(checks.update_check, id=check.id, paused=False)
    lab.owner.post("/api/resources/nas/retire").raise_for_status()
    assert (lab.state(check).stale, lab.do(health.resource_health, resource="nas").problem) == (False, None)


def test_uptime_and_trends_are_the_same_before_and_after_a_roll_up(lab, db):
    check = lab.service("nas").check
    lab.now = lab.now.replace(minute=0, second=0, microsecond=0)
    # Four days of a disk that fills by 5 points a day, with one result in ten down.
    db.execute(
        """INSERT INTO samples (number, at, up, value, latency_ms, late_ms)
           SELECT number, %(now)s - n * interval '6 min', n %% 10 <> 0, 80 - n * 5.0 / 240, 20, 0
           FROM checks, generate_series(1, 960) n""",
        now=lab.now,
    )
    db.execute("UPDATE checks SET kind = 'disk'")
    db.execute("UPDATE check_states SET value = 80")

    def figures():
        (trend,) = lab.do(trends.read_trends, resource="nas").checks
        points = lab.do(trends.read_series, id=check.id, hours=120).points
        return trend.samples, trend.uptime, trend.latency_ms, trend.days_until_full, len(points)

    assert figures() == (960, 0.9, 20, 4, 96)
    history.roll_up_history(lab.now)
    assert (figures(), count(db)) == ((960, 0.9, 20, 4, 96), 480)
    assert sum(point.samples for point in lab.do(trends.read_series, id=check.id, hours=1).points) == 10
    history.roll_up_history(lab.now + timedelta(days=401))
    assert (count(db), count(db, "hourly_samples")) == (0, 0)


def test_a_queued_job_leaves_one_alarm_for_the_next_run_and_none_without_checks(lab, owner, db, drain):
    planned = "SELECT queue FROM alarms WHERE queue IN ('probe', 'roll_up') ORDER BY queue"
    check = lab.service("nas", interval_s=3600).check
    db.execute("DELETE FROM pgmq.q_probe; SELECT pgmq.send('probe', '{}'::jsonb, 600)")
    drain("probe", waiting=True)
    assert lab.state(check).status == "up"
    drain("probe", ringing=True)
    lab.tick()
    assert db.column(planned) == ["probe", "roll_up"]
    assert db.value("SELECT count(*) FROM pgmq.q_probe") == 0

    owner.delete(f"/api/checks/{check.id}").raise_for_status()
    drain("probe", "roll_up", ringing=True)
    assert db.column(planned) == []


@pytest.fixture
def wide_outage(lab, monkeypatch):
    """Three services are down, which stands for 600. Return the port of a fourth that is up."""
    monkeypatch.setattr(rounds, "_SIGNALS_PER_SECOND_OF_PAUSE", 1)
    *down, up = (lab.service(slug) for slug in ("wiki", "photos", "mail", "nas"))
    for port in down:
        port.close()
    lab.tick()
    assert len(lab.signals()) == 3
    return up


def test_in_a_wide_outage_a_requested_review_waits_for_a_run_that_is_planned(lab, db, wide_outage):
    lab.do(pins.pin_health, resource="wiki")
    lab.tick(1)
    assert len(lab.signals()) == 3
    assert lab.engine.rounds.seconds_until_next_run(db) <= 2

    lab.tick(2)
    assert len(lab.signals()) == 2


def test_in_a_wide_outage_a_new_failure_is_alerted_at_once(lab, wide_outage):
    wide_outage.close()
    lab.do(checks.update_check, id=wide_outage.check.id, name="port")
    lab.tick(1)
    assert lab.sink.titles[-1] == "nas is down"


def test_in_a_wide_outage_a_failed_heartbeat_is_alerted_at_once(lab, wide_outage):
    lab.resource("backup")
    lab.check("backup", "push", interval_s=3600, push_token="nightly-backup")
    lab.tick(1)
    lab.do(push.receive_heartbeat, token="nightly-backup", status="down")
    lab.tick()
    assert lab.sink.titles[-1].startswith("backup")
