"""Reads the scores among the queries' candidates from the candidates' own lists.

Most candidates attract no other and can be in no group, so they are set aside before any pair is looked up.
A list names one leaf a shelfmark, and so does a graph.
"""

from typing import NamedTuple

import numpy as np

from gdask.grouping.labels import label_trees, singletons, union
from gdask.grouping.split_graphs import SplitGraphs
from gdask.kernels import kernel
from gdask.matching.ranking import NONE


class Lists(NamedTuple):
    """The last arguments of the kernels that look into every leaf's list."""

    head_starts: np.ndarray  # see `Heads`
    head_leaves: np.ndarray
    head_scores: np.ndarray
    leaves: np.ndarray
    scores: np.ndarray
    shelf: np.ndarray
    vertex_of: np.ndarray  # scratch space, with NONE for each shelfmark before and after a call


@kernel()
def possible_components(
    vertices: np.ndarray,
    starts: np.ndarray,
    tied: np.ndarray,
    is_drawn: np.ndarray,
    least: float,
    head_starts: np.ndarray,
    head_leaves: np.ndarray,
    head_scores: np.ndarray,
    leaves: np.ndarray,
    scores: np.ndarray,
    shelf: np.ndarray,
    vertex_of: np.ndarray,
) -> np.ndarray:
    """Label the vertices so that no two of one graph with different labels can score above `least`.

    Graph g has the vertices `starts[g]:starts[g + 1]`, of which the first is its query. Each other is also
    labelled as the vertex that it is `tied` to, and as the query if it `is_drawn`.
    """
    labels, best = singletons(len(vertices)), np.empty(len(vertices), np.float32)
    for graph in range(len(starts) - 1):
        query, stop = starts[graph], starts[graph + 1]
        crowded = stop
        for vertex in range(query + 1, stop):
            vertex_of[shelf[vertices[vertex]]] = vertex
            # With no branch here, the cache misses overlap.
            best[vertex] = head_scores[head_starts[vertices[vertex]]]
        for vertex in range(query + 1, stop):
            if tied[vertex] != vertex:
                union(labels, vertex, tied[vertex])
            if is_drawn[vertex]:
                union(labels, vertex, query)
            if -np.inf < best[vertex] <= least:
                continue
            leaf, ends_attractive = vertices[vertex], True
            head, length = head_starts[leaf], head_starts[leaf + 1] - head_starts[leaf]
            for rank in range(scores.shape[1]):
                score = head_scores[head + rank] if rank < length else scores[leaf, rank]
                if score <= least:
                    ends_attractive = score == -np.inf
                    break
                listed = head_leaves[head + rank] if rank < length else leaves[leaf, rank]
                other = vertex_of[shelf[listed]] + 0  # as wide as `union` takes it
                if other != NONE and labels[other] != labels[vertex]:
                    union(labels, vertex, other)
            if ends_attractive:  # Two such lists may have left each other out.
                crowded = min(crowded, vertex)
                union(labels, vertex, crowded)
        for vertex in range(query + 1, stop):
            vertex_of[shelf[vertices[vertex]]] = NONE
    label_trees(labels)
    return labels


def link_scores(graphs: SplitGraphs, vertices: np.ndarray, lists: Lists) -> tuple[np.ndarray, np.ndarray]:
    """The score of each link, and whether neither end lists the other. It is then the most that it can be.

    `vertices` holds each vertex's leaf. The links of one that is NONE get no meaningful score.
    """
    shape = graphs.ends.shape
    found, is_listed = np.full(shape, np.nan, np.float32), np.zeros(shape, bool)
    floors = np.zeros(len(vertices), np.float32)
    _look_up(vertices, *graphs.by_component, graphs.link_starts, found, is_listed, floors, *lists)
    ours, theirs = np.where(np.isnan(found), floors[graphs.ends], found)
    is_unlisted = ~(is_listed[0] | is_listed[1])
    cases = [is_unlisted, is_listed[0] & is_listed[1], is_listed[0]]
    return np.select(cases, [np.minimum(ours, theirs), (ours + theirs) / 2, ours], theirs), is_unlisted


@kernel()
def _look_up(
    vertices: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    link_starts: np.ndarray,
    found: np.ndarray,
    is_listed: np.ndarray,
    floors: np.ndarray,
    head_starts: np.ndarray,
    head_leaves: np.ndarray,
    head_scores: np.ndarray,
    leaves: np.ndarray,
    scores: np.ndarray,
    shelf: np.ndarray,
    vertex_of: np.ndarray,
) -> None:
    """For both ends of each link, find the score of the other's shelfmark, and whether by that very leaf.

    A vertex's floor is the last score that was read of its list: the lowest, if any shelfmark is missing.
    """
    for component in range(len(starts) - 1):
        start, stop = starts[component], starts[component + 1]
        first = start + (vertices[members[start]] == NONE)
        for ours in range(first, stop):
            vertex_of[shelf[vertices[members[ours]]]] = ours
        for ours in range(first, stop):
            vertex, missing = members[ours], stop - first - 1
            leaf = vertices[vertex]
            head, length = head_starts[leaf], head_starts[leaf + 1] - head_starts[leaf]
            for rank in range(scores.shape[1]):
                if not missing:
                    break
                listed = head_leaves[head + rank] if rank < length else leaves[leaf, rank]
                if listed == NONE:
                    break
                floors[vertex] = head_scores[head + rank] if rank < length else scores[leaf, rank]
                theirs = vertex_of[shelf[listed]] + 0
                if theirs != NONE:
                    end = int(ours < theirs)
                    link = link_starts[members[max(ours, theirs)]] + min(ours, theirs) - start
                    found[end, link], is_listed[end, link] = (
                        floors[vertex],
                        vertices[members[theirs]] == listed,
                    )
                    missing -= 1
        for ours in range(first, stop):
            vertex_of[shelf[vertices[members[ours]]]] = NONE
