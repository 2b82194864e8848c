"""Metrics for scored pairs: ROC, AUC, equal error rate and reliability."""

from typing import NamedTuple

import numpy as np

# The true-positive rate is read where one negative pair in this many passes.
ONE_IN = 1000
PROBABILITY_EDGES = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])


class Roc(NamedTuple):
    """A ROC curve, kept as the number of negative pairs that score at least as high as each positive."""

    outscored: np.ndarray
    positives: int
    negatives: int

    @classmethod
    def of(cls, positives: np.ndarray, negatives: np.ndarray) -> "Roc":
        """The curve of these positive and negative pairs' scores."""
        return cls(at_least(negatives, positives), len(positives), len(negatives))

    def tpr(self) -> float:
        """The true-positive rate at a false-positive rate of at most 0.1%. A tie counts against."""
        return float(np.sum(self.outscored <= self.negatives // ONE_IN) / self.positives)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The false-positive rates at which the true-positive rate steps up, and what it steps to.

        It runs from one negative pair to all: nothing is known of lower rates.
        """
        negatives = max(self.negatives, 1)
        passed = np.union1d(np.maximum(self.outscored, 1), [1, negatives])
        return passed / negatives, at_least(-self.outscored, -passed) / self.positives


def at_least(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many of the values reach each threshold."""
    return len(values) - np.searchsorted(np.sort(values), thresholds)


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive pair outscores a negative one; a tie counts half."""
    wins, losses = at_least(-negatives, -positives), at_least(negatives, positives)
    return float(0.5 + (wins - losses).mean() / (2 * len(negatives)))


def equal_error_rate(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The error rate at the threshold where false positives and false negatives are as likely."""
    thresholds = np.append(np.union1d(positives, negatives), np.inf)
    passed = at_least(negatives, thresholds) / len(negatives)
    failed = 1 - at_least(positives, thresholds) / len(positives)
    return float(np.interp(0, failed - passed, passed))


def reliability(probabilities: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """A (3, bands) table: each probability band's pairs, expected joins and true joins."""
    bands = np.searchsorted(PROBABILITY_EDGES[1:-1], probabilities, side="right")
    count = len(PROBABILITY_EDGES) - 1
    return np.array([np.bincount(bands, weights, count) for weights in (None, probabilities, joined)])
