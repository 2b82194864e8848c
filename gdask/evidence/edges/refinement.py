"""Refines placements by iterated closest points, allowing for wear. Numba kernels: import them late.

A pose is a row of log scale, angle, x, y, and the gap that wear has left along the seam. Wear is uneven, so
the worse two edges match in detail, the wider the gap that is expected between them.
"""

import numpy as np

from gdask.evidence.edges.tables import FINE_NX, FINE_NY, FRONT, IS_EDGE, NX, NY, X, Y
from gdask.evidence.edges.voting import gap_at, line_offset
from gdask.kernels import FAST, inner, kernel

POSE, GAP = 5, 4
ROUNDS, HELD_ROUNDS = 6, 2
# The precisions with which a log scale and a shift are held.
HELD_SCALE, HELD_SHIFT = 1e5, 100
# In line pitches: how far from the usual gap a point may lie and still pull, at first, at least and at most.
FIRST_TOLERANCE, LEAST_TOLERANCE, MOST_TOLERANCE = 0.3, 0.06, 0.7
# The tolerance, and the gap that is expected, as multiples of the points' mean distance from the usual gap.
TOLERANCE, EXPECTED_GAP = 3, 4
# In line pitches: the spread of a line's height across a seam.
LINE_SPREAD = 0.08
# Neighbouring points err together, so each counts for this share of an observation, and its lines for less.
SHARE, LINE_SHARE = 0.5, 0.15
# What a point that overlaps counts for, since wear only takes away.
OVERLAP_SHARE = 0.5


@kernel(**FAST)
def refine(
    a: np.ndarray,
    grid: np.ndarray,
    left: float,
    top: float,
    b: np.ndarray,
    poses: np.ndarray,
    spreads: np.ndarray,
    hold: bool,
) -> None:
    """Improve the poses of `b` in place. `spreads` are those of the log scale and the angle, about 0.

    With `hold`, their size and their place along the seam are already known, and change little.
    """
    system, rows = np.empty((POSE, POSE + 1)), np.empty((POSE + 2, 3 * len(b)), np.float32)
    for pose in poses:
        tolerance, expected = 0.75 * pose[GAP] + LEAST_TOLERANCE if hold else FIRST_TOLERANCE, pose[GAP]
        for turn in range(HELD_ROUNDS if hold else ROUNDS):
            cos, sin = np.exp(pose[0]) * np.cos(pose[1]), np.exp(pose[0]) * np.sin(pose[1])
            stride = 3 if tolerance > 0.2 else 2
            j, count, total, deviation = turn % stride, 0, 1e-3, 1e-3
            while j < len(b):
                x, y = cos * b[j, X] - sin * b[j, Y], sin * b[j, X] + cos * b[j, Y]
                i, gap = gap_at(a, grid, left, top, x + pose[2], y + pose[3])
                if gap > 1.8:
                    j += 2 * stride
                elif a[i, NX] * b[j, NX] + a[i, NY] * b[j, NY] < -0.5 and a[i, IS_EDGE] and b[j, IS_EDGE]:
                    fine = 0.5 if tolerance < 0.2 else 0.0
                    nx = fine * a[i, FINE_NX] + (1 - fine) * (a[i, NX] - b[j, NX]) / 2
                    ny = fine * a[i, FINE_NY] + (1 - fine) * (a[i, NY] - b[j, NY]) / 2
                    excess = gap - pose[GAP]
                    near = 1 / (1 + (excess / tolerance) ** 2) ** 2
                    total, deviation = total + near, deviation + near * abs(excess)
                    count = _observe(
                        rows, count, x, y, nx, ny, -1.0, excess, SHARE * stride * near / tolerance**2
                    )
                    if gap < 0:
                        count = _observe(
                            rows, count, x, y, nx, ny, 0.0, gap, OVERLAP_SHARE * stride / (0.01 + gap**2)
                        )
                    offset, clarity = line_offset(a, i, b, j, FRONT, y + pose[3] - a[i, Y])
                    if clarity > 0 and excess < 0.6:
                        weight = (
                            LINE_SHARE * stride * clarity / (clarity + 0.1) / (LINE_SPREAD**2 + 2 * offset**2)
                        )
                        count = _observe(rows, count, x, y, 0.0, 1.0, 0.0, offset, weight)
                j += stride
            if turn:
                tolerance = min(max(TOLERANCE * deviation / total, LEAST_TOLERANCE), MOST_TOLERANCE)
                expected = min(EXPECTED_GAP * deviation / total, 1.0)
            _step(pose, rows, count, system, spreads, expected, hold)


@inner(**FAST)
def _observe(
    rows: np.ndarray,
    n: int,
    x: float,
    y: float,
    nx: float,
    ny: float,
    wear: float,
    error: float,
    weight: float,
) -> int:
    """Note, as the nth, a point at (x, y) that lies too far along (nx, ny) by `error`."""
    rows[0, n], rows[1, n], rows[2, n], rows[3, n] = nx * x + ny * y, ny * x - nx * y, nx, ny
    rows[4, n], rows[5, n], rows[6, n] = wear, error, weight
    return n + 1


@inner(**FAST)
def _step(
    pose: np.ndarray,
    rows: np.ndarray,
    count: int,
    system: np.ndarray,
    spreads: np.ndarray,
    gap: float,
    hold: bool,
) -> None:
    """One step of Gauss-Newton, with priors on the scale, the angle and the gap, and a brake on sliding."""
    for k in range(POSE):
        for other in range(k, POSE + 1):
            total = np.float32(0)
            for n in range(count):
                total += rows[k, n] * rows[other, n] * rows[POSE + 1, n]
            system[k, other] = total
            if other < POSE:
                system[other, k] = total
        prior = 1 / spreads[k] ** 2 if k < 2 else 1 / (0.04 + 0.3 * gap) ** 2 if k == GAP else 2.0
        system[k, k] += prior + hold * (HELD_SCALE if k == 0 else HELD_SHIFT if 2 <= k < GAP else 0.0)
        system[k, POSE] += prior * (pose[k] if k < 2 else pose[k] - gap if k == GAP else 0.0)
    for k in range(POSE):  # Gauss-Jordan; the system is positive definite.
        for other in range(POSE):
            factor = system[other, k] / system[k, k] if other != k else 0.0
            for column in range(k, POSE + 1):
                system[other, column] -= factor * system[k, column]
    for k in range(POSE):
        pose[k] -= system[k, POSE] / system[k, k]
    pose[GAP] = max(pose[GAP], 0)
