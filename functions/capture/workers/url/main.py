import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import functions_framework
from cloudevents.http.event import CloudEvent

from functions.capture import files
from functions.capture.browser.fallback import render_if_needed
from functions.capture.formats import detect_media_type, format_of
from functions.capture.limits import PAGE_BYTES, UPLOAD_BYTES
from functions.capture.models import LaterPage, RecordDownload, RefJob, RefWorkState, StoredFile
from functions.capture.operations.results import record_download, record_player
from functions.capture.readers.extraction import Extraction
from functions.capture.recordings import sites
from functions.capture.recordings.models import RecordPlayer
from functions.capture.recordings.players import is_stream_manifest
from functions.capture.workers import steps
from functions.capture.workers.reading import read_html
from functions.capture.workers.url.later_pages import add_later_pages
from shared import jobs
from shared.adapters.blobs import scratch_folder
from shared.adapters.fetch import FetchResult, fetch

_HEAD_BYTES = 4096


@functions_framework.cloud_event
def capture_url(event: CloudEvent) -> None:
    steps.handle_ref_jobs(event, _download_url, RefJob)


def _download_url(job: jobs.Job[RefJob], work: RefWorkState) -> None:
    """Download a reference's URL. A web page is read at once, and anything else goes to the queue for its kind."""
    assert work.source_url is not None
    if sites.is_recording_url(work.source_url):
        _hand_to_ytdlp(job, work.source_url)
        return
    with tempfile.NamedTemporaryFile(dir=scratch_folder()) as scratch:
        path, url, by_owner = Path(scratch.name), work.source_url, work.typed_by_owner
        fetched = fetch(
            url, path, by_owner=by_owner, page_bytes=PAGE_BYTES, file_bytes=UPLOAD_BYTES, follow_refresh=True
        )
        with path.open("rb") as body:
            if sites.is_recording_url(fetched.url) or is_stream_manifest(body.read(_HEAD_BYTES)):
                _hand_to_ytdlp(job, fetched.url)
                return
        file, page = _store_and_read(path, fetched, redirected=fetched.url != url)
        text, is_player, later = None, False, list[LaterPage]()
        if page:
            if rendered := render_if_needed(path, fetched, page):
                fetched, page = rendered
                file = files.store_file(path, None, fetched.content_type)
            page, later = (page, []) if page.is_player else add_later_pages(page, fetched)
            file.filename, text, is_player = None, steps.to_extracted_text(file.sha256, page), page.is_player
    download = RecordDownload(id=job.payload.id, url=fetched.url, file=file, text=text, bulk=job.bulk)
    download.later_pages = later
    download.lan_address = str(fetched.lan_server.address) if fetched.lan_server else None
    if is_player:
        _hand_to_ytdlp(job, fetched.url, download)
    else:
        jobs.finish(job, record_download, download)


def _store_and_read(
    path: Path, fetched: FetchResult, *, redirected: bool
) -> tuple[StoredFile, Extraction | None]:
    """Store a download. If it is a web page, read it meanwhile, since storing mostly waits for the disk."""
    is_page = format_of(detect_media_type(path, fetched.content_type)).kind == "html"
    with ThreadPoolExecutor(1) as thread:
        storing = thread.submit(files.store_file, path, fetched.filename, fetched.content_type)
        page = (
            read_html(path.read_bytes(), fetched.url, fetched.content_type, redirected=redirected)
            if is_page
            else None
        )
        return storing.result(), page


def _hand_to_ytdlp(job: jobs.Job[RefJob], url: str, page: RecordDownload | None = None) -> None:
    jobs.finish(job, record_player, RecordPlayer(id=job.payload.id, url=url, page=page, bulk=job.bulk))
