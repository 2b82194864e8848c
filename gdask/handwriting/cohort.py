"""Choose the leaves that stand for the collection, so that no one hand passes for what is ordinary."""

import numpy as np

# Closer than this, two encodings are mostly of one hand: three in four joins are, and few strangers.
SAME_HAND = 0.3
MOST_SHARE, LEAST_KEPT = 0.05, 2


def thinned(first_halves: np.ndarray, second_halves: np.ndarray) -> np.ndarray:
    """Which leaves to keep. The halves' products give the hands' squared distances, free of chance."""
    products = first_halves @ second_halves.T
    own = np.diag(products)
    near = own[:, None] + own - products - products.T < SAME_HAND
    hands = _at_most(near, 1).sum()
    return _at_most(near, max(LEAST_KEPT, round(MOST_SHARE * hands)))


def _at_most(near: np.ndarray, count: int) -> np.ndarray:
    kept = np.zeros(len(near), bool)
    for leaf, neighbours in enumerate(near):
        kept[leaf] = np.count_nonzero(neighbours & kept) < count
    return kept
