from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from shared.db import pool, read_in_parallel, retry_on_deadlock, transaction
from shared.domain.models import Output, Paging
from shared.domain.rights import Scopes


def backend(db):
    return db.value("SELECT pg_backend_pid()"), db.scope


def test_a_side_read_has_the_same_scopes_on_a_connection_of_its_own(database_url):
    pool().resize(2, 2)
    pool().wait()
    with transaction(Scopes(types=["page"])) as db:
        (ours, scope), (theirs, their_scope) = backend(db), read_in_parallel(db, backend)()
        assert ours != theirs
        assert scope == their_scope != {}
        with pytest.raises(ZeroDivisionError):
            read_in_parallel(db, lambda _: 1 / 0)()
        assert read_in_parallel(db, backend)()[0] == theirs


def test_a_side_read_waits_for_no_connection(database_url):
    pool().resize(1, 1)
    with transaction() as db:
        assert read_in_parallel(db, backend)() == backend(db)


def test_two_transactions_that_wait_for_each_other_both_end_well(database_url):
    both_hold_one, attempts = Barrier(2), []

    def lock(first, second):
        with transaction() as db:
            db.lock(first)
            attempts.append(first)
            if attempts.count(first) == 1:
                both_hold_one.wait()
            db.lock(second)
        return first

    with ThreadPoolExecutor(2) as threads:
        ended = threads.map(lambda keys: retry_on_deadlock(lambda: lock(*keys)), ["ab", "ba"])
        assert (list(ended), len(attempts)) == (["a", "b"], 3)


class Number(Output):
    n: int


@pytest.mark.parametrize(("offset", "shown"), [(0, [1, 2]), (3, [4, 5]), (4, [5]), (5, []), (9, [])])
def test_every_page_of_a_list_has_the_same_total(db, offset, shown):
    page = db.listing(Number, "SELECT generate_series(1, 5) AS n", "n", Paging(limit=2, offset=offset))
    assert ([it.n for it in page.items], page.total) == (shown, 5)


def test_plans_are_reused_only_inside_the_block(database_url):
    with transaction() as db:

        def planning():
            return db.value("SHOW plan_cache_mode"), db.value("SHOW enable_seqscan")

        with db.reusing_plans():
            assert planning() == ("force_generic_plan", "off")
        assert planning() == ("force_custom_plan", "on")
