from tests.support import ollama, samples
from tests.support.api import create, items
from tests.support.website import Website

TEXT = "A scrub reads every block of a ZFS pool and repairs those whose checksum is wrong."


def test_a_backlog_is_caught_up_paused_and_explained(web, owner, db, configure, drain):
    create(owner, "capture", text=TEXT)
    drain("embed", "summarise")
    assert "connect one" in web.read("/jobs", "enrichment")

    configure(ollama_url=ollama.free_url())
    assert web.do("/enrichment/catch-up")["say"] == "Queued 1 for the model."
    db.execute("UPDATE queues SET busy_s = 600, finished = 2")
    web.do("/jobs/backlogs/gpu/pause", bulk_only="true")
    assert (
        "Bulk work paused Shared by: Summarising and tagging, Transcribing 1 waiting About 5 min left"
        in web.read("/jobs")
    )

    web.do("/jobs/backlogs/gpu/resume")
    drain("enrich")
    assert "Ollama cannot be reached" in web.read("/jobs", "backlog-enrich")


def test_a_dead_letter_shows_its_cause_and_is_retried(web, owner, drain, monkeypatch):
    with Website() as site:
        create(owner, "capture", url=site.url("/late"), title="Late page")
        assert "Late page Fetching a page Pending" in web.read("/jobs")
        site.serve("/late", samples.article_html("Here now"))
        with monkeypatch.context() as broken:
            broken.setattr("functions.capture.workers.steps.to_extracted_text", lambda *_: 1 / 0)
            for _ in range(4):
                drain("url", "capture_failed", waiting=True)
        assert "Late page ZeroDivisionError" in web.read("/jobs")
        web.do(web.tree("/jobs").xpath("//li//button[contains(., 'Retry')]/@hx-post")[0])
        drain("url")
    assert [it["status"] for it in items(owner, "refs")] == ["indexed"]


def test_many_dead_letters_are_deleted_with_one_undo_or_retried(web, owner, db):
    ids = db.column(
        """INSERT INTO dead_letters (queue, bulk, payload, error, code, attempts)
           SELECT unnest(ARRAY['url', 'url', 'pdf']), false, '{}', 'Gone.', 'internal', 1 RETURNING id::text"""
    )
    [delete] = web.tree("/jobs?queue=url").xpath("//button[contains(., 'Delete selected')]/@hx-post")
    done = web.do(delete, all_matching="2")
    assert (done["say"], len(items(owner, "jobs/dead"))) == ("Deleted 2 jobs.", 1)

    web.do(done["undo"])
    web.do(f"/jobs/dead/{ids[0]}/retry")
    assert web.do("/jobs/dead/retry", ids=ids)["say"].startswith(
        "Queued 2 jobs again. Left 1: There is no such"
    )
