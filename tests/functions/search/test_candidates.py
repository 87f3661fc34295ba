import numpy as np

from functions.search.candidates import best_by_weight, possible_holders
from functions.search.postings import HeaviestPostings


def postings(weights, *, is_complete=True):
    return HeaviestPostings(np.array(list(weights)), np.array(list(weights.values())), is_complete)


def test_rare_words_count_for_more_and_ties_go_to_the_lowest_key():
    heaviest = {"zpool": postings({9: 0.5, 7: 0.5, 8: 0.5}), "disk": postings({9: 0.5, 1: 0.75})}
    assert best_by_weight(heaviest, {"zpool": 4, "disk": 1}, 2) == ([9, 7], 4)
    assert best_by_weight(heaviest, {"zpool": 4, "disk": 1}, 10) == ([9, 7, 8, 1], 4)


def test_only_words_that_were_read_whole_rule_an_item_out_for_a_phrase():
    heaviest = {
        "zpool": postings({1: 0.5, 2: 0.5, 3: 0.5}),
        "scrub": postings({2: 0.5}),
        "scrubber": postings({3: 0.5}),
        "disk": postings({1: 0.5}, is_complete=False),
    }
    zpool, scrub, disk, the = map(frozenset, (["zpool"], ["scrub", "scrubber"], ["disk"], ["the"]))
    assert possible_holders([zpool, scrub, disk, the], heaviest) == {2, 3}
    assert possible_holders([disk, the], heaviest) is None
