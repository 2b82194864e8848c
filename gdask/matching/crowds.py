"""Measures each leaf's crowd: how much likelier its strangers are to score high than the score supposes.

Were a leaf's scores true log-likelihood ratios, fewer than n·e⁻ᵗ of n strangers would score above t. Where
more do, the leaf lies in a crowd of like hands, and its scores are too high by the log of the excess.
"""

import numpy as np
from scipy.special import expit

from gdask.arrays import Arrays, take
from gdask.handwriting.score import are_near
from gdask.matching.ranking import Ranking

# So much of each list is read.
HEAD = 64
# The crowd is measured at the best so many strangers. Fewer would be chance; more would miss a small one.
STRANGERS = 5
# Outside any crowd, strangers above t number this share of the bound.
USUAL_SHARE = 1 / 15
# No crowd's strangers score above this.
BEYOND_STRANGERS = 10


def crowding(queries: Arrays, lists: Ranking, rows: Arrays) -> np.ndarray:
    """What to take from the scores of each query, given its row and its list by the hand: (queries,).

    A large join fills a list as a crowd does, but its leaves lie near and then end, so they do not count
    as strangers. Near leaves that go on past the head are a school.
    """
    leaves, scores, count = lists.leaves[:, :HEAD], lists.scores[:, :HEAD].copy(), len(rows["vector"])
    for query in np.flatnonzero(excess(scores, count)):
        (near,) = are_near(take(queries, np.array([query])), take(rows, leaves[query]))
        if np.count_nonzero((near & np.isfinite(scores[query]))[HEAD - STRANGERS :]) < STRANGERS:
            scores[query, near] = -np.inf
    return excess(scores, count)


def excess(scores: np.ndarray, leaves: int) -> np.ndarray:
    """The log of how much more often strangers score high in each list than they should: (queries,)."""
    counted = np.cumsum(expit(BEYOND_STRANGERS - scores) * np.isfinite(scores), axis=1)
    reached = counted >= STRANGERS
    level = np.where(reached, scores, -np.inf).max(axis=1, initial=-np.inf)
    return np.maximum(level - np.log(max(leaves * USUAL_SHARE / STRANGERS, 1)), 0).astype(np.float32)
