"""Weighs all the evidence on pairs of leaves, given the hand's score and what the collection has taught.

Two leaves are of one manuscript, of two by one scribe, or by two scribes. The hand tells the first two cases
from the third, and the graded kinds tell the first from the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from gdask.arrays import Arrays, concatenate
from gdask.evidence.hand import Caution, Crowd, Hand, OtherBook
from gdask.evidence.kinds import graded_kinds
from gdask.matching.calibration import Calibration, log_logistic
from gdask.matching.ranking import ListedEvidence

# The hand's score for a usual pair of one manuscript.
USUAL_HAND = 10
# Of the pairs of leaves that both carry a caution, about one in e to this power is alike by being misread.
MOST_UNDER_CAUTION = 6
# Want of support takes at most this share of what a pair's log-odds have above DOUBTFUL.
MOST_WITHHELD, DOUBTFUL = 0.45, -2
# Each further pair in a pooled score counts as so many measurements. It is above 1 since the score is
# cautious: many strangers resemble one leaf by chance, but few are each other's best match, or a join's.
CONFIRMATION = 3
# Confirmation closes at most this share of the gap to these log-odds, so that the best pairs stay first.
MOST_CONFIRMED, CERTAIN = 0.9, 9


class Learned(BaseModel):
    """What a collection has taught. With only a calibration, the hand's score is all that there is."""

    calibration: Calibration
    # By graded kind: the weight of each level.
    levels: dict[str, list[float]] = {}
    # The log-odds that two leaves in one hand are of one book: at USUAL_HAND, and for each point above.
    one_book: tuple[float, float] | None = None
    # The share of joined pairs that have no third partner. At 1, having none weighs nothing.
    lone_pairs: float = 1
    heeds_cautions: bool = False


class Weighed(NamedTuple):
    """The evidence on some pairs. Every array has the shape of the pairs."""

    weights: Arrays  # by kind
    levels: Arrays  # by graded kind
    other_book: np.ndarray  # the log-odds of one scribe's two books, against two scribes

    @property
    def scores(self) -> np.ndarray:
        return reduce(np.add, self.weights.values())

    def listed(self, ranks: np.ndarray) -> ListedEvidence:
        """The evidence at these positions of each row."""
        ungraded = np.zeros(self.other_book.shape, np.int8)
        weights, levels = (
            np.stack(
                [np.take_along_axis(by_kind.get(name, ungraded), ranks, 1) for name in self.weights], axis=-1
            )
            for by_kind in (self.weights, self.levels)
        )
        return ListedEvidence(list(self.weights), weights, levels)


@dataclass(frozen=True)
class Weigher:
    """Weighs pairs of a collection's leaves."""

    learned: Learned
    records: Arrays  # see `leaf_records`
    crowding: np.ndarray | None = None  # of each leaf

    def weigh(self, first: np.ndarray, second: np.ndarray, hand: np.ndarray) -> Weighed:
        """Weigh the pairs whose leaves and scores by the hand are given in arrays that broadcast together."""
        weights, hand = {Hand.name: hand}, np.nan_to_num(hand, neginf=-1e4)
        if self.crowding is not None:
            weights[Crowd.name] = crowd_weight(self.crowding[first], self.crowding[second])
            hand = hand + weights[Crowd.name]
        if self.learned.heeds_cautions:
            weights[Caution.name] = caution_weight(self.records, first, second, hand)
            hand = hand + weights[Caution.name]
        other_book = np.full(hand.shape, -np.inf, np.float32)
        if self.learned.one_book:
            one_book = book_odds(hand, *self.learned.one_book)
            other_book = self.learned.calibration.log_odds(hand) + log_logistic(-one_book)
            weights[OtherBook.name] = log_logistic(one_book) + log_logistic(-other_book)
        levels = self.levels(first, second)
        weights |= level_weights(self.learned.levels, levels)
        return Weighed(weights, levels, other_book)

    def levels(self, first: np.ndarray, second: np.ndarray) -> Arrays:
        """Each pair's level of agreement, by graded kind."""
        kinds = graded_kinds(self.records)
        return {name: kinds[name].levels(each[first], each[second]) for name, each in self._described.items()}

    def measurements(self, first: np.ndarray, second: np.ndarray, own_share: np.ndarray) -> np.ndarray:
        """How many measurements each pair's pooled score counts as: one, if both leaves carry a caution.

        Leaves that were misread in one way agree for that reason, so their number proves nothing.
        """
        pairs = np.divide(1, own_share, out=np.ones_like(own_share), where=own_share > 0)
        counts = CONFIRMATION * (pairs - 1)
        if self.learned.heeds_cautions:
            counts[_both_cautioned(self.records, first, second)] = 1
        return np.maximum(counts, 1)

    def with_leaf(self, record: Arrays, crowding: np.ndarray) -> "Weigher":
        """The same with one more leaf, whose number is NONE: the last. Its record has one row."""
        unknown = {name: np.array([""], object) for name in self.records}
        records = concatenate([self.records, unknown | record]) if self.records else {}
        crowded = None if self.crowding is None else np.append(self.crowding, crowding)
        return replace(self, records=records, crowding=crowded)

    @cached_property
    def _described(self) -> Arrays:
        return {name: graded_kinds(self.records)[name].describe(self.records) for name in self.learned.levels}


def crowd_weight(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The weight of a pair's crowd, from the crowding of its two leaves."""
    return -(first + second) / 2


def caution_weight(records: Arrays, first: np.ndarray, second: np.ndarray, hand: np.ndarray) -> np.ndarray:
    """What the hand loses where both leaves carry a caution.

    Their likeness may be that of two misreadings, so it cannot count for more than the odds against those.
    """
    both, weight = _both_cautioned(records, first, second), np.zeros(hand.shape, np.float32)
    weight[both] = log_logistic(MOST_UNDER_CAUTION - hand[both])
    return weight


def _both_cautioned(records: Arrays, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    is_cautioned = records["cautioned"] > 0.5  # on most of its written sides
    return is_cautioned[first] & is_cautioned[second]


def book_odds(hand: np.ndarray, usual: float, slope: float) -> np.ndarray:
    """The log-odds that leaves by one scribe are of one book. A hand varies less within a book."""
    return np.float32(usual) + np.float32(slope) * (hand - np.float32(USUAL_HAND))


def level_weights(weights: Mapping[str, "list[float] | np.ndarray"], levels: Arrays) -> Arrays:
    """By kind, the weight of each pair's level. UNKNOWN takes the last place, and weighs nothing."""
    return {name: np.append(weights[name], 0).astype(np.float32)[each] for name, each in levels.items()}


def group_weight(weighed: Weighed, pooled: np.ndarray, own_share: np.ndarray) -> np.ndarray:
    """The weight of a pair's group: what its score gains by being `pooled`.

    All leaves of a book have one size and material, so where the pair's own differ, that is not diluted.
    """
    own = weighed.scores
    gain = np.subtract(pooled, own, out=np.zeros_like(pooled), where=np.isfinite(own))
    graded = sum((weighed.weights[name] for name in weighed.levels), np.float32(0))
    return gain + (1 - own_share) * np.minimum(graded, 0)


def with_partners(
    log_odds: np.ndarray,
    other_book: np.ndarray,
    support: np.ndarray,
    join_size: np.ndarray,
    measurements: np.ndarray,
    lone_pairs: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The weight of what third leaves say of each pair, and the new log-odds of `other_book`.

    A stray leaf belongs to a join in proportion to its size, as far as the collection holds large ones.
    Without support, one hand is only as likely as lone pairs are common. But a doubtful pair lacks support
    because it is doubtful, which must not count twice. Odds that are still in favour grow with the number of
    their `measurements`, as a mean's precision does. None of this says which book, so a pair
    whose hands are surely one neither gains nor loses.
    """
    for_one_hand = np.float32(1 - lone_pairs) * join_size
    of_scribe = scribe_odds(log_odds, other_book) + for_one_hand
    withheld = np.maximum(
        np.log(np.minimum(np.float32(lone_pairs) + support, 1)),
        -MOST_WITHHELD * np.maximum(of_scribe - DOUBTFUL, 0),
    )
    in_favour = np.clip(of_scribe + withheld, 0, CERTAIN)
    confirmed = np.minimum((measurements - 1) * in_favour, MOST_CONFIRMED * (CERTAIN - in_favour))
    for_one_hand += withheld + confirmed
    changed = other_book + for_one_hand
    return for_one_hand + log_logistic(-changed) - log_logistic(-other_book), changed


def scribe_odds(log_odds: np.ndarray, other_book: np.ndarray) -> np.ndarray:
    """The log-odds of one scribe, from those of one manuscript and `Weighed.other_book`."""
    one_book = log_odds - log_logistic(-other_book)
    # It is np.logaddexp, which has no vector instructions. Two odds of −∞ differ by NaN.
    with np.errstate(invalid="ignore"):
        return np.maximum(one_book, other_book) + np.log1p(np.exp(np.fmin(-np.abs(one_book - other_book), 0)))
