"""Checks and enforces a matrix's symmetry in one pass.

NumPy's several passes would cost more than grouping a usual graph.
"""

import numpy as np

from gdask.kernels import kernel

ROUNDING = 1e-3  # allowed between a link's two entries, which a matrix product may round differently


@kernel()
def symmetrise(weights: np.ndarray) -> tuple[int, int, float]:
    """Zero the diagonal and even out rounding, in place.

    Returns the first entry that is NaN or unlike its mirror image, or (0, 0); and the largest magnitude.
    """
    largest = 0.0
    for i in range(len(weights)):
        weights[i, i] = 0
        for j in range(i):
            below, above = weights[i, j], weights[j, i]
            if below != above:
                if not abs(below - above) < ROUNDING * (1 + min(abs(below), abs(above))):
                    return j, i, largest
                weights[i, j] = weights[j, i] = (below + above) / 2
            if abs(below) > largest:
                largest = abs(below)
    return 0, 0, largest
