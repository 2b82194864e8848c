"""Grouping many queries at once, component by component, gives each the groups of its whole graph."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gdask.grouping import graphs
from gdask.grouping.groups import query_groups
from gdask.grouping.listed_pairs import ABSENT
from gdask.grouping.weights import KNOWN_LINK
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import DUPLICATE, JOIN, Constraints
from gdask.matching.heads import Heads
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.top_k import TopK

LEAVES, HEAD = 60, 3


def graph_of(seed, top, strangers):
    rng = np.random.default_rng(seed)
    hands, shelf = rng.integers(25, size=LEAVES), np.cumsum(rng.random(LEAVES) < 0.8, dtype=np.int32)
    scores = np.triu(rng.normal(np.where(hands[:, None] == hands, 5, strangers), 2), 1).astype(np.float32)
    scores += scores.T
    best = TopK(shelf, shelf, top)
    best.add(scores + rng.normal(0, 0.3, scores.shape).astype(np.float32), slice(0, LEAVES))
    joins, apart, copies = rng.integers(LEAVES, size=(3, seed % 5, 2), dtype=np.int32)
    known, lists = Constraints(LEAVES, joins, apart, copies[:1]), best.ranking()
    # Cut short, so that many look-ups go on into the lists.
    heads = Heads.of([Ranking(lists.leaves[:, :HEAD], lists.scores[:, :HEAD])], Calibration(2, -3))
    return graphs.MatchGraph(
        lists, shelf, Calibration(2, -3), known, lambda some: scores[np.ix_(some, some)], heads
    )


def flags_of(graph, one, other):
    return graph.constraints.of(np.array([one]), np.array([other]))[0]


def listed_log_odds(graph, one, other):
    """By the two leaves' lists. If neither names the other leaf, they give only a ceiling."""
    named, ceilings = [], []
    for ours, theirs in ((one, other), (other, one)):
        leaves, scores = (
            each[ours][graph.ranking.leaves[ours] != NONE] for each in vars(graph.ranking).values()
        )
        named += list(scores[leaves == theirs])
        ceilings.append([*scores[graph.shelf[leaves] == graph.shelf[theirs]], scores[-1]][0])
    log_odds = graph.calibration.log_odds(np.mean(named) if named else min(ceilings))
    if named or log_odds <= 0:
        return log_odds
    return min(log_odds, graph.calibration.log_odds(graph.score_among([one, other])[0, 1]))


def whole_graph(graph, query, least_score):
    """The query and all its candidates, and their log-odds, pair by pair."""
    partners = {}
    for partner in graph.constraints.partners(query):
        partners.setdefault(graph.shelf[partner], partner)
    to_query = dict.fromkeys(partners.values(), 0) | {
        leaf: graph.calibration.log_odds(score)
        for leaf, score in zip(graph.ranking.leaves[query], graph.ranking.scores[query], strict=True)
        if score > least_score
        and graph.shelf[leaf] not in partners
        and not flags_of(graph, query, leaf) & DUPLICATE
    }
    vertices = np.array([query, *to_query])
    log_odds = np.full((len(vertices),) * 2, ABSENT)
    for a, b in zip(*np.tril_indices(len(vertices), -1), strict=True):
        if flags := flags_of(graph, vertices[a], vertices[b]):
            log_odds[a, b] = KNOWN_LINK if flags & JOIN else -KNOWN_LINK
        else:
            log_odds[a, b] = listed_log_odds(graph, *vertices[[a, b]]) if b else to_query[vertices[a]]
        log_odds[b, a] = log_odds[a, b]
    return vertices, log_odds


@given(
    st.integers(0, 1000),
    st.sampled_from([2, 8, LEAVES]),
    st.sampled_from([-6, -2]),
    st.sampled_from([None, -3]),
)
def test_the_groups_are_those_of_the_graph_of_all_candidates(seed, top, strangers, least_score):
    graph = graph_of(seed, top, strangers)
    queries = np.array([seed % LEAVES, *graph.constraints.stated.pairs[:2, 0]])
    counts, members, beliefs = graph.groups_of(queries, graph.ranking[queries], least_score)
    for query, own in zip(queries, np.split(np.arange(len(members)), np.cumsum(counts)[:-1]), strict=True):
        vertices, log_odds = whole_graph(graph, query, least_score or -np.inf)
        expected = query_groups(log_odds)
        np.testing.assert_array_equal(members[own].T, [expected.numbers, vertices[expected.members]])
        np.testing.assert_array_equal(beliefs[own], expected.beliefs)


def test_batches_of_any_size_give_the_same_groups(monkeypatch):
    graph, queries = graph_of(4, 20, -2), np.arange(LEAVES)
    together = graph.groups_of(queries, graph.ranking, None)
    monkeypatch.setattr(graphs, "LINKS_AT_ONCE", 1)
    heads = Heads.of([graph.ranking[:20], graph.ranking[20:]], graph.calibration)
    for ours, theirs in zip(
        together, replace(graph, heads=heads).groups_of(queries, graph.ranking, None), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


def test_a_query_without_candidates_has_no_groups():
    graph = graph_of(0, 8, -6)
    members, beliefs = graph.groups(NONE, graph.ranking[:1], least_score=100)
    assert (members.shape, beliefs.shape) == ((0, 2), (0,))


def test_loners_are_not_among_the_vertices():
    graph = graph_of(0, LEAVES, -12)
    vertices, _, _ = graph.query_graphs(np.array([0]), graph.ranking[:1], None)
    assert 10 < len(vertices) < np.count_nonzero(graph.ranking.leaves[0] >= 0)
