"""`rank_query`: the one way in which a query's list is made, in the compare stage or for a new photograph."""

from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.fit import EdgeFit
from gdask.evidence.hand import Group, Partners
from gdask.matching.calibration import Calibration
from gdask.matching.fits import fit_gains
from gdask.matching.gallery import Gallery
from gdask.matching.neighbours import Pooled, neighbourhoods, with_neighbours
from gdask.matching.ranking import EXPLAINED, NONE, ListedEvidence, Ranking
from gdask.matching.weighing import Weighed, Weigher, group_weight, scribe_odds, with_partners


@dataclass(frozen=True)
class PairLists:
    """Every leaf's stored list by the evidence on pairs alone, which rescoring with neighbours looks into."""

    paths: list[str]  # its segments
    calibration: Calibration


@dataclass(frozen=True)
class Ranked:
    """Some queries' final lists."""

    ranking: Ranking
    scribe_odds: np.ndarray  # the log-odds of one scribe
    evidence: ListedEvidence


def rank_query(
    gallery: Gallery,
    weigher: Weigher,
    queries: np.ndarray,
    by_hand: Ranking,
    is_duplicate: np.ndarray,
    pair_lists: PairLists | None,
    fits: Arrays | None = None,
) -> Ranked:
    """Add the other evidence to the lists that the search gave; with `pair_lists`, that of the groups too.

    `is_duplicate` marks the listed leaves that show their query again. `fits` has the arrays of that step,
    once edges have been tried. A part of a stored leaf's list scores as it would in the whole.
    """
    leaves = by_hand.leaves
    weighed = weigher.weigh(queries[:, None], leaves, by_hand.scores)
    if pair_lists:
        pooled = _pooled(gallery, queries, Ranking(leaves, weighed.scores), pair_lists)
        weighed = _with_third_leaves(weigher, queries, leaves, weighed, pooled, is_duplicate)
    if fits:
        calibration = weigher.learned.calibration
        gains = fit_gains(fits, queries, leaves, calibration.log_odds(weighed.scores))
        weighed.weights[EdgeFit.name] = gains / np.float32(calibration.slope)
    final = Ranking(leaves, weighed.scores)
    order = final.order()
    of_scribe = scribe_odds(weigher.learned.calibration.log_odds(final.scores), weighed.other_book)
    return Ranked(
        final.sorted(order), np.take_along_axis(of_scribe, order, 1), weighed.listed(order[:, :EXPLAINED])
    )


def _pooled(gallery: Gallery, queries: np.ndarray, lists: Ranking, pair_lists: PairLists) -> Pooled:
    """Rescore these matches with neighbours."""
    paths, calibration = pair_lists.paths, pair_lists.calibration
    stored = gallery.ranking(paths)
    own = lists.sorted() if (queries == NONE).all() else stored[queries]
    return with_neighbours(
        queries,
        lists.leaves,
        (own, neighbourhoods(queries, own, calibration, gallery.known)),
        (stored, gallery.neighbourhoods(paths, calibration)),
        gallery.leaves.shelf,
        calibration,
    )


def _with_third_leaves(
    weigher: Weigher,
    queries: np.ndarray,
    leaves: np.ndarray,
    weighed: Weighed,
    pooled: Pooled,
    is_duplicate: np.ndarray,
) -> Weighed:
    """Add the weights of the group and of partners. A duplicate gets neither, or it would sink among them."""
    of_group = group_weight(weighed, pooled.scores, pooled.own_share)
    weighed.weights[Group.name] = np.where(is_duplicate, 0, of_group)
    if (learned := weigher.learned).lone_pairs == 1:
        return weighed
    of_partners, other_book = with_partners(
        learned.calibration.log_odds(weighed.scores),
        weighed.other_book,
        pooled.support,
        pooled.join_size,
        weigher.measurements(queries[:, None], leaves, pooled.own_share),
        learned.lone_pairs,
    )
    weighed.weights[Partners.name] = np.where(
        is_duplicate, 0, of_partners / np.float32(learned.calibration.slope)
    )
    return weighed._replace(other_book=np.where(is_duplicate, weighed.other_book, other_book))
