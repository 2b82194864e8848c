import numpy as np
import pandas as pd
import pytest

from gdask.grouping.consolidate import KNOWN_LINK, consolidate
from gdask.grouping.propagation import MARGIN
from tests.grouping.graphs import (
    best_value,
    enumerate_maximal_cliques,
    graph_of,
    lp_optimum,
    planted_graph,
    random_graph,
    symmetric,
    together,
    value_of,
)


def test_the_best_partition_lies_between_value_and_bound_and_is_nearly_always_found():
    found = []
    for seed in range(300):
        weights = random_graph(3 + seed % 6, seed, mean=seed % 5 / 2 - 1)
        result, best = consolidate(weights), best_value(weights)
        assert result.value == pytest.approx(value_of(weights, result.labels))
        assert result.value - 1e-9 <= best <= result.bound + 1e-9
        found.append(result.value == pytest.approx(best))
    assert np.mean(found) >= 0.98


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
def test_the_bound_comes_close_to_the_lp_optimum_from_above(scale):
    graphs = [scale * random_graph(12, seed, mean=-0.5) for seed in range(20)]
    excess = np.array([consolidate(weights).bound / lp_optimum(weights) - 1 for weights in graphs])
    assert excess.min() > -1e-6
    assert excess.mean() < 0.01  # on dense noise, messages at zero temperature settle a little short


def test_a_fractional_relaxation_leaves_a_gap_and_one_group():
    result = consolidate(graph_of(6, {(0, other): 2.0 for other in range(1, 6)}))
    assert result.value == 2
    assert result.bound == pytest.approx(5, abs=0.01)  # half of each of the five links
    assert len(result.cliques) == 1


def test_transitivity_mends_a_weak_link_and_cuts_a_false_one():
    result = consolidate(graph_of(4, {(0, 1): 5, (1, 2): 5, (0, 2): -1, (2, 3): 2}))
    assert result.cliques == [(0, 1, 2)]
    assert result.labels.tolist() == [0, 0, 0, 1]
    assert result.beliefs[0, 2] > 0 > result.beliefs[2, 3]
    assert np.array_equal(result.beliefs, result.beliefs.T)


@pytest.mark.parametrize("sizes", [[8] * 20, [60, 30, 10], [401]])
def test_planted_joins_are_recovered_through_noise(sizes):
    truth = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    result = consolidate(planted_graph(truth))
    assert np.array_equal(together(result.labels), together(truth))
    assert [len(clique) for clique in result.cliques] == sizes


def test_cliques_are_the_maximal_ones_among_the_believed_links():
    overlapping = 0
    for seed in range(400):
        weights = random_graph(7, seed, mean=1, spread=100)
        result = consolidate(weights)
        if len(set(result.labels)) == 1 or not is_connected(weights > 0):
            continue
        believed = together(result.labels) | (result.beliefs > MARGIN + (result.bound - result.value) / 7)
        expected = [clique for clique in enumerate_maximal_cliques(believed) if len(clique) > 1]
        assert sorted(result.cliques) == expected
        overlapping += not np.array_equal(believed, together(result.labels))
    assert overlapping


def is_connected(linked):
    return np.linalg.matrix_power(linked | np.eye(len(linked), dtype=bool), len(linked)).all()


@pytest.mark.parametrize("fixed", [KNOWN_LINK, np.inf])
@pytest.mark.parametrize("seed", range(20))
def test_known_links_hold_against_all_other_evidence(fixed, seed):
    rng = np.random.default_rng(seed)
    truth = together(rng.integers(4, size=30))
    known = symmetric(rng.random((30, 30)) < 0.1)
    weights = np.where(known, np.where(truth, fixed, -fixed), random_graph(30, seed, spread=10))
    result = consolidate(weights)
    assert np.array_equal(together(result.labels)[known], truth[known])
    assert np.isfinite([result.value, result.bound, result.beliefs.sum()]).all()
    assert not any((known & ~truth)[np.ix_(clique, clique)].any() for clique in result.cliques)


def test_an_infinite_link_outweighs_any_finite_one():
    assert consolidate(graph_of(3, {(0, 1): np.inf, (1, 2): np.inf, (0, 2): -1e12})).cliques == [(0, 1, 2)]


def test_contradictory_fixed_links_still_give_a_partition():
    result = consolidate(graph_of(3, {(0, 1): np.inf, (1, 2): np.inf, (0, 2): -np.inf}))
    assert result.value == KNOWN_LINK


@pytest.mark.parametrize(
    ("log_odds", "labels", "cliques", "value"),
    [
        ([], [], [], 0),
        (np.empty((0, 0)), [], [], 0),
        ([[7]], [0], [], 0),
        ([[0, 3], [3, 0]], [0, 0], [(0, 1)], 3),
        ([[0, 0], [0, 0]], [0, 1], [], 0),
        ([[np.nan, -3], [-3, np.inf]], [0, 1], [], 0),
        (np.array([[9, 2], [2, 9]], np.float16, order="F"), [0, 0], [(0, 1)], 2),
        ([[0, 2.00001], [1.99999, 0]], [0, 0], [(0, 1)], 2),
    ],
)
def test_tiny_graphs_of_any_number_type_work(log_odds, labels, cliques, value):
    result = consolidate(log_odds)
    assert (result.labels.tolist(), result.cliques) == (labels, cliques)
    assert result.value == pytest.approx(value) == result.bound
    assert result.beliefs.shape == (len(labels), len(labels))


@pytest.mark.parametrize(
    ("log_odds", "cause"),
    [
        (3, "square"),
        ([1, 2], "square"),
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([[0, 1], [1]], "square"),
        ([[0, 1], [2, 0]], r"symmetric, but \[0, 1\] is 1 and \[1, 0\] is 2"),
        ([[0, np.inf], [-np.inf, 0]], "symmetric"),
        ([[0, np.inf], [1, 0]], "symmetric"),
        ([[0, np.nan], [np.nan, 0]], "NaN"),
        ([[0, 1], [np.nan, 0]], "NaN"),
        ([["0", "1"], ["1", "0"]], "real numbers"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(log_odds, cause):
    with pytest.raises(ValueError, match=cause):
        consolidate(log_odds)


def test_the_callers_matrix_is_left_alone():
    weights = random_graph(10, 0) + np.eye(10)
    before = weights.copy()
    consolidate(weights)
    assert np.array_equal(weights, before)


def test_sample_graphs_come_near_their_lp_optimum_and_greedy_value(shared):
    graphs = np.load(shared / "graphs" / "graphs.npz")
    for row in pd.read_csv(shared / "graphs" / "reference.csv").itertuples():
        result = consolidate(graphs[row.graph])
        assert row.lp_optimum - 0.01 <= result.bound <= 1.005 * row.lp_optimum
        assert value_of(graphs[row.graph].astype(float), result.labels) >= 0.999 * row.greedy_value
