"""Walks along the seam of each placement, and sums what meets there. A numba kernel: import it late."""

import numpy as np
from numba import njit

from gdask.evidence.edges.description import STEP
from gdask.evidence.edges.refinement import line_offset
from gdask.evidence.edges.tables import (
    FINE_NX,
    FINE_NY,
    FRONT,
    IS_EDGE,
    NX,
    NY,
    RELIEF,
    SEEN,
    SIDE_COLUMNS,
    X,
    Y,
)
from gdask.evidence.edges.voting import gap_at

# In line pitches. The seam's length is taken at each of these tolerances about the usual gap.
TOLERANCES = (0.025, 0.06, 0.15, 0.4)
# The seam's ends are looked past by these many points.
BEYOND = (6, 16)
# The columns of the sums on a seam's shape.
LENGTH, OVERLAP, DEEPEST, SPAN, WIDE, OPEN, NORMAL, FINE_NORMAL, ACROSS, DOWN, FIRST, LAST, TIGHT = range(13)
ENDS = TIGHT + len(TOLERANCES)
SHAPE_COLUMNS = ENDS + 2 * len(BEYOND) * 3


@njit(cache=True, nogil=True, fastmath=True)
def seam_sums(
    a: np.ndarray,
    grid: np.ndarray,
    left: float,
    top: float,
    b: np.ndarray,
    poses: np.ndarray,
    waves: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pose of `b`: sums on the seam's shape, on each column of the tables, and on each side's lines.

    A column has the sums of 1, a, b, a², b² and ab. The lines sum the phases' product and its length.
    """
    count = len(b)
    shapes, moments = np.zeros((len(poses), SHAPE_COLUMNS)), np.zeros((len(poses), a.shape[1], 6))
    lines = np.zeros((len(poses), 2, 3))
    partners, gaps = np.zeros(count, np.int64), np.zeros(count)
    for k in range(len(poses)):
        pose, shape = poses[k], shapes[k]
        scale, cos, sin = np.exp(pose[0]), np.cos(pose[1]), np.sin(pose[1])
        start, previous, widest, first, last = -1, -1, 0, 0, 0
        for j in range(count):
            x = scale * (cos * b[j, X] - sin * b[j, Y]) + pose[2]
            y = scale * (sin * b[j, X] + cos * b[j, Y]) + pose[3]
            i, gap = gap_at(a, grid, left, top, x, y)
            partners[j], gaps[j] = i, gap
            if gap > 1.5:
                continue
            shape[OVERLAP] += STEP * max(-gap - 0.03, 0)
            shape[DEEPEST] = max(shape[DEEPEST], -gap)
            facing = -a[i, NX] * b[j, NX] - a[i, NY] * b[j, NY]
            if facing < 0.3 or not (a[i, IS_EDGE] and b[j, IS_EDGE]):
                continue
            excess = gap - pose[4]
            for t in range(len(TOLERANCES)):
                shape[TIGHT + t] += STEP / (1 + (excess / TOLERANCES[t]) ** 2) ** 2
            weight = STEP / (1 + (excess / 0.5) ** 4)
            shape[LENGTH] += weight
            shape[WIDE] += STEP - weight
            shape[NORMAL] += weight * (1 - facing)
            shape[FINE_NORMAL] += weight * min(
                1 + a[i, FINE_NX] * b[j, FINE_NX] + a[i, FINE_NY] * b[j, FINE_NY], 0.3
            )
            shape[ACROSS] += weight * (a[i, NX] - b[j, NX]) / 2
            shape[DOWN] += weight * (a[i, NY] - b[j, NY]) / 2
            for column in range(RELIEF, a.shape[1]):
                side = FRONT if column < FRONT + SIDE_COLUMNS else FRONT + SIDE_COLUMNS
                if column < FRONT or (a[i, side + SEEN] and b[j, side + SEEN]):
                    ours, theirs, sums = a[i, column], b[j, column], moments[k, column]
                    sums[0] += weight
                    sums[1] += weight * ours
                    sums[2] += weight * theirs
                    sums[3] += weight * ours * ours
                    sums[4] += weight * theirs * theirs
                    sums[5] += weight * ours * theirs
            for side in range(2):
                ahead = waves[side, 0] * (x - a[i, X]) + waves[side, 1] * (y - a[i, Y])
                real, imaginary = line_offset(a, i, b, j, side, ahead)
                lines[k, side, 0] += weight * real
                lines[k, side, 1] += weight * imaginary
                lines[k, side, 2] += weight * np.sqrt(real**2 + imaginary**2)
            if (
                excess < 0.25
            ):  # The seam is what is left of the outline without its longest stretch of others.
                if start < 0:
                    start = j
                elif j - previous > widest:
                    widest, first, last = j - previous, j, previous
                previous = j
        if start < 0:
            continue
        if start + count - previous > widest:
            widest, first, last = start + count - previous, start, previous
        shape[SPAN], shape[FIRST], shape[LAST] = (count - widest) * STEP, first, last
        for j in range(first, first + count - widest):
            shape[OPEN] += STEP * min(abs(gaps[j % count] - pose[4]), 1.5)
        column = ENDS
        for j, way in ((first, -1), (last, 1)):
            for beyond in BEYOND:  # How each outline bends away there, and whether they run on as one edge.
                i, ours, theirs = (
                    partners[j],
                    (partners[j] - way * beyond) % len(a),
                    (j + way * beyond) % count,
                )
                ax, ay, bx, by = (
                    a[ours, X] - a[i, X],
                    a[ours, Y] - a[i, Y],
                    b[theirs, X] - b[j, X],
                    b[theirs, Y] - b[j, Y],
                )
                nx, ny, reach = shape[ACROSS], shape[DOWN], beyond * STEP
                length = (np.sqrt(nx * nx + ny * ny) + 1e-6) * reach
                shape[column], shape[column + 1] = -(ax * nx + ay * ny) / length, (bx * nx + by * ny) / length
                shape[column + 2] = (ax * bx + ay * by) / reach**2
                column += 3
    return shapes, moments, lines
