"""Real faster-whisper and real yt-dlp."""

import numpy as np
import pytest

from functions.capture.recordings import whisper as listening
from shared import jobs
from shared.errors import Unavailable
from tests.support import recordings, samples, whisper
from tests.support.api import create, items, ok, read
from tests.support.recordings import SPEECH, player_page, recording, samples_of, silence
from tests.support.website import Reply, Website

CAPTIONS = "pull the tray\nwait for the resilver\npull the tray"


@pytest.fixture
def tiny(configure):
    configure(whisper_model=whisper.tiny())


@pytest.fixture
def site():
    with Website() as serving:
        serving.serve("/film.webm", recording("webm", silence(12), picture=12), content_type="video/webm")
        serving.serve("/film.vtt", recordings.ROLLING_CAPTIONS, content_type="text/vtt")
        yield serving


def upload(owner, name, content):
    return ok(owner.post("/api/capture", files={"file": (name, content)}))


def second_of(owner, phrase):
    return items(owner, "search", q=phrase)[0]["locator"]["seconds"]


def test_speech_is_transcribed_and_a_phrase_is_found_at_its_second(owner, drain, tiny):
    ref = upload(owner, "memo.ogg", SPEECH.read_bytes())
    drain()
    done = read(owner, "refs", ref)
    assert (done["kind"], done["status"], done["metadata"]["language"]) == ("audio", "enriched", "en")
    assert "open the side panel" in done["body_text"]
    assert done["body_text"].endswith("is healthy again.")
    assert second_of(owner, "the yellow cable") == pytest.approx(13, abs=1)
    assert second_of(owner, "when the light turns green") == pytest.approx(19, abs=1)


def test_a_long_recording_goes_on_where_it_was_interrupted(owner, drain, tiny, monkeypatch):
    def interrupt(job):
        assert items(owner, "jobs", queue="transcribe")[0]["progress"]["total"] > 350
        raise Unavailable("Not now.")

    speech = samples_of(SPEECH)
    sound = np.concatenate([speech[: 12 * recordings.RATE], silence(320), speech[12 * recordings.RATE :]])
    ref = upload(owner, "long.flac", recording("flac", sound))
    monkeypatch.setattr(jobs, "yield_if_needed", interrupt)
    drain()
    assert read(owner, "refs", ref)["status"] == "ingested"

    drain(waiting=True)
    assert read(owner, "refs", ref)["body_text"].count("side panel") == 1
    assert second_of(owner, "the yellow cable") == pytest.approx(333, abs=1)


def test_silence_gives_no_invented_words(owner, drain, tiny):
    ref = upload(owner, "nothing.wav", recording("wav", silence(5)))
    drain()
    done = read(owner, "refs", ref)
    assert (done["status"], done["body_text"], done["warnings"]) == (
        "enriched",
        "",
        ["No speech was heard in it."],
    )


def test_a_gpu_that_does_not_work_falls_back_to_the_cpu(owner, drain, tiny, monkeypatch):
    monkeypatch.setattr(listening, "compute_device", lambda: "cuda")
    ref = upload(owner, "memo.ogg", SPEECH.read_bytes())
    drain()
    assert "yellow cable" in read(owner, "refs", ref)["body_text"]


def test_a_captioned_video_is_taken_from_its_page(owner, site, drain):
    ref = create(owner, "capture", url=site.serve("/watch", player_page("/film.webm", "/film.vtt")))
    drain()
    done = read(owner, "refs", ref)
    assert (done["kind"], done["status"], done["title"]) == ("video", "enriched", "Swapping a disk")
    assert done["body_text"].endswith(f"A short film from the cellar.\n\n{CAPTIONS}")
    assert (done["metadata"]["transcribed_by"], done["has_thumbnail"], done["warnings"]) == (
        "captions",
        True,
        [],
    )
    assert second_of(owner, "resilver") == 4
    part = owner.get(f"/api/refs/{ref['id']}/file", headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.content) == (206, b"\x1a\x45\xdf\xa3")


def test_a_video_without_captions_goes_to_whisper(owner, site, drain, tiny):
    film = recording("mp4", samples_of(SPEECH), picture=24, chapters={0: "Opening", 12: "Cables"})
    site.serve("/talk.mp4", film, content_type="video/mp4")
    ref = create(owner, "capture", url=site.serve("/watch", player_page("/talk.mp4")))
    drain("url", "video")
    assert read(owner, "refs", ref)["status"] == "ingested"
    assert items(owner, "search", q="cellar", mode="text")[0]["title"] == "Swapping a disk"

    drain()
    assert [chapter["title"] for chapter in read(owner, "refs", ref)["chapters"]] == ["Opening", "Cables"]
    assert second_of(owner, "the yellow cable") == pytest.approx(13, abs=1)


def test_a_stream_is_taken_by_its_manifest(owner, site, drain, tiny):
    site.serve("/0.ts", recording("mpegts", samples_of(SPEECH)), content_type="video/mp2t")
    manifest = "#EXTM3U\n#EXT-X-TARGETDURATION:24\n#EXTINF:24,\n0.ts\n#EXT-X-ENDLIST\n"
    create(owner, "capture", url=site.serve("/talk.m3u8", manifest, content_type="application/x-mpegURL"))
    drain()
    assert second_of(owner, "the yellow cable") == pytest.approx(13, abs=1)


def test_ytdlp_reaches_only_what_the_fetch_rule_allows(owner, make_agent, site, drain, configure):
    configure(fetch_allow="127.0.0.2/32")
    agent = make_agent(capabilities=["read", "write"])
    with Website("127.0.0.2") as allowed:
        page = allowed.serve("/watch", player_page(site.url("/film.webm"), site.url("/film.vtt")))
        ref = create(agent, "capture", url=page)
        drain()
    done = read(owner, "refs", ref)
    assert (site.requests, done["kind"], done["status"]) == ([], "url", "enriched")
    assert "127.0.0.1 is a private address" in done["warnings"][0]


def test_a_page_whose_video_is_gone_is_kept_as_a_page(owner, site, drain):
    ref = create(owner, "capture", url=site.serve("/watch", player_page("/gone.webm")))
    drain()
    done = read(owner, "refs", ref)
    assert (done["kind"], done["status"], done["media_type"]) == ("url", "enriched", "text/html")
    assert "HTTP Error 404" in done["warnings"][0]


def test_a_transcript_stands_when_the_video_is_gone(owner, site, drain):
    ref = create(owner, "capture", url=site.serve("/watch", player_page("/film.webm", "/film.vtt")))
    drain()
    site.serve("/watch", player_page("/gone.webm"))
    ok(owner.post(f"/api/refs/{ref['id']}/recapture"))
    drain()
    done = read(owner, "refs", ref)
    assert (done["kind"], done["media_type"], done["error_code"]) == ("video", "video/webm", "no_recording")
    assert done["body_text"].endswith(CAPTIONS)


def test_on_a_site_with_its_own_player_only_captions_and_picture_are_taken(owner, site, drain, monkeypatch):
    """yt-dlp is real, but is made to take our page for a site's."""
    monkeypatch.setattr("functions.capture.recordings.remote._PLAIN_PAGES", set())
    poster = f'poster="{site.serve("/p.png", samples.png("Disks"), content_type="image/png")}" controls'
    page = site.serve("/watch", player_page("/film.webm", "/film.vtt").replace("controls", poster))
    ref = create(owner, "capture", url=page)
    drain()
    done = read(owner, "refs", ref)
    assert (done["sha256"], done["has_thumbnail"], done["metadata"]["watch_url"]) == (None, True, page)
    assert "/film.webm" not in [request.path for request in site.requests]
    assert second_of(owner, "resilver") == 4


def test_a_download_without_end_is_stopped(owner, site, drain, monkeypatch):
    monkeypatch.setattr("functions.capture.recordings.ytdlp.UPLOAD_BYTES", 1_000_000)
    site.serve("/endless.webm", lambda _: Reply(iter(lambda: bytes(4096), None), content_type="video/webm"))
    ref = create(owner, "capture", url=site.serve("/watch", player_page("/endless.webm")))
    drain()
    assert "too large" in read(owner, "refs", ref)["warnings"][0]
