"""Finds where one edge may lie against another, by a Hough vote. Numba kernels: import them late.

With both pieces level and at one size only a shift is left, and each two points that face opposite ways
vote for the one that brings them together.
"""

import numpy as np
from numba import njit

from gdask.evidence.edges.description import STEP
from gdask.evidence.edges.tables import (
    FINE_NX,
    FINE_NY,
    FRONT,
    IS_EDGE,
    NX,
    NY,
    PHASE,
    SEEN,
    SIDE_COLUMNS,
    TEXT,
    X,
    Y,
)

# Every so many points vote, in bins of this many line pitches, for a gap of this width.
STRIDE, BIN, GAP = 2, 0.25, 0.15
# The cosine of the widest angle at which two normals still count as opposed.
OPPOSED = 0.88
# So many peaks of a vote are checked for overlap, which is forgiven to this depth.
PEAKS, SLACK = 48, 0.45
FAR = 9.0


@njit(cache=True, nogil=True, fastmath=True)
def gap_at(a: np.ndarray, grid: np.ndarray, left: float, top: float, x: float, y: float) -> tuple[int, float]:
    """The point of `a` that is nearest (x, y), and the distance, which is negative inside the piece."""
    column, row = (x - left) / STEP, (y - top) / STEP
    if not (0 <= column < grid.shape[1] and 0 <= row < grid.shape[0]):
        return 0, FAR
    cell = np.int64(grid[int(row), int(column)])
    i = cell if cell >= 0 else ~cell
    dx, dy = x - a[i, X], y - a[i, Y]
    distance = np.sqrt(dx * dx + dy * dy)
    if distance < 2 * STEP:
        return i, dx * a[i, FINE_NX] + dy * a[i, FINE_NY]
    return i, distance if cell >= 0 else -distance


@njit(cache=True, nogil=True, fastmath=True)
def vote(
    a: np.ndarray, grid: np.ndarray, left: float, top: float, b: np.ndarray, scales: np.ndarray
) -> np.ndarray:
    """The likeliest shifts of `b` at each of its rising scales: rows of votes, scale, x and y."""
    reach_x = reach_y = 0.0
    for j in range(len(b)):
        reach_x, reach_y = max(reach_x, abs(b[j, X]) * scales[-1]), max(reach_y, abs(b[j, Y]) * scales[-1])
    rows, columns = (
        int((grid.shape[0] * STEP + 2 * reach_y) / BIN),
        int((grid.shape[1] * STEP + 2 * reach_x) / BIN),
    )
    votes = np.zeros((len(scales), rows, columns), np.float32)
    for j in range(0, len(b), STRIDE):
        for i in range(0, len(a) if b[j, IS_EDGE] else 0, STRIDE):
            facing = -a[i, NX] * b[j, NX] - a[i, NY] * b[j, NY]
            if facing < OPPOSED or not a[i, IS_EDGE]:
                continue
            weight = 1.0
            for side in range(FRONT, FRONT + 2 * SIDE_COLUMNS, SIDE_COLUMNS):
                if a[i, side + SEEN] and b[j, side + SEEN]:
                    phase, ours, theirs = side + PHASE, a[i, side + TEXT], b[j, side + TEXT]
                    lines = a[i, phase] * b[j, phase] + a[i, phase + 1] * b[j, phase + 1]
                    weight += (
                        0.3 + 0.7 * lines / (abs(lines) + 0.08) - abs(ours - theirs) / (ours + theirs + 0.1)
                    )
            weight *= (facing - OPPOSED) / (1 - OPPOSED)
            x, y = a[i, X] + GAP * a[i, NX] - left + reach_x, a[i, Y] + GAP * a[i, NY] - top + reach_y
            for s in range(len(scales)):
                votes[s, int((y - scales[s] * b[j, Y]) / BIN), int((x - scales[s] * b[j, X]) / BIN)] += weight

    found = np.zeros((len(scales) * PEAKS, 4))
    for s in range(len(scales)):
        peaks = found[s * PEAKS : (s + 1) * PEAKS]
        _find_peaks(votes[s], peaks)
        for k in range(PEAKS):
            x, y = (peaks[k, 2] + 0.5) * BIN + left - reach_x, (peaks[k, 3] + 0.5) * BIN + top - reach_y
            overlap = 0.0
            for j in range(0, len(b), 2 * STRIDE):
                gap = gap_at(a, grid, left, top, scales[s] * b[j, X] + x, scales[s] * b[j, Y] + y)[1]
                overlap += max(-gap - SLACK, 0)
            peaks[k, 0], peaks[k, 1], peaks[k, 2], peaks[k, 3] = peaks[k, 0] / (1 + overlap), scales[s], x, y
    return found


@njit(cache=True, nogil=True, fastmath=True)
def _find_peaks(votes: np.ndarray, peaks: np.ndarray) -> None:
    """Blur the votes, and put the highest local maxima's heights, columns and rows into `peaks`."""
    rows, columns = votes.shape
    across = np.zeros((rows, columns), np.float32)
    for r in range(rows):
        for c in range(1, columns - 1):
            across[r, c] = votes[r, c] + np.float32(0.7) * (votes[r, c - 1] + votes[r, c + 1])
    for r in range(1, rows - 1):
        for c in range(columns):
            votes[r, c] = across[r, c] + np.float32(0.7) * (across[r - 1, c] + across[r + 1, c])
    lowest, floor = 0, 4.0
    for r in range(1, rows - 1):
        for c in range(1, columns - 1):
            height = votes[r, c]
            if height <= floor or height < max(
                votes[r, c - 1], votes[r, c + 1], votes[r - 1, c], votes[r + 1, c]
            ):
                continue
            if height < max(
                votes[r - 1, c - 1], votes[r - 1, c + 1], votes[r + 1, c - 1], votes[r + 1, c + 1]
            ):
                continue
            peaks[lowest, 0], peaks[lowest, 2], peaks[lowest, 3] = height, c, r
            for k in range(len(peaks)):
                if peaks[k, 0] < peaks[lowest, 0]:
                    lowest = k
            floor = max(peaks[lowest, 0], floor)
