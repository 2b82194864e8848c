"""Chooses the pairs that hold a join together."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.results.reader import RunReader
from gdask.results.scored import SCORED, UNSCORED
from gdask.web.request_context import RequestContext
from gdask.web.scored_pairs import ScoredPairs

Rows = tuple[int, int]  # two places among a join's leaves, the lower first


def spanning_links(context: RequestContext) -> ScoredPairs:
    """A join's strongest spanning tree, by known and confirmed links where it can be.

    Judging its pairs judges the whole join. The known come first, then the rest by score.
    """
    join, members = context.join, context.join.leaves
    rows = {context.run_index.name(leaf): row for row, leaf in enumerate(members.tolist())}
    by_lists = join.linked(join.known, ())
    roots: dict[object, int] = {}
    listed_in = np.array([roots.setdefault(by_lists[name], row) for name, row in rows.items()], int)
    shelves = context.run_index.details["shelfmark"].take(members).factorize()[0]
    scored = _stored_scores(context.reader, members)
    said = {
        _pair(*map(rows.__getitem__, verdict.pair)): 1 if verdict.disputed else 2
        for verdict in join.verdicts
        if verdict.verdict == "same manuscript"
    }
    # Pairs with neither a score nor a verdict all tie, so only enough to link the leaves are considered.
    spare = [*_first_links(shelves, listed_in), *_first_links(shelves, np.zeros_like(listed_in))]
    pairs = sorted(pair for pair in {*scored, *said, *spare} if shelves[pair[0]] != shelves[pair[1]])
    first, second = np.array(pairs, int).reshape(-1, 2).T
    listed = np.array([scored.get(pair, UNSCORED) for pair in pairs], SCORED)
    known, support = listed_in[first] == listed_in[second], np.array([said.get(pair, 0) for pair in pairs])

    parts, tree = DisjointSet(range(len(members))), []
    for edge in np.lexsort((-listed["score"], -support, ~known)).tolist():
        if parts.merge(*pairs[edge]):
            tree.append(edge)
        if parts.n_subsets == 1:
            break
    edges = np.array(tree, int)
    edges = edges[np.lexsort((edges, -listed["score"][edges], ~known[edges]))]
    return ScoredPairs(
        members[first[edges]], members[second[edges]], listed[edges], np.zeros(len(edges), int)
    )


def _stored_scores(reader: RunReader, members: np.ndarray) -> dict[Rows, np.ndarray]:
    """The SCORED of each pair that is in either member's list: the higher, if it is in both."""
    best: dict[Rows, np.ndarray] = {}
    for row, member in enumerate(members.tolist()):
        ranking = reader.ranking(range(member, member + 1))
        columns = np.searchsorted(members, ranking.leaves).clip(max=len(members) - 1)
        inside = members[columns] == ranking.leaves
        for column, scored in zip(columns[inside].tolist(), ranking.scored[inside], strict=True):
            if (pair := _pair(row, column)) not in best or scored["score"] > best[pair]["score"]:
                best[pair] = scored
    return best


def _first_links(shelves: np.ndarray, labels: np.ndarray) -> Iterator[Rows]:
    """Each row with the first that has its label and another shelfmark. These span each label's rows."""
    firsts: dict[int, dict[int, int]] = defaultdict(dict)  # by label, then shelfmark
    described = list(enumerate(zip(labels.tolist(), shelves.tolist(), strict=True)))
    for row, (label, shelf) in described:
        firsts[label].setdefault(shelf, row)
    for row, (label, shelf) in described:
        yield from islice((_pair(row, first) for other, first in firsts[label].items() if other != shelf), 1)


def _pair(a: int, b: int) -> Rows:
    return min(a, b), max(a, b)
