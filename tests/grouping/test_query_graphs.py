"""Setting aside the candidates that attract nothing changes no group."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gdask.grouping import graphs
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import Constraints
from gdask.matching.top_k import TopK

LEAVES = 60


def graph_of(seed, top, strangers):
    rng = np.random.default_rng(seed)
    hands, shelf = rng.integers(25, size=LEAVES), np.cumsum(rng.random(LEAVES) < 0.8, dtype=np.int32)
    scores = np.triu(rng.normal(np.where(hands[:, None] == hands, 5, strangers), 2), 1).astype(np.float32)
    scores += scores.T
    best = TopK(shelf, shelf, top)
    best.add(scores, slice(0, LEAVES))
    joins, apart = rng.integers(LEAVES, size=(2, seed % 5, 2), dtype=np.int32)
    known = Constraints(LEAVES, joins, apart, joins[:0])
    return graphs.MatchGraph(
        best.ranking(), shelf, Calibration(2, -3), known, lambda some: scores[np.ix_(some, some)]
    )


@given(st.integers(0, 1000), st.sampled_from([2, 8, LEAVES]), st.sampled_from([-6, -2]))
def test_the_groups_are_those_of_the_graph_of_all_candidates(seed, top, strangers):
    class Whole(graphs.MatchGraph):
        def _components(self, candidates, is_drawn):
            return np.zeros(len(candidates), np.int64)

    graph = graph_of(seed, top, strangers)
    whole = Whole(**vars(graph))
    for query in range(0, LEAVES, 7):
        ours, theirs = (each.groups(query, graph.ranking[query : query + 1], None) for each in (graph, whole))
        np.testing.assert_array_equal(ours[0], theirs[0])
        np.testing.assert_array_equal(ours[1], theirs[1])


def test_loners_are_not_among_the_vertices():
    graph = graph_of(0, LEAVES, -12)
    vertices, _ = graph.query_graph(0, graph.ranking[:1], None)
    assert 10 < len(vertices) < np.count_nonzero(graph.ranking.leaves[0] >= 0)
