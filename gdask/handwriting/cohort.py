"""Selects the cohort: the sampled leaves that stand for the collection.

A hand with many leaves is thinned out, or the model would take it for what is ordinary.
"""

import numpy as np

# Closer than this, two encodings are mostly of one hand: three in four joins are, and few strangers.
SAME_HAND = 0.3
MAX_SHARE, MIN_KEPT = 0.05, 2


def hand_distances(first_halves: np.ndarray, second_halves: np.ndarray) -> np.ndarray:
    """Return the squared distances between hands, from the (leaves, width) encodings of each leaf's halves.

    (a₁ − b₁)·(a₂ − b₂) estimates that between a and b without the bias that sampling noise adds.
    """
    products = first_halves @ second_halves.T
    own = np.diag(products)
    return own[:, None] + own - products - products.T


def select_cohort(first_halves: np.ndarray, second_halves: np.ndarray) -> np.ndarray:
    """Return a mask of the leaves to keep, with only a few of any one hand."""
    near = hand_distances(first_halves, second_halves) < SAME_HAND
    hands = _at_most(near, 1).sum()
    return _at_most(near, max(MIN_KEPT, round(MAX_SHARE * hands)))


def _at_most(near: np.ndarray, count: int) -> np.ndarray:
    """Keep, in order, each leaf that has fewer than `count` kept neighbours."""
    kept = np.zeros(len(near), bool)
    for leaf, neighbours in enumerate(near):
        kept[leaf] = np.count_nonzero(neighbours & kept) < count
    return kept
