from collections import Counter

import numpy as np
import pytest

from gdask.handwriting.wolf2009.training_pairs import deal, draw_pairs, labels_of

JOINS = np.repeat([0, 1, 2, -1], [20, 3, 2, 40])


def drawn(most, joins=JOINS, shelfmarks=None):
    shelfmarks = np.arange(len(joins)) if shelfmarks is None else shelfmarks
    return draw_pairs(joins, shelfmarks, most, np.random.default_rng(0))


def test_pairs_are_distinct_rightly_labelled_and_four_negatives_a_positive():
    first, second, joined, _ = drawn(1000)
    assert len(set(map(frozenset, zip(first, second, strict=True)))) == len(first) == 5 * (190 + 3 + 1)
    assert joined.tolist() == [JOINS[a] == JOINS[b] != -1 for a, b in zip(first, second, strict=True)]


def test_a_large_join_neither_crowds_out_nor_outweighs_the_small():
    pairs = drawn(30)
    joined, weights = labels_of([pairs])
    owners = JOINS[pairs.first[joined]]
    assert Counter(owners.tolist()) == {0: 26, 1: 3, 2: 1}
    assert np.bincount(owners, weights[joined]) == pytest.approx([10, 10, 10])


def test_positives_give_way_where_negatives_are_few():
    assert Counter(drawn(1000, np.repeat([0, 1], 6)).joined.tolist()) == {True: 9, False: 36}


def test_leaves_of_one_shelfmark_are_no_pair():
    shelfmarks = np.arange(len(JOINS)) // 5
    pairs = drawn(1000, shelfmarks=shelfmarks)
    assert (shelfmarks[pairs.first] != shelfmarks[pairs.second]).all()


def test_units_are_dealt_whole_and_a_large_one_has_company():
    units = [[name] * size for name, size in zip("abcdef", (30, 2, 3, 2, 4, 2), strict=True)]
    hands = deal(units, 3, 100)
    assert [len(set(hand)) for hand in hands] == [2, 2, 2]
    assert sum(map(len, hands)) == 43
