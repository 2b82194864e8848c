"""Chooses the leaves that enter each query's graph: its known partners and its matches."""

from typing import NamedTuple

import numpy as np

from gdask.arrays import offsets
from gdask.matching.constraints import DUPLICATE, Constraints
from gdask.matching.ranking import Ranking

# A query's graph takes in at most so many of its known partners, those that it lists first.
MOST_PARTNERS = 200


class Candidates(NamedTuple):
    """For each query in turn: itself, its known partners, and then its matches, one leaf a shelfmark."""

    starts: np.ndarray  # of each query's, then the total
    leaves: np.ndarray
    scores: np.ndarray  # with the query; infinite for itself and its partners


def candidates_of(
    queries: np.ndarray, own: Ranking, least_score: float | None, shelf: np.ndarray, known: Constraints
) -> Candidates:
    """The candidates of the queries whose lists these are. A query's duplicates are left out."""
    is_chosen = own.scores > (-np.inf if least_score is None else least_score)
    leading = [[query] for query in queries.tolist()]
    for row in np.flatnonzero(known.involves(queries)):
        listed, query = own.leaves[row], queries[row]
        is_chosen[row] &= known.of(np.full(len(listed), query), listed) & DUPLICATE == 0
        if len(partners := known.partners(query)):
            leading[row] += _one_a_shelfmark(partners, listed[is_chosen[row]], shelf).tolist()
            is_chosen[row] &= ~np.isin(shelf[listed], shelf[partners])
    counts, led = np.count_nonzero(is_chosen, axis=1), np.array([len(each) for each in leading])
    places = offsets(counts)[:-1].repeat(led)
    return Candidates(
        offsets(counts + led),
        np.insert(own.leaves[is_chosen], places, [leaf for each in leading for leaf in each]),
        np.insert(own.scores[is_chosen], places, np.inf),
    )


def _one_a_shelfmark(partners: np.ndarray, listed: np.ndarray, shelf: np.ndarray) -> np.ndarray:
    partners = partners[np.unique(shelf[partners], return_index=True)[1]]
    if len(partners) > MOST_PARTNERS:
        return partners[np.argsort(~np.isin(partners, listed), kind="stable")[:MOST_PARTNERS]]
    return partners
