from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.relations import Relation
from gdask.results.reader import StoredLists
from gdask.results.scored import SCORED
from gdask.web.live_join import LiveJoin, Member
from gdask.web.views.spanning_links import spanning_links

LEAVES, LISTED = 12, 2


def random_join(seed):
    """The context of a join in which few pairs have a score, and some leaves share a shelfmark."""
    rng = np.random.default_rng(seed)
    names = [(f"S {shelf}", str(leaf)) for leaf, shelf in enumerate(rng.integers(1 + seed % 7, size=LEAVES))]
    lists = np.array([rng.permutation(2 * LEAVES)[:LISTED] for _ in names])
    scored = np.zeros(lists.shape, SCORED)
    scored["score"] = rng.integers(4, size=lists.shape)
    known, judged = np.split(rng.permutation(LEAVES)[:8], [4])
    join = LiveJoin(
        "J",
        tuple(Member(name, number) for number, name in enumerate(names)),
        verdicts=tuple(
            SimpleNamespace(pair=(names[a], names[b]), verdict="same manuscript", disputed=False)
            for a, b in judged.reshape(-1, 2)
        ),
        known=(Relation(tuple(names[leaf] for leaf in known)),),
    )
    return SimpleNamespace(
        join=join,
        reader=SimpleNamespace(ranking=lambda queries: StoredLists(lists[queries], scored[queries])),
        run_index=SimpleNamespace(
            name=names.__getitem__, details=pd.DataFrame(names, columns=["shelfmark", "leaf"])
        ),
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_links_are_those_that_a_search_of_all_pairs_finds(seed):
    context = random_join(seed)
    join, name = context.join, context.run_index.name
    leaves, scored = context.reader.ranking(range(LEAVES))

    def weakness(pair):
        names = set(map(name, pair))
        scores = [score for a, b in (pair, pair[::-1]) for score in scored["score"][a, leaves[a] == b]]
        is_judged = any(names == set(each.pair) for each in join.verdicts)
        return not names.issubset(join.known[0].leaves), not is_judged, -max(scores, default=-np.inf)

    parts = DisjointSet(range(LEAVES))
    pairs = sorted(combinations(range(LEAVES), 2), key=weakness)
    expected = {(a, b) for a, b in pairs if name(a)[0] != name(b)[0] and parts.merge(a, b)}
    links = spanning_links(context)
    assert set(zip(links.first, links.second, strict=True)) == expected
