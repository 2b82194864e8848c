"""Walks along the seam of each placement, and sums what meets there. Numba kernels: import them late."""

import numpy as np

from gdask.evidence.edges.description import STEP
from gdask.evidence.edges.refinement import GAP
from gdask.evidence.edges.tables import (
    FINE_NX,
    FINE_NY,
    FRONT,
    IS_EDGE,
    NX,
    NY,
    SEEN,
    SIDE_COLUMNS,
    STROKE,
    WEAR,
    X,
    Y,
)
from gdask.evidence.edges.voting import FAR, gap_at, line_offset
from gdask.kernels import FAST, inner, kernel, zeros

# In line pitches. The seam's length is taken at each of these tolerances about the usual gap.
TOLERANCES = (0.025, 0.06, 0.15, 0.4)
# In points: how far the seam's ends are looked past, and how far to either side a stroke may run on.
BEYOND, LAG = (6, 16, 32), 4
# The columns of the sums on a seam's shape.
LENGTH, OVERLAP, DEEPEST, SPAN, WIDE, OPEN, NORMAL, FINE_NORMAL, ACROSS, DOWN, FIRST, LAST, TIGHT = range(13)
ENDS = TIGHT + len(TOLERANCES)
SHAPE_COLUMNS = ENDS + 2 * len(BEYOND) * 3


@kernel(**FAST)
def seam_sums(
    a: np.ndarray,
    grid: np.ndarray,
    left: float,
    top: float,
    b: np.ndarray,
    poses: np.ndarray,
    waves: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pose of `b`: sums on the seam's shape, on each column of the tables, and on each side's ink.

    A column has the sums of 1, a, b, a², b² and ab. A side has those of its lines' offsets as a vector, of
    their clarity, and of the strokes' products at each lag.
    """
    shapes, moments = (
        zeros((len(poses), SHAPE_COLUMNS), np.float64),
        zeros((len(poses), 6, a.shape[1]), np.float64),
    )
    inks, partners = zeros((len(poses), 2, 4 + 2 * LAG), np.float64), zeros(len(b), np.int64)
    excesses = zeros(len(b), np.float64)
    for k in range(len(poses)):
        pose, shape, sums = poses[k], shapes[k], moments[k]
        cos, sin = np.exp(pose[0]) * np.cos(pose[1]), np.exp(pose[0]) * np.sin(pose[1])
        width = 0.2 + 0.6 * pose[GAP]
        for j in range(len(b)):
            x, y = cos * b[j, X] - sin * b[j, Y] + pose[2], sin * b[j, X] + cos * b[j, Y] + pose[3]
            i, gap = gap_at(a, grid, left, top, x, y)
            excesses[j] = FAR
            if gap > 1.8:
                continue
            # The map is coarse, and strokes are fine.
            along = (y - a[i, Y]) * a[i, NX] - (x - a[i, X]) * a[i, NY]
            i = partners[j] = _wrapped(i + int(along > STEP / 2) - int(along < -STEP / 2), len(a))
            shape[OVERLAP] += STEP * max(-gap - 0.03, 0)
            shape[DEEPEST] = max(shape[DEEPEST], -gap)
            facing = -a[i, NX] * b[j, NX] - a[i, NY] * b[j, NY]
            if facing < 0.3 or not (a[i, IS_EDGE] and b[j, IS_EDGE]):
                continue
            excesses[j] = excess = gap - pose[GAP]
            for t in range(len(TOLERANCES)):
                shape[TIGHT + t] += STEP / (1 + (excess / TOLERANCES[t]) ** 2) ** 2
            weight = STEP / (1 + (excess / width) ** 4)
            fine = 1 + a[i, FINE_NX] * b[j, FINE_NX] + a[i, FINE_NY] * b[j, FINE_NY]
            shape[LENGTH] += weight
            shape[WIDE] += STEP - weight
            shape[NORMAL] += weight * (1 - facing)
            shape[FINE_NORMAL] += weight * min(fine, 0.3)
            shape[ACROSS] += weight * (a[i, NX] - b[j, NX]) / 2
            shape[DOWN] += weight * (a[i, NY] - b[j, NY]) / 2
            if weight < 0.1 * STEP:
                continue
            _add_moments(sums, a, i, b, j, WEAR, FRONT, weight)
            for side in range(2):
                start = FRONT + side * SIDE_COLUMNS
                if not (a[i, start + SEEN] and b[j, start + SEEN]):
                    continue
                # What follows the strokes in a profile is smooth, so every other point will do.
                _add_moments(sums, a, i, b, j, start, start + (STROKE + 1 if j % 2 else SIDE_COLUMNS), weight)
                ahead = waves[side, 0] * (x - a[i, X]) + waves[side, 1] * (y - a[i, Y])
                offset, clarity = line_offset(a, i, b, j, start, ahead)
                inks[k, side, 0] += weight * clarity * np.cos(np.float32(2 * np.pi * offset))
                inks[k, side, 1] += weight * clarity * np.sin(np.float32(2 * np.pi * offset))
                inks[k, side, 2] += weight * clarity
                for lag in range(2 * LAG + 1):
                    ours = a[_wrapped(i + lag - LAG, len(a)), start + STROKE]
                    inks[k, side, 3 + lag] += weight * ours * b[j, start + STROKE]
        _measure_ends(a, b, partners, excesses, width, shape)
    return shapes, moments, inks


@inner(**FAST)
def _wrapped(index: int, count: int) -> int:
    return index + count if index < 0 else index - count if index >= count else index


@inner(**FAST)
def _add_moments(
    sums: np.ndarray, a: np.ndarray, i: int, b: np.ndarray, j: int, start: int, stop: int, weight: float
) -> None:
    for column in range(start, stop):
        ours, theirs = a[i, column], b[j, column]
        sums[0, column] += weight
        sums[1, column] += weight * ours
        sums[2, column] += weight * theirs
        sums[3, column] += weight * ours * ours
        sums[4, column] += weight * theirs * theirs
        sums[5, column] += weight * ours * theirs


@inner(**FAST)
def _measure_ends(
    a: np.ndarray, b: np.ndarray, partners: np.ndarray, excesses: np.ndarray, width: float, shape: np.ndarray
) -> None:
    """Find the seam's ends, how each outline bends away there, and whether the two run on as one edge."""
    # The seam is what is left of the outline without its longest stretch that does not touch.
    count, start, previous, widest, first, last = len(b), -1, -1, 0, 0, 0
    for j in range(count):
        if excesses[j] < 0.7 * width:
            if start < 0:
                start = j
            elif j - previous > widest:
                widest, first, last = j - previous, j, previous
            previous = j
    if start < 0:
        return
    if start + count - previous > widest:
        widest, first, last = start + count - previous, start, previous
    shape[SPAN], shape[FIRST], shape[LAST] = (count - widest) * STEP, first, last
    for j in range(first, first + count - widest):
        shape[OPEN] += STEP * min(abs(excesses[_wrapped(j, count)]), 1.5)
    length = np.sqrt(shape[ACROSS] ** 2 + shape[DOWN] ** 2) + 1e-6
    nx, ny, column = shape[ACROSS] / length, shape[DOWN] / length, ENDS
    for j, way in ((first, -1), (last, 1)):
        for beyond in BEYOND:
            i, reach = partners[j], beyond * STEP
            ours, theirs = (i - way * beyond) % len(a), (j + way * beyond) % count
            ax, ay = (a[ours, X] - a[i, X]) / reach, (a[ours, Y] - a[i, Y]) / reach
            bx, by = (b[theirs, X] - b[j, X]) / reach, (b[theirs, Y] - b[j, Y]) / reach
            shape[column], shape[column + 1] = -ax * nx - ay * ny, bx * nx + by * ny
            shape[column + 2] = ax * bx + ay * by
            column += 3
