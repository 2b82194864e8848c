"""Finds and ranks the groups among the candidates of many queries at once."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdask.arrays import offsets, runs
from gdask.grouping.clique_scores import score_cliques
from gdask.grouping.components import components
from gdask.grouping.consolidate import consolidate_weights
from gdask.grouping.labels import members_by_part
from gdask.grouping.split_graphs import SplitGraphs
from gdask.grouping.weights import validate_weights

QUERY = 0


class QueryGroups(NamedTuple):
    """Cliques of two or more vertices, all believed to be linked. Each array has a value for each member."""

    numbers: np.ndarray  # of its group, from 1 in each graph
    members: np.ndarray  # vertex indices: the query if it is one of them, then by falling belief
    beliefs: np.ndarray  # the mean over its links in the group; not a probability


class _Cliques(NamedTuple):
    """The maximal cliques of some graphs, and the solution that they come from."""

    members: np.ndarray  # of each clique in turn, rising
    sizes: np.ndarray
    beliefs: np.ndarray  # of each link
    parts: np.ndarray  # each vertex's part of the best partition, named by a vertex of its graph


def query_groups(log_odds: ArrayLike) -> QueryGroups:
    """`split_groups` for one graph, given as a matrix whose vertex 0 is the query."""
    weights = validate_weights(log_odds)
    graph = SplitGraphs(np.array([0, len(weights)]), np.zeros(len(weights), np.int64))
    return split_groups(graph, weights[tuple(graph.ends)])


def split_groups(graphs: SplitGraphs, log_odds: np.ndarray) -> QueryGroups:
    """Return the maximal cliques of each graph in turn, given its links' log-odds; the query's come first.

    Cliques that hold a whole part of the best partition come before any others, and then the greater sum of
    log-odds. One that has more than half of its members in a better one is left out.
    """
    weights = log_odds.astype(np.float64)
    cliques = _cliques(graphs, weights)
    members, sizes, starts = cliques.members, cliques.sizes, offsets(cliques.sizes)
    values, beliefs = score_cliques(
        weights, cliques.beliefs, graphs.link_starts[members], graphs.positions[members], starts
    )
    firsts = members[starts[:-1]]
    owners = graphs.graphs[firsts]
    ranked = _without_repeats(graphs, cliques, np.lexsort((firsts, -sizes, -values, owners)))
    ranked = ranked[np.lexsort((~graphs.is_query[firsts[ranked]], owners[ranked]))]

    serial = np.arange(len(ranked))
    numbers = (serial - np.searchsorted(owners[ranked], owners[ranked]) + 1).repeat(sizes[ranked])
    shown = runs(starts[ranked], sizes[ranked])
    precedence = np.where(graphs.is_query[members[shown]], -np.inf, -beliefs[shown])
    # Complex numbers sort by their real part and then the other, several times faster than `lexsort`.
    keys = np.stack([serial.repeat(sizes[ranked]), precedence], axis=1).view(complex)[:, 0]
    shown = shown[np.argsort(keys, kind="stable")]
    return QueryGroups(numbers.astype(np.int32), members[shown], beliefs[shown])


def _cliques(graphs: SplitGraphs, weights: np.ndarray) -> _Cliques:
    """Split by the attractive links, and consolidate only the pieces that are not cliques as they stand."""
    ends = graphs.ends.astype(np.int32)
    labels = components(len(graphs.components), ends[0], ends[1], weights > 0)
    members, starts = members_by_part(labels, int(labels.max(initial=-1)) + 1)
    (of_later, of_earlier), sizes = labels[graphs.ends], np.diff(starts)
    is_within, is_contested = of_later == of_earlier, np.zeros(len(sizes), bool)
    is_contested[of_later[is_within & (weights <= 0)]] = True
    is_clique = ~is_contested & (sizes > 1)
    found, found_sizes = [members[is_clique.repeat(sizes)]], sizes[is_clique].tolist()
    beliefs, parts = weights.copy(), members[starts[labels]]
    contested = np.flatnonzero(is_within & is_contested[of_later])
    for links, vertices, (later, earlier) in graphs.by_graph(contested):
        matrix = np.zeros((len(vertices),) * 2)
        matrix[later, earlier] = matrix[earlier, later] = weights[links]
        result = consolidate_weights(matrix)
        beliefs[links], parts[vertices] = result.beliefs[later, earlier], vertices[result.labels]
        found.append(vertices[list(chain.from_iterable(result.cliques))])
        found_sizes += map(len, result.cliques)
    return _Cliques(np.concatenate(found), np.array(found_sizes, np.int64), beliefs, parts)


def _without_repeats(graphs: SplitGraphs, cliques: _Cliques, ranked: np.ndarray) -> np.ndarray:
    """Apply `distinct_cliques` to each graph whose cliques overlap. `ranked` lists them graph by graph."""
    starts, is_kept, ranked = offsets(cliques.sizes), np.ones(len(ranked), bool), ranked.copy()
    owners = graphs.graphs[cliques.members[starts[ranked]]]
    for graph in np.unique(graphs.graphs[np.flatnonzero(np.bincount(cliques.members) > 1)]):
        (start, stop), (first, last) = np.searchsorted(owners, [graph, graph + 1]), graphs.starts[graph:][:2]
        own = ranked[start:stop]
        listed = [tuple((cliques.members[starts[each] : starts[each + 1]] - first).tolist()) for each in own]
        kept = own[distinct_cliques(listed, list(range(len(own))), cliques.parts[first:last] - first)]
        own[: len(kept)], is_kept[start + len(kept) : stop] = kept, False
    return ranked[is_kept]


def distinct_cliques(cliques: list[tuple[int, ...]], best_first: list[int], labels: np.ndarray) -> list[int]:
    """Return the indices of the cliques that do not mostly repeat a better one.

    The query's go first, so that no other displaces them.
    """
    part_of, part_sizes = labels.tolist(), np.bincount(labels).tolist()

    def precedence(index: int) -> tuple[bool, bool]:
        held = Counter(part_of[vertex] for vertex in cliques[index])
        parts = [part_of[QUERY]] if QUERY in cliques[index] else held
        return QUERY not in cliques[index], not any(1 < held[part] == part_sizes[part] for part in parts)

    kept = []
    shown_in: list[list[int]] = [[] for _ in part_of]
    for index in sorted(best_first, key=precedence):
        overlaps = Counter(chain.from_iterable(shown_in[vertex] for vertex in cliques[index]))
        if 2 * max(overlaps.values(), default=0) <= len(cliques[index]):
            kept.append(index)
            for vertex in cliques[index]:
                shown_in[vertex].append(index)
    return kept
