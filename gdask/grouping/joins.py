"""Partitions a whole collection into joins, from its scored pairs."""

import numpy as np
from numpy.typing import ArrayLike

from gdask.grouping.components import components
from gdask.grouping.labels import compact
from gdask.grouping.local_search import adjacency_lists, move_bundles, strongest_links
from gdask.grouping.weights import KNOWN_LINK

MAX_PASSES = 100  # each reads every pair twice; fewer than ten are usual


def partition(
    leaves: int, first: ArrayLike, second: ArrayLike, log_odds: ArrayLike, absent: float
) -> np.ndarray:
    """Label the leaves so that the sum of log-odds within parts is high: no move or merger raises it.

    Pair p links leaves `first[p]` and `second[p]`, and is listed once; any other pair has log-odds
    `absent`. Leaves linked by KNOWN_LINK or more stay together. Leaves linked by its negative or less
    stay apart, unless known joins chain them together. Labels count from 0 in order of first
    appearance, and a loner has its own. The order of the pairs does not matter.
    """
    first, second, log_odds = _validate_pairs(leaves, first, second, log_odds)
    if not -np.inf < absent <= 0:
        raise ValueError(f"absent must be finite and not positive, but is {absent}.")
    units = components(leaves, first, second, log_odds >= KNOWN_LINK)
    component = components(leaves, first, second, log_odds > 0)
    starts, others, weights = adjacency_lists(units, component, first, second, log_odds)
    weights[weights <= -KNOWN_LINK] = -np.inf
    sizes = np.bincount(units)

    # Surest first, so that a doubtful leaf meets groups that have already formed.
    strongest = strongest_links(len(sizes), starts, weights)
    order = np.argsort(-strongest, kind="stable")[: np.count_nonzero(strongest)]
    singly = np.arange(len(sizes))
    labels = singly.copy()
    for _ in range(MAX_PASSES):
        moves = move_bundles(starts, others, weights, sizes, float(absent), singly, order, labels)
        compact(labels)
        parts = np.flatnonzero(np.bincount(labels) > 1)
        moves += move_bundles(starts, others, weights, sizes, float(absent), labels.copy(), parts, labels)
        compact(labels)
        if not moves:
            break
    return labels[units]


def _validate_pairs(
    leaves: int, first: ArrayLike, second: ArrayLike, log_odds: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Check and convert the pairs, since the kernels index without bounds checks."""
    first, second, log_odds = np.asarray(first), np.asarray(second), np.asarray(log_odds, np.float32)
    if first.ndim != 1 or not first.shape == second.shape == log_odds.shape:
        raise ValueError("first, second and log_odds must be vectors of one length.")
    for ends in (first, second):
        if ends.size and (ends.dtype.kind not in "iu" or ends.min() < 0 or ends.max() >= leaves):
            raise ValueError(f"first and second must be whole numbers from 0 to {leaves - 1}.")
    if np.isnan(log_odds).any():
        raise ValueError("log_odds must not hold NaN.")
    return (
        np.ascontiguousarray(first, np.int32),
        np.ascontiguousarray(second, np.int32),
        np.ascontiguousarray(log_odds),
    )
