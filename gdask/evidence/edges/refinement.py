"""Refines placements by iterated closest points, allowing for wear. Numba kernels: import them late.

A pose is a row of log scale, angle, x, y, and the gap that wear has left along the seam.
"""

import numpy as np
from numba import njit

from gdask.evidence.edges.tables import FINE_NX, FINE_NY, FRONT, IS_EDGE, NX, NY, PHASE, SIDE_COLUMNS, X, Y
from gdask.evidence.edges.voting import gap_at

POSE = 5
# In line pitches, round by round: how far from the usual gap a point may lie and still pull.
TOLERANCES = (0.4, 0.3, 0.22, 0.16, 0.12, 0.09, 0.07, 0.06)
# The gap that is expected, and its spread; and the spread of a line's height across a seam.
USUAL_GAP, GAP_SPREAD, LINE_SPREAD = 0.1, 0.15, 0.08
# Neighbouring points err together, so each counts for this share of an observation.
SHARE = 0.2


@njit(cache=True, nogil=True, fastmath=True)
def line_offset(a: np.ndarray, i: int, b: np.ndarray, j: int, side: int, ahead: float) -> tuple[float, float]:
    """The product of two points' phases, real and imaginary; `b`'s lies `ahead` pitches lower."""
    phase = FRONT + side * SIDE_COLUMNS + PHASE
    real = a[i, phase] * b[j, phase] + a[i, phase + 1] * b[j, phase + 1]
    imaginary = a[i, phase] * b[j, phase + 1] - a[i, phase + 1] * b[j, phase]
    if real == 0:
        return 0.0, 0.0
    cos, sin = np.cos(2 * np.pi * ahead), np.sin(2 * np.pi * ahead)
    return real * cos - imaginary * sin, real * sin + imaginary * cos


@njit(cache=True, nogil=True, fastmath=True)
def refine(
    a: np.ndarray,
    grid: np.ndarray,
    left: float,
    top: float,
    b: np.ndarray,
    poses: np.ndarray,
    spreads: np.ndarray,
) -> None:
    """Improve the poses of `b` in place. `spreads` are those of the log scale and the angle, about 0."""
    system, row = np.empty((POSE, POSE + 1)), np.empty(POSE + 1)
    for pose in poses:
        for turn in range(len(TOLERANCES)):
            tolerance = TOLERANCES[turn]
            system[:] = 0
            for k in range(POSE):  # The priors, and a brake on sliding along a straight seam.
                system[k, k] = 1 / spreads[k] ** 2 if k < 2 else 1 / GAP_SPREAD**2 if k == 4 else 4.0
                system[k, POSE] = system[k, k] * (
                    pose[k] if k < 2 else pose[k] - USUAL_GAP if k == 4 else 0.0
                )
            scale, cos, sin = np.exp(pose[0]), np.cos(pose[1]), np.sin(pose[1])
            stride = 3 if turn < 4 else 2
            j = turn % stride
            while j < len(b):
                x, y = scale * (cos * b[j, X] - sin * b[j, Y]), scale * (sin * b[j, X] + cos * b[j, Y])
                i, gap = gap_at(a, grid, left, top, x + pose[2], y + pose[3])
                if gap > 1.5:
                    j += 2 * stride
                    continue
                if a[i, NX] * b[j, NX] + a[i, NY] * b[j, NY] < -0.5 and a[i, IS_EDGE] and b[j, IS_EDGE]:
                    nx, ny = (
                        (a[i, NX], a[i, NY])
                        if turn < 3
                        else (a[i, FINE_NX] + a[i, NX], a[i, FINE_NY] + a[i, NY])
                    )
                    length = np.sqrt(nx * nx + ny * ny) + 1e-6
                    nx, ny, excess = nx / length, ny / length, gap - pose[4]
                    # Wear only takes away, so a wide gap says less than a narrow one.
                    near = 1 / (1 + (excess / (tolerance if excess > 0 else 2 * tolerance)) ** 2) ** 2
                    _observe(system, row, x, y, nx, ny, -1.0, excess, SHARE * stride * near / tolerance**2)
                    if gap < 0:
                        _observe(
                            system, row, x, y, nx, ny, 0.0, gap, SHARE * stride / (tolerance**2 + gap**2)
                        )
                    real, imaginary = line_offset(a, i, b, j, 0, y + pose[3] - a[i, Y])
                    if real != 0 and gap < 1:
                        clear, offset = (
                            np.sqrt(real**2 + imaginary**2),
                            np.arctan2(imaginary, real) / (2 * np.pi),
                        )
                        weight = (
                            0.3 * SHARE * stride * clear / (clear + 0.1) / (LINE_SPREAD**2 + 2 * offset**2)
                        )
                        _observe(system, row, x, y, 0.0, 1.0, 0.0, offset, weight)
                j += stride
            for k in range(POSE):  # Gauss-Jordan; the system is positive definite.
                for other in range(POSE):
                    factor = system[other, k] / system[k, k] if other != k else 0.0
                    for column in range(k, POSE + 1):
                        system[other, column] -= factor * system[k, column]
            for k in range(POSE):
                pose[k] -= system[k, POSE] / system[k, k]
            pose[4] = max(pose[4], 0)


@njit(cache=True, nogil=True, fastmath=True)
def _observe(
    system: np.ndarray,
    row: np.ndarray,
    x: float,
    y: float,
    nx: float,
    ny: float,
    wear: float,
    error: float,
    weight: float,
) -> None:
    """Add to the normal equations a point at (x, y) that lies too far along (nx, ny) by `error`."""
    row[0], row[1], row[2], row[3], row[4], row[5] = nx * x + ny * y, ny * x - nx * y, nx, ny, wear, error
    for k in range(POSE):
        for column in range(POSE + 1):
            system[k, column] += weight * row[k] * row[column]
