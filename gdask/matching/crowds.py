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
# No stranger scores above this, once a school's share is taken out.
BEYOND_STRANGERS = 10
# No join has so many shelfmarks, so a list that is still too high there lies in a school.
SCHOOL = 200


def crowding(queries: Arrays, lists: Ranking, rows: Arrays) -> np.ndarray:
    """What to take from the scores of each query, given its row and its list by the hand: (queries,).

    A large join fills a list as a crowd does, but its leaves lie near and then end, so they do not count
    as strangers. In a school even the best matches may be strangers, so the head's end is measured first.
    """
    count = len(rows["vector"])
    school = _too_high(lists.scores, HEAD, count) * (_too_high(lists.scores, SCHOOL, count) > 0)
    leaves, scores = lists.leaves[:, :HEAD], lists.scores[:, :HEAD] - school[:, None]
    for query in np.flatnonzero((excess(scores, count) > 0) & (school == 0)):
        (near,) = are_near(take(queries, np.array([query])), take(rows, leaves[query]))
        if np.count_nonzero((near & np.isfinite(scores[query]))[HEAD - STRANGERS :]) < STRANGERS:
            scores[query, near] = -np.inf
    return school + excess(scores, count)


def excess(scores: np.ndarray, leaves: int) -> np.ndarray:
    """The log of how much more often strangers score high in each list than they should: (queries,)."""
    counted = np.cumsum(expit(BEYOND_STRANGERS - scores) * np.isfinite(scores), axis=1)
    reached = counted >= STRANGERS
    level = np.where(reached, scores, -np.inf).max(axis=1, initial=-np.inf)
    return _above_usual(level, STRANGERS, leaves)


def _too_high(scores: np.ndarray, rank: int, leaves: int) -> np.ndarray:
    """The excess of each list, were its first `rank` matches all strangers. It is 0 for a shorter list."""
    return _above_usual(scores[:, rank - 1 : rank].max(axis=1, initial=-np.inf), rank, leaves)


def _above_usual(level: np.ndarray, strangers: int, leaves: int) -> np.ndarray:
    """By how much a score exceeds that which so many strangers usually reach."""
    return np.maximum(level - np.log(max(leaves * USUAL_SHARE / strangers, 1)), 0).astype(np.float32)
