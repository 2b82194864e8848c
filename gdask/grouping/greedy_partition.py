"""Partitions a dense graph by greedy merging, then by moving single vertices."""

import numpy as np

from gdask.grouping.labels import compact
from gdask.kernels import inner

MIN_GAIN = 1e-7  # below this, a gain may be rounding, and moves could go round in circles
MAX_PASSES = 50  # over all vertices; two or three are usual


@inner()
def merge_greedily(scores: np.ndarray, labels: np.ndarray) -> bool:
    """Merge the two parts with the greatest sum of scores between them while it is positive.

    Reads the upper triangle, updates `labels`, and says whether anything merged.
    """
    m = len(labels)
    parts = compact(labels)
    between = np.zeros((parts, parts))
    for i in range(m):
        for j in range(i + 1, m):
            between[labels[i], labels[j]] += scores[i, j]
    for a in range(parts):
        between[a, a] = -np.inf
        for b in range(a):
            between[a, b] = between[b, a] = between[a, b] + between[b, a]
    partner, gain = np.empty(parts, np.int64), np.empty(parts)
    for a in range(parts):
        partner[a], gain[a] = _best(between[a])
    merged = False
    while True:
        a, promised = _best(gain)
        if promised <= MIN_GAIN:
            return merged
        b = partner[a]
        # A row's best may be stale; sums that rose are found through the merged part's own row.
        if between[a, b] >= promised:
            merged = True
            for c in range(parts):
                between[a, c] = between[c, a] = between[a, c] + between[b, c]
                between[c, b] = -np.inf
            gain[b] = -np.inf
            for i in range(m):
                if labels[i] == b:
                    labels[i] = a
        partner[a], gain[a] = _best(between[a])


@inner()
def refine(weights: np.ndarray, labels: np.ndarray) -> float:
    """Move single vertices and merge parts until neither helps; return the partition's value.

    `weights` is symmetric with a zero diagonal.
    """
    m = len(labels)
    pull = np.empty(m + 1)  # the last part, at least, is empty: moving there is leaving
    for _ in range(MAX_PASSES):
        moved = False
        for i in range(m):
            pull[:] = 0
            for j in range(m):
                pull[labels[j]] += weights[i, j]
            target, best = _best(pull)
            if best > pull[labels[i]] + MIN_GAIN:
                labels[i] = target
                moved = True
        if not moved and not merge_greedily(weights, labels):
            break
    compact(labels)
    value = 0.0
    for i in range(m):
        for j in range(i):
            if labels[i] == labels[j]:
                value += weights[i, j]
    return value


@inner()
def _best(values: np.ndarray) -> tuple[int, float]:
    """Return the index and value of the first maximum."""
    where, best = 0, -np.inf
    for i, value in enumerate(values):
        if value > best:
            where, best = i, value
    return where, best
