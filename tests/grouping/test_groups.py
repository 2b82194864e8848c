import numpy as np
import pytest

from gdask.grouping.clique_scores import MAX_BELIEF
from gdask.grouping.consolidate import KNOWN_LINK, consolidate
from gdask.grouping.groups import distinct_cliques, query_groups
from tests.grouping.graphs import graph_of, planted_graph, random_graph


def members_of(log_odds):
    numbers, members, _ = query_groups(log_odds)
    assert (np.diff(numbers) >= 0).all()
    return [members[numbers == number].tolist() for number in range(1, numbers.max(initial=0) + 1)]


def test_the_querys_group_comes_first_and_members_follow_by_belief():
    links = {(0, 5): 1, (0, 6): 2, (5, 6): 4, (1, 2): 3, (3, 4): 9}
    assert members_of(graph_of(8, links)) == [[0, 6, 5], [3, 4], [1, 2]]
    assert query_groups(graph_of(8, links)).beliefs.tolist() == [1.5, 3, 2.5, 9, 9, 3, 3]


@pytest.mark.parametrize("n", [0, 1, 2, 401])
def test_strangers_form_no_group(n):
    assert members_of(graph_of(n, {})) == []


def test_a_known_link_does_not_drown_a_members_belief():
    group = query_groups(graph_of(3, {(0, 2): KNOWN_LINK, (0, 1): 2, (1, 2): 4}))
    assert group.members.tolist() == [0, 2, 1]
    assert group.beliefs.tolist() == [(MAX_BELIEF + 2) / 2, (MAX_BELIEF + 4) / 2, 3]


def test_faint_joins_in_heavy_noise_give_one_group_each():
    groups = members_of(planted_graph(np.arange(400) // 100, within=1, between=-1))
    assert sorted(map(sorted, groups)) == np.arange(400).reshape(4, 100).tolist()


def test_groups_are_cliques_and_the_querys_own_part_leads():
    for seed in range(200):
        weights = random_graph(12, seed, spread=100)
        result = consolidate(weights)
        groups = list(map(set, members_of(weights)))
        assert all(tuple(sorted(group)) in result.cliques for group in groups)
        has_query = [0 in group for group in groups]
        assert has_query == sorted(has_query, reverse=True)
        own = set(np.flatnonzero(result.labels == result.labels[0]))
        assert len(own) == 1 or own <= groups[0]


def test_near_copies_of_a_better_clique_are_left_out():
    labels = np.array([0, 0, 0, 1, 1, 1, 1, 2, 3])
    cliques = [(3, 4, 5, 7), (3, 4, 5, 6), (3, 4, 6, 8), (0, 1, 7), (0, 1, 2), (0, 8)]
    kept = distinct_cliques(cliques, list(range(6)), labels)
    assert [cliques[index] for index in kept] == [(0, 1, 2), (0, 8), (3, 4, 5, 6)]
