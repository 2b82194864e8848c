"""Which pairs are tried for a fit, and what the fits that are found add to their scores."""

import numpy as np

from gdask.arrays import Arrays, offsets, runs
from gdask.evidence.fit import LIKELY
from gdask.matching.constraints import DUPLICATE, JOIN, NO_JOIN, Constraints
from gdask.matching.ranking import NONE, Ranking

# The log-odds of one manuscript, for leaves that are known to join.
KNOWN_ODDS = 10.0
# No fit counts as surer than this.
SUREST = 0.9999


def pairs_to_try(lists: np.ndarray, parts: np.ndarray, matches: int, members: int) -> np.ndarray:
    """Each leaf with its first `matches`, and with the first `members` of its part; (pairs, 2), sorted."""
    count, sizes = len(lists), np.bincount(parts)
    firsts, ranks = np.nonzero(lists[:, :matches] != NONE)
    pairs = [np.stack([firsts, lists[firsts, ranks]])]
    # A small part is taken whole, and a large one as far as each member's list names it.
    small = np.flatnonzero(sizes[parts] <= members)
    fellows = np.argsort(parts, kind="stable")[runs(offsets(sizes)[parts[small]], sizes[parts[small]])]
    pairs.append(np.stack([small.repeat(sizes[parts[small]]), fellows]))
    for leaf in np.flatnonzero(sizes[parts] > members):
        listed = lists[leaf][lists[leaf] != NONE]
        fellows = listed[parts[listed] == parts[leaf]][:members]
        pairs.append(np.stack([np.full(len(fellows), leaf), fellows]))
    one, other = np.concatenate(pairs, axis=1)
    codes = np.sort((np.minimum(one, other) * count + np.maximum(one, other))[one != other])
    return np.stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], count), axis=1).astype(np.int32)


def listed_score(own: Ranking, other: int) -> float:
    """The score of another leaf in a leaf's list; −∞ if that does not name it."""
    return float(own.scores[own.leaves == other].max(initial=-np.inf))


def with_known(pairs: np.ndarray, log_odds: np.ndarray, constraints: Constraints) -> np.ndarray:
    """The pairs' log-odds of one manuscript after what is known; NaN for those that cannot fit."""
    flags = constraints.of(*pairs.T)
    return np.select([flags & (NO_JOIN | DUPLICATE) > 0, flags & JOIN > 0], [np.nan, KNOWN_ODDS], log_odds)


def likely_pairs(fits: Arrays) -> np.ndarray:
    """The pairs that likely fit. `fits` has that step's arrays."""
    return fits["pairs"][fits["probabilities"] >= LIKELY]


def fit_gains(fits: Arrays, queries: np.ndarray, lists: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """What the likely fits add to each listed pair's log-odds. `fits` has that step's arrays.

    A pair is of one manuscript if it fits, and otherwise as likely to be so as it was before.
    """
    chances, counted = np.zeros(lists.shape), np.flatnonzero(fits["probabilities"] >= LIKELY)
    counted = counted[np.isin(fits["pairs"][counted], queries).any(axis=1)]
    for pair, chance in zip(fits["pairs"][counted].tolist(), fits["probabilities"][counted], strict=True):
        for query, leaf in (pair, pair[::-1]):
            for row in np.flatnonzero(queries == query):
                chances[row, lists[row] == leaf] = min(chance, SUREST)
    gains, some = np.zeros(lists.shape, np.float32), chances > 0
    gains[some] = np.logaddexp(0, np.log(chances[some]) - log_odds[some]) - np.log1p(-chances[some])
    return gains
