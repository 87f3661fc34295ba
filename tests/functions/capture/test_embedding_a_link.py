from functions.search import reindexing
from tests.support.api import create, ok


def test_the_address_of_a_link_that_is_never_read_is_embedded_later(owner, drain):
    create(owner, "capture", url="https://nas.example/zfs-scrub")
    drain("embed")
    assert ok(owner.get("/api/search/index"))["embedded"] == 0

    reindexing.reindex_outdated_items()
    drain("embed")
    assert ok(owner.get("/api/search/index"))["embedded"] == 1
