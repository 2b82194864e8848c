"""Edge weights: the weight of a known link, and validation of a matrix of log-odds."""

import numpy as np
from numpy.typing import ArrayLike

from gdask.grouping.symmetry import symmetrise

# The log-odds of a known join; a known non-join has its negative. Exact in float32, and more than
# all the other links at a leaf of a query's graph add up to.
KNOWN_LINK = 1e6
INFINITE = 1e30  # log-odds beyond this count as infinite, since sums of them could overflow


def validate_weights(log_odds: ArrayLike) -> np.ndarray:
    """Return a float64 copy of a matrix of log-odds: finite, exactly symmetric, zero on the diagonal.

    Raises ValueError for a matrix that is not square, not symmetric or holds NaN.
    """
    try:
        matrix = np.asarray(log_odds)
    except ValueError as error:
        raise ValueError("log_odds must be a square matrix, but its rows differ in length.") from error
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"log_odds must be a square matrix, but its shape is {matrix.shape}.")
    if matrix.dtype.kind not in "iuf":
        raise ValueError(f"log_odds must hold real numbers, not {matrix.dtype}.")
    weights = np.array(matrix, np.float64, order="C")
    i, j, largest = symmetrise(weights)
    if i != j:
        demand = (
            "must not hold NaN" if np.isnan(weights[i, j]) or np.isnan(weights[j, i]) else "must be symmetric"
        )
        raise ValueError(
            f"log_odds {demand}, but [{i}, {j}] is {weights[i, j]:g} and [{j}, {i}] is {weights[j, i]:g}."
        )
    if largest > INFINITE:
        infinite = np.abs(weights) > INFINITE
        # No choice among the finite links can make up for breaking a fixed one.
        fixed = max(KNOWN_LINK, np.abs(weights[~infinite]).sum())
        weights[infinite] = np.copysign(fixed, weights[infinite])
    return weights
