"""Chooses the pairs that hold a join together."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.results.scored import UNSCORED
from gdask.web.request_context import RequestContext
from gdask.web.scored_pairs import ScoredPairs


def spanning_links(context: RequestContext) -> ScoredPairs:
    """A join's strongest spanning tree, by known and confirmed links where it can be.

    Judging its pairs judges the whole join. The known come first, then the rest by score.
    """
    reader, join, members = context.reader, context.join, context.join.leaves
    scored = np.full((len(members), len(members)), UNSCORED)
    for row, member in enumerate(members.tolist()):
        ranking = reader.ranking(range(member, member + 1))
        inside = np.isin(ranking.leaves, members)
        columns = np.searchsorted(members, ranking.leaves[inside])
        scored[row, columns] = ranking.scored[inside]
    shelves = context.run_index.details["shelfmark"].take(members).factorize()[0]
    first, second = np.nonzero(np.triu(shelves[:, None] != shelves))
    scores = np.nan_to_num(scored["score"], nan=-np.inf)
    listed = np.where(scores >= scores.T, scored, scored.T)[first, second]

    rows = {context.run_index.name(leaf): row for row, leaf in enumerate(members.tolist())}
    by_lists = join.linked(join.known, ())
    roots: dict[object, int] = {}
    listed_in = np.array([roots.setdefault(by_lists[name], row) for name, row in rows.items()], int)
    known, said = listed_in[first] == listed_in[second], np.zeros(scored.shape, int)
    for verdict in join.verdicts:
        if verdict.verdict == "same manuscript":
            said[*sorted(map(rows.__getitem__, verdict.pair))] = 1 if verdict.disputed else 2
    parts, tree = DisjointSet(range(len(members))), []
    for edge in np.lexsort((-listed["score"], -said[first, second], ~known)).tolist():
        if parts.merge(int(first[edge]), int(second[edge])):
            tree.append(edge)
        if parts.n_subsets == 1:
            break
    edges = np.array(tree, int)
    edges = edges[np.lexsort((edges, -listed["score"][edges], ~known[edges]))]
    return ScoredPairs(
        members[first[edges]], members[second[edges]], listed[edges], np.zeros(len(edges), int)
    )
