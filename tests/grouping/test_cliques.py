import numpy as np
import pytest

from gdask.grouping.cliques import MAX_STEPS, grow_clique, maximal_cliques
from tests.grouping.graphs import enumerate_maximal_cliques, random_graph, together


@pytest.mark.parametrize("seed", range(44))
def test_cliques_match_an_enumeration_of_all_subsets(seed):
    linked = random_graph(seed % 11, seed, mean=seed % 4 - 1) > 0
    expected = enumerate_maximal_cliques(linked)
    assert sorted(maximal_cliques(linked)) == expected
    for vertex in range(len(linked)):
        grown = grow_clique(linked, np.array([vertex]))
        assert vertex in grown
        assert grown in expected


def test_the_search_is_capped_where_cliques_are_exponentially_many():
    linked = ~together(np.arange(90) // 3)  # one vertex from each of 30 triples: 3³⁰ cliques
    cliques = maximal_cliques(linked)
    assert 0 < len(cliques) < MAX_STEPS
    assert all([vertex // 3 for vertex in clique] == list(range(30)) for clique in cliques)


def test_a_clique_deeper_than_pythons_stack_is_found():
    assert maximal_cliques(~np.eye(1500, dtype=bool)) == [tuple(range(1500))]
