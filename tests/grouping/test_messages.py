from itertools import combinations, product

import numpy as np
import pytest

from gdask.grouping.messages import bound_decrease, index_slots, sweep
from gdask.grouping.propagation import propagate
from tests.grouping.graphs import best_value, random_graph

CONSISTENT = np.array([links for links in product([0, 1], repeat=3) if sum(links) != 2])


@pytest.mark.parametrize("seed", range(10))
def test_no_sweep_raises_the_bound(seed):
    m = 7
    graph = random_graph(m, seed)
    weights, beliefs = graph.ravel(), graph.ravel().copy()
    links = np.array(
        [i * m + j for corners in combinations(range(m), 3) for i, j in combinations(corners, 2)]
    )
    shares = np.zeros(len(links))
    index = index_slots(links, np.full(m * m, -1, np.int32))
    bounds = [np.triu(graph).clip(0).sum()]
    for _ in range(30):
        sweep(weights, beliefs, shares, *index)
        kept = np.triu(graph).ravel() - np.bincount(links, shares, m * m)
        bounds.append(kept.clip(0).sum() + (shares.reshape(-1, 3) @ CONSISTENT.T).max(axis=1).sum())
        assert bounds[0] - bound_decrease(weights, shares, *index) == pytest.approx(bounds[-1])
    assert np.diff(bounds).max() < 1e-9
    assert best_value(graph) - 1e-9 <= bounds[-1] < bounds[0]


@pytest.mark.parametrize("m", [10, 65, 130])
def test_no_round_of_new_triangles_raises_the_bound(m):
    _, bounds = propagate(random_graph(m, seed=m, mean=-1))
    assert len(bounds) > 2
    assert np.diff(bounds).max() < 1e-9
