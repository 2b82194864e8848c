"""The map from a score to the log-odds of a join."""

from typing import NamedTuple

import numpy as np


def logistic(log_odds: np.ndarray) -> np.ndarray:
    """The probability of these log-odds. Importing SciPy's would slow a query."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def log_logistic(log_odds: np.ndarray) -> np.ndarray:
    """The log of that probability. In float32, this is several times quicker than SciPy's `log_expit`."""
    return np.minimum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds)))


class Calibration(NamedTuple):
    """A linear map from a score to its log-odds."""

    slope: float
    intercept: float

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return scores * np.float32(self.slope) + np.float32(self.intercept)

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return logistic(self.log_odds(scores))


# For a score that is already the log of a likelihood ratio.
AS_IT_IS = Calibration(1, 0)
