"""Measures each leaf's crowd: how much likelier its strangers are to score high than the score supposes.

Were a leaf's scores true log-likelihood ratios, fewer than n·e⁻ᵗ of n strangers would score above t. Where
more do, the leaf lies in a crowd of like hands, and its scores are too high by the log of the excess.
"""

import numpy as np
from scipy.special import expit

# So much of each list is read.
HEAD = 64
# The crowd is measured at the best so many strangers. Fewer would be chance; more would miss a small one.
STRANGERS = 5
# Outside any crowd, strangers above t number this share of the bound.
USUAL_SHARE = 1 / 15
# No crowd's strangers score above this, so a leaf's partners in a large join are not taken for its crowd.
BEYOND_STRANGERS = 10


def crowding(scores: np.ndarray, leaves: int) -> np.ndarray:
    """What to take from the scores of each query, given the head of its list by the hand: (queries,)."""
    counted = np.cumsum(expit(BEYOND_STRANGERS - scores[:, :HEAD]) * np.isfinite(scores[:, :HEAD]), axis=1)
    reached = counted >= STRANGERS
    level = np.where(reached, scores[:, :HEAD], -np.inf).max(axis=1, initial=-np.inf)
    return np.maximum(level - np.log(max(leaves * USUAL_SHARE / STRANGERS, 1)), 0).astype(np.float32)


def crowd_weight(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The weight of a pair's crowd, from the crowding of its two leaves."""
    return -(first + second) / 2
