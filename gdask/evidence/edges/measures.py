"""Turns the sums along a seam into the measures by which it is judged. Importing this loads numba."""

import numpy as np

from gdask.evidence.edges import seam_sums as of
from gdask.evidence.edges.refinement import GAP
from gdask.evidence.edges.tables import FRONT, RELIEF, SEEN, SIDE_COLUMNS, STROKE, WEAR, WRITTEN

# The columns of what is known of a placement's pieces: the spreads of its log scale and angle, the log of
# b's line pitch or NaN, and the numbers of points of the shorter and the longer outline.
SPREADS, PITCH, POINTS = slice(0, 2), 2, slice(3, 5)


def seam_measures(
    poses: np.ndarray, pieces: np.ndarray, shapes: np.ndarray, moments: np.ndarray, inks: np.ndarray
) -> np.ndarray:
    """A row of measures for each pose, from what is known of its pieces and what `seam_sums` gives."""
    length = shapes[:, of.LENGTH, None] + 0.1
    facing = np.hypot(shapes[:, of.ACROSS, None], shapes[:, of.DOWN, None]) + 1e-6
    # It must not matter which piece, or which end of the seam, comes first.
    bends = shapes[:, of.ENDS :].reshape(len(poses), 2, -1, 3).copy()
    bends[..., :2].sort()
    ends = bends.reshape(len(poses), 2, -1)
    of_shape = [
        np.log(shapes[:, [of.LENGTH, of.SPAN]] + 0.1),
        np.log(shapes[:, of.TIGHT : of.ENDS] / length + 0.02),
        np.log(shapes[:, [of.OVERLAP, of.DEEPEST]] + 0.02),
        np.log(shapes[:, [of.WIDE, of.OPEN, of.NORMAL, of.FINE_NORMAL]] / length + 0.002),
        np.log(np.maximum(1 - facing / length, 0) + 0.002),
        np.abs(shapes[:, of.DOWN, None]) / facing,
        np.sqrt(poses[:, GAP, None]),
        np.minimum(np.abs(poses[:, :2]) / pieces[:, SPREADS], 6),
        np.fmin(np.abs(poses[:, 0] + pieces[:, PITCH]), np.isfinite(pieces[:, PITCH]) * 0.3)[:, None],
        np.log(pieces[:, SPREADS]),
        np.log(length / pieces[:, POINTS]),
        np.minimum(ends[:, 0], ends[:, 1]),
        np.maximum(ends[:, 0], ends[:, 1]),
    ]

    weight = moments[:, 0] + 1e-3
    first, second, first_squared, second_squared, product = moments[:, 1:].swapaxes(0, 1) / weight
    variances = np.maximum(first_squared - first**2, 0), np.maximum(second_squared - second**2, 0)
    spread = np.sqrt((variances[0] + 1e-4) * (variances[1] + 1e-4))
    # By column: how the two edges vary together, how much each varies, and how their means differ.
    compared = np.stack(
        [
            (product - first * second) / spread,
            np.sqrt(np.sqrt(np.minimum(*variances))),
            np.sqrt(np.sqrt(np.maximum(*variances))),
            np.minimum(first, second),
            np.sqrt(np.abs(first - second)),
        ],
        axis=-1,
    )
    of_shape += [compared[:, WEAR:FRONT].reshape(len(poses), -1), (first + second)[:, RELIEF:FRONT]]

    def by_side(values: np.ndarray, column: int) -> np.ndarray:
        return values[:, FRONT + column :: SIDE_COLUMNS, None]

    seen, clarity = by_side(weight, SEEN), inks[..., 2:3]
    lagged = (inks[..., 3:] / seen - by_side(first * second, STROKE)) / by_side(spread, STROKE)
    sides = np.concatenate(
        [
            seen / length[..., None],
            by_side(product, WRITTEN),
            np.sqrt(clarity / length[..., None]),
            inks[..., :1] / (clarity + 0.02),
            np.hypot(inks[..., :1], inks[..., 1:2]) / (clarity + 0.02),
            np.clip(lagged.max(axis=-1, keepdims=True), -1, 1),
            np.clip(lagged[..., of.LAG - 1 : of.LAG + 2].max(axis=-1, keepdims=True), -1, 1),
            compared[:, FRONT:]
            .reshape(len(poses), 2, SIDE_COLUMNS, -1)[:, :, STROKE:]
            .reshape(len(poses), 2, -1),
        ],
        axis=-1,
    )
    # The side on which more meets comes first, so that it matters little which is called the front.
    swapped = sides[:, 1, :2].sum(axis=1) > sides[:, 0, :2].sum(axis=1) + 0.5
    sides[swapped] = sides[swapped, ::-1]
    return np.concatenate([*of_shape, sides.reshape(len(poses), -1)], axis=1, dtype=np.float32)
