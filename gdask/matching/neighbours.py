"""Rescores each listed pair with its two leaves' nearest neighbours, as query expansion does.

A leaf's neighbourhood is itself and its likeliest matches, each weighted by its probability. A pair's new
score is the weighted mean of the scores between their neighbourhoods. A leaf with no likely match keeps its
own scores.
"""

from collections.abc import Sequence

import numba
import numpy as np

from gdask.matching.calibration import Calibration
from gdask.matching.ranking import NONE, Ranking

NEIGHBOURS = 3
LEAST_WEIGHT = 0.02


def with_neighbours(
    queries: np.ndarray,
    own: Ranking,
    everyone: Ranking,
    shelf: np.ndarray,
    calibration: Calibration,
    duplicates: Sequence[Sequence[int]] = (),
) -> Ranking:
    """Rescore the `own` lists of the queries, whose number is NONE if they are not in the collection.

    Each query's duplicates keep their scores, or they would sink among its true partners.
    """
    scores = _rescore(queries, own.leaves, own.scores, everyone.leaves, everyone.scores, shelf, *calibration)
    for row, leaves in enumerate(duplicates):
        if leaves:
            same = np.isin(own.leaves[row], leaves)
            scores[row, same] = own.scores[row, same]
    return Ranking(own.leaves, scores).sorted()


@numba.njit(cache=True, nogil=True)
def _weight(score: float, slope: float, intercept: float) -> float:
    weight = 1 / (1 + np.exp(-(slope * score + intercept)))
    return weight if weight > LEAST_WEIGHT else 0.0


@numba.njit(cache=True, nogil=True)
def _rescore(
    queries: np.ndarray,
    own_leaves: np.ndarray,
    own_scores: np.ndarray,
    leaves: np.ndarray,
    scores: np.ndarray,
    shelf: np.ndarray,
    slope: float,
    intercept: float,
) -> np.ndarray:
    rescored = own_scores.copy()
    near = min(NEIGHBOURS, leaves.shape[1])
    # For one member of the query's neighbourhood: the leaf and the score that it lists for each shelfmark.
    listed, listed_score = np.full(shelf[-1] + 1, NONE, np.int32), np.empty(shelf[-1] + 1, np.float32)
    for row in range(len(queries)):
        count = np.count_nonzero(own_leaves[row] != NONE)
        totals, weights = np.zeros(count), np.zeros(count)
        for ours in range(-1, min(near, count)):
            member = queries[row] if ours < 0 else own_leaves[row, ours]
            our_weight = 1.0 if ours < 0 else _weight(own_scores[row, ours], slope, intercept)
            if not our_weight:
                break
            its_leaves = own_leaves[row] if ours < 0 else leaves[member]
            its_scores = own_scores[row] if ours < 0 else scores[member]
            length = np.count_nonzero(its_leaves != NONE)
            for rank in range(length):
                listed[shelf[its_leaves[rank]]] = its_leaves[rank]
                listed_score[shelf[its_leaves[rank]]] = its_scores[rank]
            for rank in range(count):
                match = own_leaves[row, rank]
                for theirs in range(-1, near):
                    other = match if theirs < 0 else leaves[match, theirs]
                    weight = 1.0 if theirs < 0 else _weight(scores[match, theirs], slope, intercept)
                    if not weight:
                        break
                    if listed[shelf[other]] == other:
                        score = listed_score[shelf[other]]
                    elif listed[shelf[other]] == NONE and (member == NONE or shelf[other] != shelf[member]):
                        score = its_scores[length - 1]
                    else:
                        continue  # It is the member's own shelfmark, or the list has another leaf of it.
                    totals[rank] += our_weight * weight * score
                    weights[rank] += our_weight * weight
            for rank in range(length):
                listed[shelf[its_leaves[rank]]] = NONE
        rescored[row, :count] = totals / weights
    return rescored
