import numpy as np
import pytest

from gdask.grouping.consolidate import KNOWN_LINK
from gdask.grouping.joins import partition
from tests.grouping.graphs import best_value, planted_graph, random_graph, symmetric, together, value_of


def partition_of(weights, absent):
    """List only the pairs whose weight is not `absent`."""
    first, second = np.nonzero(np.triu(weights != absent, 1))
    return partition(len(weights), first, second, weights[first, second], absent)


def sparse_graph(n, seed, absent):
    listed = random_graph(n, seed + 1000, mean=1) > 0
    return symmetric(np.where(listed, random_graph(n, seed, mean=0.5), absent))


def test_small_collections_come_close_to_brute_force():
    graphs = [sparse_graph(8, seed, -2) for seed in range(100)]
    found = sum(value_of(weights, partition_of(weights, -2)) for weights in graphs)
    assert found >= 0.97 * sum(map(best_value, graphs))


@pytest.mark.parametrize("absent", [-0.1, -3])
@pytest.mark.parametrize("seed", range(5))
def test_no_move_or_merger_would_raise_the_value(seed, absent):
    weights = sparse_graph(40, seed, absent)
    labels = partition_of(weights, absent)
    parts = np.eye(labels.max() + 2)[labels]  # with an empty part to move into
    pull = weights @ parts
    assert (pull.max(axis=1) <= pull[np.arange(40), labels] + 1e-4).all()
    assert np.triu(parts.T @ pull, 1).max() <= 1e-4


def test_planted_joins_are_recovered_from_the_best_pairs_alone():
    truth = np.repeat(np.arange(12), [64, 30, *[10] * 10])
    labels = partition_of(planted_graph(truth).clip(-3), -3)
    assert labels.tolist() == truth.tolist()


def test_unlisted_pairs_keep_a_chain_from_becoming_one_join():
    leaves = 250_000
    first = np.arange(leaves - 1)
    labels = partition(leaves, first, first + 1, np.where(first % 2, 2.0, 3.0), -5)
    assert np.array_equal(labels, np.arange(leaves) // 2)


def test_a_leaf_that_attracts_all_others_joins_only_the_best():
    others = np.arange(1, 250_000)
    labels = partition(250_000, np.zeros_like(others), others, np.where(others == 77, 3, 2), -5)
    assert np.flatnonzero(np.bincount(labels)[labels] > 1).tolist() == [0, 77]


@pytest.mark.parametrize("fixed", [KNOWN_LINK, np.inf])
@pytest.mark.parametrize("seed", range(10))
def test_known_joins_and_non_joins_are_honoured(fixed, seed):
    rng = np.random.default_rng(seed)
    truth = together(rng.integers(8, size=60))
    known = symmetric(rng.random((60, 60)) < 0.08)
    weights = np.where(known, np.where(truth, fixed, -fixed), 1e5 * random_graph(60, seed, mean=1))
    assert np.array_equal(together(partition_of(weights, -1))[known], truth[known])


def test_a_known_join_given_as_a_chain_holds_however_long():
    first = np.arange(4999)
    assert not partition(5000, first, first + 1, np.full(4999, KNOWN_LINK), -20).any()


def test_a_known_join_of_64_takes_a_new_leaf_by_the_sum_of_its_links():
    weights = np.full((66, 66), KNOWN_LINK)
    weights[:, 64:] = -4
    weights[:60, 64] = weights[:30, 65] = 1
    assert partition_of(symmetric(weights), -4).tolist() == [0] * 65 + [1]


def test_known_joins_prevail_over_a_contradictory_non_join():
    assert partition(3, [0, 1, 0], [1, 2, 2], KNOWN_LINK * np.array([1, 1, -1]), -1).tolist() == [0, 0, 0]


def test_the_order_and_direction_of_the_pairs_do_not_matter():
    weights = random_graph(50, 0, mean=-1).round()  # many ties
    first, second = np.triu_indices(50, 1)
    shuffled = np.random.default_rng(0).permutation(len(first))
    labels = partition(50, first, second, weights[first, second], -1)
    again = partition(50, second[shuffled], first[shuffled], weights[first, second][shuffled], -1)
    assert np.array_equal(labels, again)


@pytest.mark.parametrize("leaves", [0, 1, 3])
def test_without_pairs_every_leaf_is_a_loner(leaves):
    assert partition(leaves, [], [], [], -1).tolist() == list(range(leaves))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0], [3], [1], -1), "from 0 to 2"),
        (([-1], [1], [1], -1), "from 0 to 2"),
        (([0.5], [1], [1], -1), "whole numbers"),
        (([0, 1], [1], [1], -1), "one length"),
        (([0], [1], [np.nan], -1), "NaN"),
        (([0], [1], [1], 1), "absent"),
    ],
)
def test_bad_pairs_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        partition(3, *arguments)
