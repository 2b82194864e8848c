"""Finds and ranks the groups among a query's candidates."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdask.arrays import offsets
from gdask.grouping.clique_scores import score_cliques
from gdask.grouping.consolidate import consolidate_weights
from gdask.grouping.weights import validate_weights

QUERY = 0


class QueryGroups(NamedTuple):
    """Cliques of two or more vertices, all believed to be linked. Each array has a value for each member."""

    numbers: np.ndarray  # of its group, from 1
    members: np.ndarray  # vertex indices: the query if it is one of them, then by falling belief
    beliefs: np.ndarray  # the mean over its links in the group; not a probability


def query_groups(log_odds: ArrayLike) -> QueryGroups:
    """Return the maximal cliques of a graph whose vertex 0 is the query; those with the query come first.

    Cliques that hold a whole part of the best partition come before any others, and then the greater sum of
    log-odds. One that has more than half of its members in a better one is left out.
    """
    weights = validate_weights(log_odds)
    result = consolidate_weights(weights)
    cliques = result.cliques
    sizes = np.fromiter(map(len, cliques), np.int64)
    starts, members = offsets(sizes), np.fromiter(chain.from_iterable(cliques), np.int64)
    values, beliefs = score_cliques(weights, result.beliefs, members, starts)

    best_first = np.argsort(-values, kind="stable")
    if np.bincount(members).max(initial=0) > 1:
        best_first = np.array(distinct_cliques(cliques, best_first.tolist(), result.labels))
    best_first = best_first[np.argsort(members[starts[best_first]] != QUERY, kind="stable")]
    numbers = np.zeros(len(cliques), np.int32)
    numbers[best_first] = np.arange(1, len(best_first) + 1)
    numbers = numbers.repeat(sizes)
    order = np.lexsort((-beliefs, members != QUERY, numbers))[np.count_nonzero(numbers == 0) :]
    return QueryGroups(numbers[order], members[order], beliefs[order])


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
