"""The map from a score to the log-odds of a join."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Calibration(NamedTuple):
    """A linear map from a score to its log-odds."""

    slope: float
    intercept: float

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return scores * np.float32(self.slope) + np.float32(self.intercept)

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(scores))


# For a score that is already the log of a likelihood ratio.
AS_IT_IS = Calibration(1, 0)
