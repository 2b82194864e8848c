"""Partitions as arrays of labels, and the union-find forest that builds them."""

import numpy as np

from gdask.kernels import inner, kernel, zeros


@inner()
def singletons(count: int) -> np.ndarray:
    """A forest in which each vertex is a tree. `np.arange` is slow to compile."""
    parents = np.empty(count, np.int64)
    for i in range(count):
        parents[i] = i
    return parents


@kernel()
def union(parents: np.ndarray, i: int, j: int) -> None:
    """Put two vertices in one tree of a forest that began as `singletons`. A root is its tree's least."""
    while parents[i] != parents[j]:
        if parents[i] < parents[j]:
            i, j = j, i
        above = parents[i]
        parents[i] = parents[j]
        i = above


@kernel()
def label_trees(parents: np.ndarray) -> int:
    """Turn the forest into compact labels, in place, and count them."""
    for i in range(len(parents)):
        parents[i] = parents[parents[i]]
    return compact(parents)


@kernel()
def compact(labels: np.ndarray) -> int:
    """Renumber labels (none above twice their count) from 0 in order of first appearance; count the parts."""
    number = zeros(2 * len(labels) + 1, np.int64)
    parts = 0
    for i, label in enumerate(labels):
        if number[label] == 0:
            parts += 1
            number[label] = parts
        labels[i] = number[label] - 1
    return parts


@kernel()
def members_by_part(labels: np.ndarray, parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort vertices by part: part p's, in order, are `members[starts[p]:starts[p + 1]]`."""
    starts = zeros(parts + 2, np.int64)
    for label in labels:
        starts[label + 2] += 1
    for part in range(parts):
        starts[part + 2] += starts[part + 1]
    members = np.empty(len(labels), np.int64)
    for i, label in enumerate(labels):
        members[starts[label + 1]] = i
        starts[label + 1] += 1
    return members, starts[: parts + 1]
