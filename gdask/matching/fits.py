"""Which pairs are tried for a fit, and what the fits that are found add to their scores."""

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.fit import LIKELY
from gdask.matching.constraints import DUPLICATE, JOIN, NO_JOIN, Constraints
from gdask.matching.ranking import NONE, Ranking

# The log-odds of one manuscript, for leaves that are known to join.
KNOWN_ODDS = 10.0
# No fit counts as surer than this.
SUREST = 0.9999


def pairs_to_try(lists: np.ndarray, parts: np.ndarray, matches: int, members: int) -> np.ndarray:
    """Each leaf with its first `matches`, and with the first `members` of its part; (pairs, 2), sorted."""
    pairs = []
    order = np.argsort(parts, kind="stable")
    starts = np.searchsorted(parts[order], np.arange(parts.max() + 2))
    for leaf, listed in enumerate(lists):
        listed = listed[listed != NONE]
        part = order[starts[parts[leaf]] : starts[parts[leaf] + 1]]
        fellows = part if len(part) <= members else listed[parts[listed] == parts[leaf]][:members]
        partners = np.concatenate([listed[:matches], fellows[fellows != leaf]])
        pairs.append(
            np.stack([np.minimum(partners, leaf), np.maximum(partners, leaf)], axis=1).astype(np.int32)
        )
    return np.unique(np.concatenate(pairs), axis=0)


def listed_score(own: Ranking, other: int) -> float:
    """The score of another leaf in a leaf's list; −∞ if that does not name it."""
    return float(own.scores[own.leaves == other].max(initial=-np.inf))


def with_known(pairs: np.ndarray, log_odds: np.ndarray, constraints: Constraints) -> np.ndarray:
    """The pairs' log-odds of one manuscript after what is known; NaN for those that cannot fit."""
    flags = constraints.of(*pairs.T)
    return np.select([flags & (NO_JOIN | DUPLICATE) > 0, flags & JOIN > 0], [np.nan, KNOWN_ODDS], log_odds)


def fit_gains(fits: Arrays, queries: np.ndarray, lists: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """What the likely fits add to each listed pair's log-odds. `fits` has that step's arrays.

    A pair is of one manuscript if it fits, and otherwise as likely to be so as it was before.
    """
    chances = np.zeros(lists.shape)
    counted = (fits["probabilities"] >= LIKELY) & np.isin(fits["pairs"], queries).any(axis=1)
    for pair, chance in zip(fits["pairs"][counted].tolist(), fits["probabilities"][counted], strict=True):
        for query, leaf in (pair, pair[::-1]):
            for row in np.flatnonzero(queries == query):
                chances[row, lists[row] == leaf] = min(chance, SUREST)
    gains, some = np.zeros(lists.shape, np.float32), chances > 0
    gains[some] = np.logaddexp(0, np.log(chances[some]) - log_odds[some]) - np.log1p(-chances[some])
    return gains
