"""Learns from a collection's own pairs, by EM, how common joins are and what each observation weighs.

This is the Fellegi–Sunter method of record linkage, with a third class of pairs: one scribe's two books.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, gammaln, log_expit, logit, softmax

from gdask.arrays import Arrays
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import JOIN, NO_JOIN, SAME_SCRIBE
from gdask.matching.weighing import USUAL_HAND, Learned, book_odds, level_weights

ROUNDS = 40
NEGLIGIBLE, SURE = 1e-4, 10  # a probability, and log-odds
# The prior is held to this many partners a leaf, so it falls as a collection grows.
LEAST_PARTNERS, MOST_PARTNERS = 0.1, 4.0
# There is always room for one join as large as the largest known.
LARGEST_JOIN = 64
MOST_PRIOR = 0.5
# What a kind expects counts as much as the pairs of so many leaves.
EXPECTED_LEAVES = 20
# The log-odds, before a collection is seen, that a kind tells its joins from other pairs.
TELLING = 3
# Catalogues and measurements err, so no one observation settles a pair.
MOST_WEIGHT = 5
# A pair that is no join must still be told from one if its log-odds by the hand are above this.
RIVAL = -2
# A collection is supposed to hold so many lone pairs beside those that it shows.
LONE_PAIRS, LIKELY = 2, 0.5
# The Gaussian prior of `Learned.one_book`, and the least slope, which keeps lists in the hand's order.
ONE_BOOK, ONE_BOOK_SPREAD, LEAST_SLOPE = np.array([8.5, 0.1]), np.array([1.6, 0.05]), 0.03
# The first rounds suppose even odds, since from long ones the kinds never learn to tell the other books.
EVEN_BOOKS, EVEN_ROUNDS = np.array([0, LEAST_SLOPE]), 10


@dataclass(frozen=True)
class Sample:
    """The heads of some queries' lists, and the pairs that are known. Each array has a value for a pair."""

    queries: np.ndarray  # leaf numbers
    hand: np.ndarray  # the hand's evidence, less the crowd's
    levels: Arrays  # by graded kind
    flags: np.ndarray  # see `Constraints`
    is_listed: np.ndarray  # whether it is there for its rank; only those tell how common joins are
    leaves: int  # in the collection


def learn(
    sample: Sample, to_evidence: Calibration, expected: Mapping[str, Sequence[float]], two_books: bool
) -> Learned:
    """Fit the prior, the weights of the kinds in `expected` and, with `two_books`, the odds of one book."""
    others = max(sample.leaves - 1, 1)
    least, most = (
        LEAST_PARTNERS / others,
        min((MOST_PARTNERS + LARGEST_JOIN**2 / sample.leaves) / others, MOST_PRIOR),
    )
    pairs = max(len(np.unique(sample.queries[sample.is_listed])), 1) * others
    prior, one_book, unknown_share = least, EVEN_BOOKS, 1.0
    weights = {name: np.zeros(len(levels)) for name, levels in expected.items()}
    is_known = sample.flags & JOIN > 0
    # Joins are known a manuscript at a time, so only a known member's list shows what else its hand wrote.
    is_studied = np.isin(sample.queries, sample.queries[is_known])
    for done in range(ROUNDS):
        by_hand = sample.hand + logit(prior)
        of_book = book_odds(sample.hand, *one_book) if two_books else np.full_like(by_hand, np.inf)
        by_all = by_hand + sum(level_weights(weights, sample.levels).values())
        of_join = by_all + log_expit(of_book) + is_studied * np.log(unknown_share)
        classes = _classes(of_join, by_hand + log_expit(-of_book), sample.flags)
        joined, other_book, _ = softmax(classes, axis=0)
        prior = float(np.clip((joined + other_book)[sample.is_listed].sum() / pairs, least, most))
        # A leaf counts once however many partners it has, or one large join would teach everything.
        shares = 1 / np.maximum(np.bincount(sample.queries, joined + other_book), 1)[sample.queries]
        rivals = shares * (1 - joined) * expit(by_hand - RIVAL)
        alike = shares * np.where(sample.flags > 0, is_known, expit(by_hand))
        weights = {
            name: _weights(levels, shares * joined, rivals, expected[name])
            * _chance_of_telling(levels, alike, shares - alike, len(expected[name]))
            for name, levels in sample.levels.items()
        }
        if two_books and done >= EVEN_ROUNDS:
            some = joined + other_book > NEGLIGIBLE
            of_pairs = sample.hand, by_hand, by_all, sample.flags, is_studied, shares
            one_book, unknown_share = _fit_one_book(
                one_book, unknown_share, *(each[some] for each in of_pairs)
            )
        else:
            unknown_share = 1 - shares @ is_known / (shares @ (joined * is_studied) + 1)
    return Learned(
        calibration=Calibration(to_evidence.slope, round(to_evidence.intercept + float(logit(prior)), 3)),
        levels={name: (each.round(2) + 0).tolist() for name, each in weights.items()},
        one_book=tuple(one_book.round(3).tolist()) if two_books else None,
        lone_pairs=_lone_share(sample.queries, joined * sample.is_listed),
    )


def _lone_share(queries: np.ndarray, joined: np.ndarray) -> float:
    """The share of the likely pairs whose query has no other likely partner, but enough to allow one."""
    likely = joined > LIKELY
    is_lone = np.bincount(queries, likely)[queries] == 1
    share = (joined @ (likely & is_lone) + LONE_PAIRS) / (joined @ likely + LONE_PAIRS)
    return round(float(max(share, np.exp(-MOST_WEIGHT))), 3)


def _classes(joined: np.ndarray, other_book: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """The log-odds of one book, of one scribe's two, and of two scribes; −∞ for what is known to be false."""
    is_join = flags & JOIN > 0
    is_false = [(flags & (NO_JOIN | SAME_SCRIBE) > 0) & ~is_join, is_join, flags & (JOIN | SAME_SCRIBE) > 0]
    return np.where(is_false, -np.inf, [joined, other_book, np.zeros_like(joined)])


def _weights(
    levels: np.ndarray, joins: np.ndarray, rivals: np.ndarray, expected: Sequence[float]
) -> np.ndarray:
    """For each level, the log of how much more frequent it is among joins than among their rivals."""

    def frequencies(counts: np.ndarray | None, supposed: np.ndarray) -> np.ndarray:
        counted = (
            np.bincount(levels + 1, counts, len(expected) + 1)[1:]
            + EXPECTED_LEAVES * supposed / supposed.sum()
        )
        return counted / counted.sum()

    among_rivals = frequencies(rivals, frequencies(None, np.ones(len(expected))))
    among_joins = frequencies(joins, among_rivals * np.exp(expected))
    # Better agreement never weighs less.
    falling = isotonic_regression(
        np.log(among_joins / among_rivals), weights=among_joins + among_rivals, increasing=False
    )
    return np.clip(falling.x, -MOST_WEIGHT, MOST_WEIGHT)


def _chance_of_telling(levels: np.ndarray, alike: np.ndarray, unlike: np.ndarray, count: int) -> float:
    """The probability that a kind says anything here: that its `count` levels vary with the hands' likeness.

    It is a Bayes factor under flat Dirichlet priors. Without it, EM would bear out whatever a kind expects,
    by taking the joins that disagree for rivals.
    """

    def log_evidence(counts: np.ndarray) -> float:
        return gammaln(counts + 1).sum() + gammaln(count) - gammaln(counts.sum() + count)

    ours, theirs = (np.bincount(levels + 1, pairs, count + 1)[1:] for pairs in (alike, unlike))
    return float(expit(TELLING + log_evidence(ours) + log_evidence(theirs) - log_evidence(ours + theirs)))


def _fit_one_book(
    one_book: np.ndarray,
    unknown_share: float,
    hand: np.ndarray,
    by_hand: np.ndarray,
    by_all: np.ndarray,
    flags: np.ndarray,
    is_studied: np.ndarray,
    shares: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Improve the odds of one book, and the unknown share of studied joins, by the likelihood itself (ECME).

    Where no kind tells books apart, any odds fit alike. EM would stay where it began; this takes the prior's.
    """
    terms, is_known = np.stack([np.ones(len(hand)), hand - USUAL_HAND]), flags & JOIN > 0

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        odds, unknown = values[:2] @ terms, values[2]
        one = by_all + log_expit(odds) + is_studied * log_expit(np.where(is_known, -unknown, unknown))
        classes = _classes(one, by_hand + log_expit(-odds), flags)
        likelihood = np.logaddexp.reduce(classes)
        joined, other_book = shares * np.exp(classes[:2] - likelihood)
        off = (values[:2] - ONE_BOOK) / ONE_BOOK_SPREAD
        slopes = off / ONE_BOOK_SPREAD - terms @ (joined - (joined + other_book) * expit(odds))
        return (
            off @ off / 2 - shares @ likelihood - log_expit(unknown),
            np.append(slopes, shares @ is_known - (joined @ is_studied + 1) * expit(-unknown)),
        )

    bounds = [(None, None), (LEAST_SLOPE, None), (-SURE, SURE)]
    found = minimize(loss, [*one_book, min(logit(unknown_share), SURE)], jac=True, bounds=bounds).x
    return found[:2], float(expit(found[2]))
