import hashlib
import os
import socket
from datetime import UTC, datetime, timedelta

import pytest

from shared.adapters import s3 as s3_adapter
from shared.adapters.blobs import blob_store, open_blob_store, scratch_folder
from shared.adapters.s3 import Bucket
from shared.errors import Invalid, NotFound, Unavailable
from tests.support.api import ok
from tests.support.small_disk import filled, small_disk

pytestmark = pytest.mark.xdist_group("s3")

SOON = datetime.now(UTC) + timedelta(days=1)


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.system)])
def store(request, configure):
    if request.param == "s3":
        configure(blob_url=f"{request.getfixturevalue('s3').bucket()}/lab/files/")
    return blob_store()


def test_a_blob_is_kept_once_and_read_from_anywhere(store):
    blob = store.put([b"0123", b"456789"])
    assert store.put([b"0123456789"]) == blob
    assert [(kept.sha256, kept.size) for kept in store.list_all()] == [
        (hashlib.sha256(b"0123456789").hexdigest(), 10)
    ]

    with store.open(blob.sha256) as file:
        assert (file.seek(7), file.read(), file.seek(2), file.read(2)) == (7, b"789", 2, b"23")
    for content in (b"", b"0123456789"):
        with store.local_path(store.put([content]).sha256) as path:
            assert path.read_bytes() == content
    assert list(scratch_folder().iterdir()) == []


def test_only_a_blob_that_is_old_enough_is_deleted(store):
    sha256 = store.put([b"old"]).sha256
    assert not store.delete(sha256, put_before=store.find(sha256).put_at)
    assert store.delete(sha256, put_before=SOON)
    assert (store.delete(sha256), store.find(sha256), list(store.list_all())) == (False, None, [])
    with pytest.raises(NotFound, match="is missing from"):
        store.open(sha256)


def test_a_second_put_mends_a_file_and_renews_its_time():
    sha256 = blob_store().put([b"whole"]).sha256
    with blob_store().local_path(sha256) as path:
        path.write_bytes(b"rot")
        os.utime(path, (0, 0))
        blob_store().put([b"whole"])
        assert path.read_bytes() == b"whole"
    assert blob_store().find(sha256).put_at.year > 1970


def test_a_put_that_meets_a_removal_on_s3_is_refused_and_not_lost(s3, monkeypatch):
    store = open_blob_store(s3.bucket())
    sha256, delete = store.put([b"wanted again"]).sha256, Bucket.delete

    def put_first(bucket, name):
        with pytest.raises(Unavailable, match="Try again"):
            store.put([b"wanted again"])
        delete(bucket, name)

    with monkeypatch.context() as patch:
        patch.setattr(Bucket, "delete", put_first)
        assert store.delete(sha256, put_before=SOON)
    assert store.find(store.put([b"wanted again"]).sha256)


def test_a_large_blob_goes_to_s3_in_parts_and_a_cut_download_goes_on(s3):
    store, content = open_blob_store(s3.bucket()), os.urandom(9 << 20)
    with store.open(store.put([content]).sha256) as file:
        first = file.read(10)
        with socket.socket(fileno=os.dup(file.raw._body._raw_stream.fileno())) as connection:
            connection.shutdown(socket.SHUT_RDWR)
        assert first + file.read() == content


def test_a_store_that_is_out_of_reach_is_not_taken_for_a_missing_file(s3, configure, monkeypatch):
    with pytest.raises(Unavailable, match="NoSuchBucket"):
        open_blob_store("s3://no-such-bucket").open("0" * 64)

    monkeypatch.setattr(s3_adapter, "_TRIES", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        configure(s3_endpoint=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(Unavailable, match="s3://files cannot be reached"):
            open_blob_store("s3://files").put([b"kept by the caller"])


@pytest.mark.parametrize("url", ["bucket/prefix", "https://nas/bucket", "s3://", "s3://key:secret@bucket"])
def test_a_wrong_address_is_refused(url, configure):
    configure(blob_url=url)
    with pytest.raises(Invalid, match="VOID_BLOB_URL"):
        blob_store()


def test_a_full_disk_refuses_a_blob_and_keeps_no_part_of_it():
    with small_disk(1) as disk:
        store = open_blob_store(disk / "blobs")
        with filled(disk), pytest.raises(Unavailable, match="No space left"):
            store.put([b"too much"])
        assert list((disk / "blobs").iterdir()) == []
        assert store.put([b"fits now"]).size == 8


def test_a_capture_is_read_and_served_in_ranges(store, owner, drain):
    ref = ok(owner.post("/api/capture", files={"file": ("scrub.txt", b"Scrub the pool monthly.")}))
    drain("file")
    assert ok(owner.get(f"/api/refs/{ref['id']}"))["body_text"] == "Scrub the pool monthly."

    def get(**headers):
        return owner.get(f"/api/refs/{ref['id']}/file", headers=headers)

    whole, part = get(), get(Range="bytes=10-13")
    assert (whole.content, whole.headers["Content-Length"]) == (b"Scrub the pool monthly.", "23")
    assert (part.status_code, part.content, part.headers["Content-Range"]) == (206, b"pool", "bytes 10-13/23")
    assert get(Range="bytes=-8").content == b"monthly."
    assert get(Range="bytes=99-").status_code == 416
    assert get(**{"If-None-Match": whole.headers["ETag"]}).status_code == 304
