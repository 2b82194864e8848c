"""Measures each leaf's crowd: how much likelier its strangers are to score high than the score supposes.

Were a leaf's scores true log-likelihood ratios, fewer than n·e⁻ᵗ of n strangers would score above t. Where
more do, the leaf lies in a crowd of like hands, and its scores are too high by the log of the excess.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from gdask.arrays import Arrays, take
from gdask.handwriting.cohort import SAME_HAND
from gdask.handwriting.score import BELOW_NEAR, NEAR, score_pairs
from gdask.matching.ranking import Ranking

# So much of each list is read.
HEAD = 64
# The crowd is measured at the best so many strangers. Fewer would be chance; more would miss a small one.
STRANGERS = 5
# Outside any crowd, strangers above t number this share of the bound.
USUAL_SHARE = 1 / 20
# No stranger scores above this, once a school's share is taken out.
BEYOND_STRANGERS = 10
# No join has so many shelfmarks, so a list that is still too high there lies in a school.
SCHOOL = 200
# A match counts as a little less than one stranger, so this is the fewest that can be enough.
RANKS_AT_ONCE = STRANGERS + 1

# Gives the rows of the leaves with these numbers.
RowsAt = Callable[[np.ndarray], Arrays]


def crowding(queries: Arrays, lists: Ranking, rows: RowsAt, count: int) -> np.ndarray:
    """What to take from the scores of each query, given its row and its list among `count` leaves.

    A large join fills a list as a crowd does, but its leaves lie near and then end, so they do not count
    as strangers. In a school even the best matches may be strangers, so the head's end is measured first.
    """
    school = _too_high(lists.scores, HEAD, count) * (_too_high(lists.scores, SCHOOL, count) > 0)
    leaves, scores = lists.leaves[:, :HEAD], lists.scores[:, :HEAD] - school[:, None]
    found = excess(scores, count)
    some = np.flatnonzero((found > 0) & (school == 0))
    if not len(some):
        return school + found
    own, leaves, scores = take(queries, some), leaves[some], scores[some]
    strangers = _without_near(own, leaves, scores, rows)
    changed = np.flatnonzero((strangers != scores).any(axis=1))
    end = changed, slice(HEAD - STRANGERS, HEAD)
    near_at_end = _are_near(own, changed, leaves[end], rows) & np.isfinite(scores[end])
    in_join = changed[np.count_nonzero(near_at_end, axis=1) < STRANGERS]
    found[some[in_join]] = excess(strangers[in_join], count)
    return school + found


def excess(scores: np.ndarray, leaves: int) -> np.ndarray:
    """The log of how much more often strangers score high in each list than they should: (queries,)."""
    level = np.where(_strangers_counted(scores) >= STRANGERS, scores, -np.inf).max(axis=1, initial=-np.inf)
    return _above_usual(level, STRANGERS, leaves)


def _strangers_counted(scores: np.ndarray) -> np.ndarray:
    """How many strangers each list holds up to each rank."""
    return np.cumsum(expit(BEYOND_STRANGERS - scores) * np.isfinite(scores), axis=1)


def _without_near(queries: Arrays, leaves: np.ndarray, scores: np.ndarray, rows: RowsAt) -> np.ndarray:
    """The scores with −∞ for near leaves, as far down each list as `excess` reads it."""
    scores, unfinished = scores.copy(), np.arange(len(scores))
    for start in range(0, scores.shape[1], RANKS_AT_ONCE):
        if not len(unfinished):
            break
        ranks = unfinished, slice(start, start + RANKS_AT_ONCE)
        scores[ranks] = np.where(_are_near(queries, unfinished, leaves[ranks], rows), -np.inf, scores[ranks])
        counted = _strangers_counted(scores[unfinished, : start + RANKS_AT_ONCE])
        unfinished = unfinished[counted[:, -1] < STRANGERS]
    return scores


def _are_near(queries: Arrays, which: np.ndarray, leaves: np.ndarray, rows: RowsAt) -> np.ndarray:
    """`score.are_near` for each of these queries and its own row of `leaves`."""
    pairs = np.stack([which.repeat(leaves.shape[1]), np.arange(leaves.size)], axis=1)
    nearness = score_pairs(queries, rows(leaves.ravel()), pairs, BELOW_NEAR).reshape(leaves.shape)
    return nearness >= queries["few_hands"][which, None] * (NEAR - SAME_HAND)


def _too_high(scores: np.ndarray, rank: int, leaves: int) -> np.ndarray:
    """The excess of each list, were its first `rank` matches all strangers. It is 0 for a shorter list."""
    return _above_usual(scores[:, rank - 1 : rank].max(axis=1, initial=-np.inf), rank, leaves)


def _above_usual(level: np.ndarray, strangers: int, leaves: int) -> np.ndarray:
    """By how much a score exceeds that which so many strangers usually reach."""
    return np.maximum(level - np.log(max(leaves * USUAL_SHARE / strangers, 1)), 0).astype(np.float32)
