"""Rescores each listed pair with its two leaves' nearest neighbours, as query expansion does.

A leaf's neighbourhood is itself, its known partners and its likeliest matches, each weighted by its
probability. A pair's new score is the weighted mean of the scores between their neighbourhoods, so a group
pools its hand, its size and its material. A leaf with no likely match keeps its own scores.

The same pass sums a pair's support: for each neighbour of either leaf, its weight times the probability that
it joins the other. It also sizes the join that either leaf would enter.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gdask.kernels import kernel, zeros
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import Constraints
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.top_k import listed_count

NEIGHBOURS = 4
# A false neighbour harms more than a true one helps, so its log-odds are lowered by this.
CAUTION = 1
LEAST_WEIGHT = 0.02


class Neighbourhoods(NamedTuple):
    """A row for each leaf: its neighbours and their falling weights. Where it lacks one, the weight is 0."""

    leaves: np.ndarray
    weights: np.ndarray


class Pooled(NamedTuple):
    """Each array has a value for each pair, and 0 past the end of a list."""

    scores: np.ndarray
    support: np.ndarray
    own_share: np.ndarray  # of the pair's own score in the mean
    # The log of how many leaves one of the two would join, times the chance that it has no other join.
    join_size: np.ndarray


def neighbourhoods(
    queries: np.ndarray, lists: Ranking, calibration: Calibration, known: Constraints
) -> Neighbourhoods:
    """The neighbourhoods of the queries whose lists these are."""
    leaves = np.full((len(queries), 2 * NEIGHBOURS), NONE, np.int32)
    weights = np.zeros(leaves.shape, np.float32)
    listed = slice(NEIGHBOURS, NEIGHBOURS + lists.leaves.shape[1])
    leaves[:, listed], weights[:, listed] = (
        lists.leaves[:, :NEIGHBOURS],
        expit(calibration.log_odds(lists.scores[:, :NEIGHBOURS]) - CAUTION),
    )
    is_known = known.of(queries.repeat(leaves.shape[1]), leaves.ravel()).reshape(leaves.shape) > 0
    weights[is_known | (weights <= LEAST_WEIGHT)] = 0
    for row in np.flatnonzero(known.involves(queries)):
        partners = known.partners(queries[row])[:NEIGHBOURS]
        leaves[row, : len(partners)], weights[row, : len(partners)] = partners, 1
    best = np.argsort(-weights, axis=1, kind="stable")[:, :NEIGHBOURS]
    return Neighbourhoods(np.take_along_axis(leaves, best, 1), np.take_along_axis(weights, best, 1))


def with_neighbours(
    queries: np.ndarray,
    matches: np.ndarray,
    own: tuple[Ranking, Neighbourhoods],
    everyone: tuple[Ranking, Neighbourhoods],
    shelf: np.ndarray,
    calibration: Calibration,
) -> Pooled:
    """Rescore some `matches` from the queries' `own` lists, in any order. A query from outside is NONE."""
    (own_lists, own_near), (lists, near) = own, everyone
    slope, intercept = map(float, calibration)
    free = np.ones((2, *matches.shape), np.float32)
    scores, support, own_share, neighbours = _rescore(
        queries,
        matches,
        own_lists.leaves,
        own_lists.scores,
        *own_near,
        lists.leaves,
        lists.scores,
        *near,
        shelf,
        slope,
        intercept,
        free,
        np.full(shelf[-1] + 1, NONE, np.int32),
    )
    # Reversed last, or NumPy would round the log of a single pair otherwise.
    join_size = (free * np.log1p(neighbours)[::-1]).max(axis=0)
    return Pooled(scores, support, own_share, join_size)


@kernel()
def _rescore(
    queries: np.ndarray,
    matches: np.ndarray,
    own_leaves: np.ndarray,
    own_scores: np.ndarray,
    own_near: np.ndarray,
    own_nearness: np.ndarray,
    leaves: np.ndarray,
    scores: np.ndarray,
    near: np.ndarray,
    nearness: np.ndarray,
    shelf: np.ndarray,
    slope: float,
    intercept: float,
    free: np.ndarray,
    listed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first three arrays of `Pooled`, and the weight of the other neighbours of each pair's two ends.

    That is (2, queries, ranks), the query's end first. So is `free`, which is multiplied by the chance that
    none of them stands against the other end. `listed` is scratch space, with NONE for each shelfmark: it
    holds the leaf that one member of the query's neighbourhood lists.
    """
    rescored, support = zeros(matches.shape, np.float32), zeros(matches.shape, np.float32)
    own_share, neighbours = zeros(matches.shape, np.float32), zeros((2, *matches.shape), np.float32)
    listed_score = zeros(len(listed), np.float32)
    room = matches.shape[1] * (1 + NEIGHBOURS) + 1
    others, ranks, shelves = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    their_weights, found = np.empty(room, np.float64), np.empty(room, np.float32)
    counted = np.empty(room, np.float64)
    for row in range(len(queries)):
        count = listed_count(matches[row])
        totals, weights = zeros(count, np.float64), zeros(count, np.float64)
        # The matches, and then their neighbours, are laid out once, so that the loops below need not branch.
        laid = count
        for rank in range(count):
            match = matches[row, rank]
            others[rank], ranks[rank], their_weights[rank] = match, rank, 1
            for theirs in range(NEIGHBOURS):
                others[laid], ranks[laid], their_weights[laid] = (
                    near[match, theirs],
                    rank,
                    nearness[match, theirs],
                )
                laid += nearness[match, theirs] > 0
        for at in range(laid):
            shelves[at] = shelf[others[at]]
        for ours in range(-1, NEIGHBOURS):
            member = queries[row] if ours < 0 else own_near[row, ours]
            our_weight = 1.0 if ours < 0 else own_nearness[row, ours]
            if not our_weight:
                break
            its_leaves = own_leaves[row] if ours < 0 else leaves[member]
            its_scores = own_scores[row] if ours < 0 else scores[member]
            length, own_shelf = listed_count(its_leaves), NONE if member == NONE else shelf[member]
            if not length:
                continue
            for rank in range(length):
                listed[shelf[its_leaves[rank]]] = its_leaves[rank]
                listed_score[shelf[its_leaves[rank]]] = its_scores[rank]
            last = its_scores[length - 1]
            for at in range(laid):
                leaf, score = listed[shelves[at]], listed_score[shelves[at]]
                # Nothing counts of the member's own shelfmark, or of one whose other leaf it lists.
                counts = (leaf == others[at]) | ((leaf == NONE) & (shelves[at] != own_shelf))
                found[at] = score if leaf == others[at] else last
                counted[at] = our_weight * their_weights[at] * counts
                totals[ranks[at]] += counted[at] * found[at]
                weights[ranks[at]] += counted[at]
            for rank in range(length):
                listed[shelf[its_leaves[rank]]] = NONE
            end = int(ours < 0)
            for at in range(count if ours < 0 else 0, laid if ours < 0 else count):
                joins = 1 / (1 + np.exp(-slope * found[at] - intercept))
                support[row, ranks[at]] += counted[at] * joins
                neighbours[end, row, ranks[at]] += counted[at]
                free[end, row, ranks[at]] *= 1 - counted[at] * (1 - joins)
        for rank in range(count):  # Assigning a slice takes numba seconds to compile.
            rescored[row, rank], own_share[row, rank] = totals[rank] / weights[rank], 1 / weights[rank]
    return rescored, support, own_share, neighbours
