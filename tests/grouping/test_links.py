"""The collection's graph, in a crowd of hands so alike that no pair is faint."""

import numpy as np
import pytest

from gdask.grouping import graphs, listed_pairs
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import Constraints
from gdask.matching.heads import Heads
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.top_k import TopK

LEAVES, SHARE = 300, 10
# A join of 40, twenty of 3, and loners.
HANDS = np.concatenate([np.zeros(40, int), np.repeat(np.arange(1, 21), 3), np.arange(21, 221)])


def crowd(shelf):
    rng = np.random.default_rng(0)
    same = HANDS[:, None] == HANDS
    scores = np.where(same, rng.uniform(3, 6, same.shape), rng.uniform(-7, -3, same.shape)).astype(np.float32)
    scores[:40, :40][rng.random((40, 40)) < 0.1] = -1
    scores[np.arange(99), np.arange(1, 100)] = 3  # Stray links make one cluster of all the joins.
    scores = np.triu(scores, 1) + np.triu(scores, 1).T
    np.fill_diagonal(scores, 20)
    best = TopK(shelf, shelf, LEAVES)
    best.add(scores.copy(), slice(0, LEAVES))
    none = np.zeros((0, 2), np.int32)
    constraints = Constraints(LEAVES, none, none, none)
    lists, calibration = best.ranking(), Calibration(1, 0)
    heads = Heads.of([lists], calibration)
    return graphs.MatchGraph(
        lists, shelf, calibration, constraints, lambda some: scores[np.ix_(some, some)], heads
    )


@pytest.mark.parametrize("leaves_a_shelfmark", [1, 2])
def test_a_share_of_the_repulsive_pairs_is_enough_to_find_the_joins(monkeypatch, leaves_a_shelfmark):
    given, partition = [], graphs.partition

    def watched(leaves, first, second, log_odds, absent):
        given.extend(log_odds)
        return partition(leaves, first, second, log_odds, absent)

    monkeypatch.setattr(graphs, "partition", watched)
    monkeypatch.setattr(listed_pairs, "REPULSIVE_PAIRS", SHARE * LEAVES)
    labels = crowd(np.arange(LEAVES, dtype=np.int32) // leaves_a_shelfmark).joins()
    assert np.array_equal(labels, HANDS)
    assert 0 < np.count_nonzero(np.array(given) <= 0) <= SHARE * LEAVES


def test_the_repulsive_pairs_between_clusters_change_no_join():
    graph = crowd(np.arange(LEAVES, dtype=np.int32))
    pairs, scores = graph.listed_pairs(repulsive=listed_pairs.repulsive_share(LEAVES))
    assert len(pairs) == LEAVES * (LEAVES - 1) // 2
    assert np.array_equal(graph.joins(), graphs.partition(LEAVES, *pairs.T, scores, listed_pairs.ABSENT))


def test_a_pair_has_the_better_of_its_two_scores_in_either_order_of_pairs():
    lists = Ranking(np.int32([[2, 1], [2, 0], [0, NONE]]), np.float32([[1, -2], [5, -1], [3, -np.inf]]))
    for gather, expected in (
        (listed_pairs.listed_pairs, ([[1, 2], [0, 2], [0, 1]], [5, 3, -1])),
        (listed_pairs.pairs_by_code, ([[0, 1], [0, 2], [1, 2]], [-1, 3, 5])),
    ):
        found = gather([lists[:2], lists[2:]], Calibration(1, 0), repulsive=0, first=2)
        assert tuple(each.tolist() for each in found) == expected
