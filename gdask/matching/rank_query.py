"""`rank_query`: the one way in which a query's list is made, in the compare stage or for a new photograph."""

from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.fit import EdgeFit
from gdask.evidence.hand import Group, Partners
from gdask.matching.calibration import Calibration
from gdask.matching.fits import fit_gains
from gdask.matching.gallery import Gallery
from gdask.matching.neighbours import neighbourhoods, with_neighbours
from gdask.matching.ranking import EXPLAINED, ListedEvidence, Ranking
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
    once edges have been tried.
    """
    leaves = by_hand.leaves
    weighed = weigher.weigh(queries[:, None], leaves, by_hand.scores)
    if pair_lists:
        of_group, support = _group_evidence(gallery, queries, leaves, weighed, pair_lists)
        of_group[is_duplicate], support[is_duplicate] = 0, 1  # They would sink among the query's partners.
        weighed.weights[Group.name] = of_group
        if (learned := weigher.learned).lone_pairs < 1:
            support = weigher.credited(queries[:, None], leaves, support)
            log_odds = learned.calibration.log_odds(weighed.scores)
            of_partners, other_book = with_partners(log_odds, weighed.other_book, support, learned.lone_pairs)
            weighed.weights[Partners.name] = of_partners / np.float32(learned.calibration.slope)
            weighed = weighed._replace(other_book=other_book)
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


def _group_evidence(
    gallery: Gallery, queries: np.ndarray, leaves: np.ndarray, weighed: Weighed, pair_lists: PairLists
) -> tuple[np.ndarray, np.ndarray]:
    """What rescoring with neighbours adds to each score, and each pair's support."""
    paths, calibration, unsorted = pair_lists.paths, pair_lists.calibration, Ranking(leaves, weighed.scores)
    own = unsorted.sorted(order := unsorted.order())
    pooled = with_neighbours(
        queries,
        (own, neighbourhoods(queries, own, calibration, gallery.known)),
        (gallery.ranking(paths), gallery.neighbourhoods(paths, calibration)),
        gallery.leaves.shelf,
        calibration,
    )
    for values in pooled:
        np.put_along_axis(values, order, values.copy(), 1)
    return group_weight(weighed, pooled.scores, pooled.own_share), pooled.support
