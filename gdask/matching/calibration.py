"""Calibrates scores to probabilities: a join's odds are its evidence times a prior estimated by EM."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

# Evidence, the log of a likelihood ratio, is counted in these bins.
EDGES = np.linspace(-20, 30, 201)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2
# The prior is held to this many partners a leaf, so it falls as a collection grows.
LEAST_PARTNERS, MOST_PARTNERS = 0.1, 4.0
# There is always room for one join as large as the largest known.
LARGEST_JOIN = 64
MOST_PRIOR = 0.5
ROUNDS = 200


class Calibration(NamedTuple):
    """A linear map from a score to its log-odds."""

    slope: float
    intercept: float

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return scores * np.float32(self.slope) + np.float32(self.intercept)

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(scores))


def histogram(scores: np.ndarray, to_evidence: Calibration) -> list[int]:
    """How many of the scores have their evidence in each bin."""
    evidence = to_evidence.log_odds(scores[np.isfinite(scores)])
    return np.histogram(np.clip(evidence, EDGES[0], EDGES[-1]), EDGES)[0].tolist()


def calibrate(counts: np.ndarray, leaves: int, to_evidence: Calibration) -> Calibration:
    """Estimate the prior from the histogram of all lists, by EM. Pairs outside them count as no joins."""
    others = max(leaves - 1, 1)
    least = LEAST_PARTNERS / others
    most = min((MOST_PARTNERS + LARGEST_JOIN**2 / leaves) / others, MOST_PRIOR)
    prior = least
    for _ in range(ROUNDS):
        prior = np.clip(counts @ expit(CENTRES + logit(prior)) / (leaves * others), least, most)
    return Calibration(float(to_evidence.slope), float(to_evidence.intercept + logit(prior)))
