"""Known joins give way to verdicts, and no further than they must."""

from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.disputes import disputed
from gdask.annotations.overruling import overruled
from gdask.annotations.relations import Relation

LEAVES = [(name, "1") for name in "ABCDEF"]


def relations(most_leaves):
    leaves = st.lists(st.sampled_from(LEAVES), min_size=2, max_size=most_leaves, unique=True).map(tuple)
    return st.builds(Relation, leaves, st.sampled_from(["same manuscript", "no"]))


def left_of(known, judged):
    return overruled(known, judged, lambda name: [(name[0], "1")])


def test_a_known_join_loses_only_the_leaf_that_is_judged_apart_from_the_others():
    a, b, c, d = LEAVES[:4]
    (left,) = left_of([Relation((a, b, c, d))], [Relation((a, d), "no"), Relation((b, d), "same scribe")])
    assert left.leaves == (a, b, c)


@given(st.lists(relations(4), max_size=4), st.lists(relations(2), min_size=1, max_size=6))
def test_what_is_left_never_contradicts_the_verdicts_that_bind(known, judged):
    binding = [each for each, mark in zip(judged, disputed(judged), strict=True) if not mark]
    together, joins = [*left_of(known, judged), *binding], DisjointSet(LEAVES)
    for each in together:
        for pair in pairwise(each.leaves if each.kind == "same manuscript" else ()):
            joins.merge(*pair)
    parted = [pair for each in together if each.kind == "no" for pair in combinations(each.leaves, 2)]
    assert not any(joins.connected(*pair) for pair in parted)
