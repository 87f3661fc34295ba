import pytest

from functions.activity.backlogs import estimate_seconds_left
from functions.activity.backlogs_store import QueueLoad
from shared import jobs
from shared.store import queues
from tests.support import toy
from tests.support.api import items, ok, refused


def backlog(owner, name):
    return next(each for each in items(owner, "jobs/backlogs") if each["name"] == name)


def test_a_shared_backlog_is_paused_as_a_whole_or_for_bulk_work(owner, db, toy_drain):
    toy.order(db, "heard", to="listen", bulk=True)
    toy.order(db, "thought", to="think")
    toy.order(db, "other")
    assert ok(owner.post("/api/jobs/backlogs/card/pause"))["queues"] == ["listen", "think"]
    toy_drain()
    assert toy.notes(db, "done") == ["other"]
    assert {(job["state"], job["code"]) for job in items(owner, "jobs")} == {("waiting", "paused")}

    ok(owner.post("/api/jobs/backlogs/card/pause", json={"bulk_only": True}))
    toy_drain()
    assert toy.notes(db, "done") == ["other", "thought"]
    assert ok(owner.post("/api/jobs/backlogs/listen/resume"))["paused"] is None
    toy_drain()
    assert toy.notes(db, "done") == ["other", "thought", "heard"]
    assert items(owner, "audit", entity_type="queue")[0]["title"] == "listen"
    assert "There are: card, " in refused(owner.post("/api/jobs/backlogs/cart/pause"), 404)


def test_functions_that_share_something_run_one_at_a_time_in_any_runtime(db, toy_drain):
    for name in ("listen", "think", "think", "work"):
        toy.order(db, name, to=name, bulk=name == "listen")
    assert toy.claim("listen", 1) is None
    first = toy.claim("think", 1)
    assert [bool(toy.claim(name, 2)) for name in ("listen", "think", "work")] == [False, False, True]
    jobs.record_outcome(db, first, None)
    toy_drain()
    assert toy.notes(db, "done") == ["think", "listen"]


def test_a_pause_outlasts_a_restart_and_the_time_left_follows_the_measure(owner, db, toy_drain, database_url):
    for name in "abc":
        toy.order(db, name, to="work", bulk=True)
    toy.order(db, "fresh", to="work")
    toy.order(db, "no backlog yet", to="work", delay_s=600)
    ok(owner.post("/api/jobs/backlogs/work/pause", json={"bulk_only": True}))
    db.execute("DROP TABLE toy_notes")
    toy.prepare(db, database_url)
    assert (toy_drain(), backlog(owner, "work")["seconds_left"]) == (1, None)

    queues.record_speed(db, "work", False, [1], 20)
    queues.record_speed(db, "work", False, [2], 500)
    assert {"paused": "bulk", "waiting": 3, "seconds_left": 60}.items() <= backlog(owner, "work").items()


def running(seconds, share=None):
    return {"running": [{"seconds": seconds, "share": share}]}


@pytest.mark.parametrize(
    ("load", "seconds"),
    [
        pytest.param({}, 0, id="idle"),
        pytest.param({"waiting": 3}, None, id="never measured"),
        pytest.param({"seconds_each": 10, "waiting": 3, **running(4)}, 36, id="one slot"),
        pytest.param({"seconds_each": 10, "waiting": 8, "concurrency": 4}, 20, id="four slots"),
        pytest.param(
            {"seconds_each": 10, "waiting": 9, "bulk": 9, "concurrency": 4}, 30, id="bulk leaves one"
        ),
        pytest.param({"seconds_each": 10, "waiting": 8, "concurrency": 4, "shares": "gpu"}, 80, id="shared"),
        pytest.param({"seconds_each": 10, **running(100, 0.25)}, 300, id="a long job's own progress"),
        pytest.param({"waiting": 1, **running(100, 0.5)}, 300, id="the first job is the only measure"),
    ],
)
def test_the_time_left(load, seconds):
    assert estimate_seconds_left(QueueLoad(name="q", **load)) == seconds
