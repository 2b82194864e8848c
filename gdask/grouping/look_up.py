"""Reads the scores among a query's candidates from their own lists.

Most candidates attract no other and can be in no group, so they are set aside before any pair is looked up.
A list names one leaf a shelfmark, and so does a graph. `vertex_of` is scratch space, with NONE for each
shelfmark before and after a call.
"""

import numpy as np

from gdask.grouping.labels import label_trees, union
from gdask.kernels import kernel
from gdask.matching.ranking import NONE
from gdask.matching.top_k import listed_count


@kernel()
def possible_components(
    vertices: np.ndarray,
    tied: np.ndarray,
    least: float,
    leaves: np.ndarray,
    scores: np.ndarray,
    shelf: np.ndarray,
    vertex_of: np.ndarray,
) -> np.ndarray:
    """Label the vertices so that no two with different labels can score above `least`.

    Each is also labelled as the vertex that it is `tied` to.
    """
    count = len(vertices)
    labels, crowded = np.arange(count), count
    for vertex in range(count):
        vertex_of[shelf[vertices[vertex]]] = vertex
    for vertex in range(count):
        union(labels, vertex, tied[vertex])
        leaf, ends_attractive = vertices[vertex], True
        for rank in range(scores.shape[1]):
            if scores[leaf, rank] <= least:
                ends_attractive = leaves[leaf, rank] == NONE
                break
            other = vertex_of[shelf[leaves[leaf, rank]]] + 0  # as wide as `union` takes it
            if other != NONE:
                union(labels, vertex, other)
        if ends_attractive:  # Two such lists may have left each other out.
            crowded = min(crowded, vertex)
            union(labels, vertex, crowded)
    for vertex in range(count):
        vertex_of[shelf[vertices[vertex]]] = NONE
    label_trees(labels)
    return labels


@kernel()
def look_up(
    vertices: np.ndarray,
    labels: np.ndarray,
    leaves: np.ndarray,
    scores: np.ndarray,
    shelf: np.ndarray,
    vertex_of: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each pair with one label, and whether neither lists the other.

    The score is then the most that it can be. That of any other pair is −∞.
    """
    count = len(vertices)
    found, unlisted = np.empty((count, count), np.float32), np.empty((count, count), np.bool_)
    for vertex in range(count):
        vertex_of[shelf[vertices[vertex]]] = vertex
    for vertex in range(count):
        leaf = vertices[vertex]
        length, missing = listed_count(leaves[leaf]), -1
        floor = scores[leaf, length - 1] if length else 0
        for other in range(count):
            unlisted[vertex, other] = labels[other] == labels[vertex]
            found[vertex, other] = floor if unlisted[vertex, other] else -np.inf
            missing += unlisted[vertex, other]
        for rank in range(length):
            if not missing:
                break
            other = vertex_of[shelf[leaves[leaf, rank]]]
            if other != NONE and labels[other] == labels[vertex]:
                found[vertex, other], missing = scores[leaf, rank], missing - 1
                unlisted[vertex, other] = vertices[other] != leaves[leaf, rank]
    for one in range(count):
        vertex_of[shelf[vertices[one]]], unlisted[one, one] = NONE, False
        for other in range(one):
            ours, theirs = found[one, other], found[other, one]
            if unlisted[one, other] == unlisted[other, one]:
                ours = min(ours, theirs) if unlisted[one, other] else (ours + theirs) / 2
            elif unlisted[one, other]:
                ours = theirs
            found[one, other] = found[other, one] = ours
            unlisted[one, other] = unlisted[other, one] = unlisted[one, other] and unlisted[other, one]
    return found, unlisted
