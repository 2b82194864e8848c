"""Finds where one edge may lie against another, by a Hough vote. Numba kernels: import them late.

With both pieces level and at one size only a shift is left, and each two points that face opposite ways
vote for the one that brings them together.
"""

import numpy as np

from gdask.evidence.edges.description import STEP
from gdask.evidence.edges.tables import (
    CLARITY,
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
    WEAR,
    X,
    Y,
)
from gdask.kernels import FAST, inner, kernel, zeros

# Every so many points of one edge vote, and fewer of the other, in bins of this many line pitches.
STRIDE, BIN = 2, 0.24
# The cosine of the widest angle at which two normals still count as opposed.
OPPOSED = 0.85
# A vote is 1, and for each side that both pieces show: this much more, up to this much for lines that run on
# or against those that do not, and up to this much less for text that meets a margin.
SHOWN, LINES, MARGINS = 0.8, 1.2, 1.0
# So many peaks are kept of each scale's votes, if they reach this share of the highest.
PEAKS, FLOOR = 32, 0.15
# Overlap is forgiven to this depth, in line pitches, and past it divides a peak at this rate.
SLACK, OVERLAP_COST = 0.4, 0.3
# In line pitches: peaks whose seams lie nearer than this are one; and the gap of a point that is off the map.
REPEAT, FAR = 0.45, 9.0


@inner(**FAST)
def gap_at(a: np.ndarray, grid: np.ndarray, left: float, top: float, x: float, y: float) -> tuple[int, float]:
    """The point of `a` that is nearest (x, y), and the distance, which is negative inside the piece."""
    column, row = (x - left) * (1 / STEP), (y - top) * (1 / STEP)
    i, gap = 0, FAR
    if 0 <= column < grid.shape[1] and 0 <= row < grid.shape[0]:
        cell = int(grid[int(row), int(column)])
        i = cell if cell >= 0 else ~cell
        dx, dy = x - a[i, X], y - a[i, Y]
        gap = np.sqrt(dx * dx + dy * dy)
        gap = dx * a[i, FINE_NX] + dy * a[i, FINE_NY] if gap < 2 * STEP else gap if cell >= 0 else -gap
    return i, gap


@inner(**FAST)
def line_offset(a: np.ndarray, i: int, b: np.ndarray, j: int, side: int, ahead: float) -> tuple[float, float]:
    """How far `b`'s lines lie below `a`'s, if its point lies `ahead` lower; and how plain both are."""
    offset = b[j, side + PHASE] - a[i, side + PHASE] + ahead
    return offset - np.rint(offset), a[i, side + CLARITY] * b[j, side + CLARITY]


@kernel(**FAST)
def vote(
    a: np.ndarray, grid: np.ndarray, left: float, top: float, b: np.ndarray, scales: np.ndarray
) -> np.ndarray:
    """The likeliest shifts of `b` at each rising scale: rows of votes, scale, x, y and the seam's middle."""
    reach_x = reach_y = 0.0
    for j in range(len(b)):
        reach_x, reach_y = max(reach_x, abs(b[j, X]) * scales[-1]), max(reach_y, abs(b[j, Y]) * scales[-1])
    rows, columns = (
        int((grid.shape[0] * STEP + 2 * reach_y) / BIN),
        int((grid.shape[1] * STEP + 2 * reach_x) / BIN),
    )
    votes = zeros((len(scales), rows, columns), np.float32)
    for j in range(0, len(b), STRIDE + 1):
        for i in range(j % STRIDE, len(a) if b[j, IS_EDGE] else 0, STRIDE):
            facing = -a[i, NX] * b[j, NX] - a[i, NY] * b[j, NY]
            if facing < OPPOSED or not a[i, IS_EDGE]:
                continue
            gap, weight = a[i, WEAR] + b[j, WEAR], 1.0
            for side in range(FRONT, FRONT + 2 * SIDE_COLUMNS, SIDE_COLUMNS):
                if a[i, side + SEEN] and b[j, side + SEEN]:
                    offset, clarity = line_offset(a, i, b, j, side, gap * a[i, NY])
                    ours, theirs = a[i, side + TEXT], b[j, side + TEXT]
                    weight += LINES * (1 - 4 * abs(offset)) * clarity / (clarity + 0.05)
                    weight += SHOWN - MARGINS * abs(ours - theirs) / (ours + theirs + 0.1)
            weight *= (facing - OPPOSED) / (1 - OPPOSED)
            x, y = a[i, X] + gap * a[i, NX] - left + reach_x, a[i, Y] + gap * a[i, NY] - top + reach_y
            for s in range(len(scales)):
                votes[
                    s, int((y - scales[s] * b[j, Y]) * (1 / BIN)), int((x - scales[s] * b[j, X]) * (1 / BIN))
                ] += weight

    found = zeros((len(scales) * PEAKS, 6), np.float64)
    for s in range(len(scales)):
        _find_peaks(votes[s], found[s * PEAKS : (s + 1) * PEAKS])
    for k in range(len(found)):
        peak = found[k]
        scale = peak[1] = scales[k // PEAKS]
        x = peak[2] = (peak[2] + 0.5) * BIN + left - reach_x
        y = peak[3] = (peak[3] + 0.5) * BIN + top - reach_y
        overlap, touching = 0.0, 1e-6
        for j in range(0, len(b) if peak[0] else 0, 4):
            gap = gap_at(a, grid, left, top, scale * b[j, X] + x, scale * b[j, Y] + y)[1]
            overlap += max(-gap - SLACK, 0)
            if gap < 0.6:
                touching, peak[4], peak[5] = touching + 1, peak[4] + b[j, X], peak[5] + b[j, Y]
        peak[0], peak[4], peak[5] = (
            peak[0] / (1 + OVERLAP_COST * overlap),
            peak[4] / touching,
            peak[5] / touching,
        )
    _drop_repeats(found)
    return found


@inner(**FAST)
def _drop_repeats(peaks: np.ndarray) -> None:
    """Take away the votes of each peak whose seam lies where a higher one's does, at another scale."""
    repeats = zeros(len(peaks), np.bool_)
    for k in range(len(peaks)):
        for other in range(len(peaks)):
            if peaks[other, 0] > peaks[k, 0] > 0:
                larger = peaks[other, 1] - peaks[k, 1]
                x = larger * peaks[other, 4] + peaks[other, 2] - peaks[k, 2]
                y = larger * peaks[other, 5] + peaks[other, 3] - peaks[k, 3]
                repeats[k] |= x * x + y * y < REPEAT**2
    for k in range(len(peaks)):
        peaks[k, 0] *= not repeats[k]


@inner(**FAST)
def _find_peaks(votes: np.ndarray, peaks: np.ndarray) -> None:
    """Blur the votes, and put the highest local maxima's heights, columns and rows into `peaks`."""
    columns, flat = votes.shape[1], votes.reshape(-1)
    _blur(_blur(flat, zeros(len(flat), np.float32), 1), flat, columns)
    highest = np.float32(0)
    for cell in range(0, len(flat), 3):  # A blurred peak is wider than this.
        highest = max(highest, flat[cell])
    lowest, floor = 0, np.float32(1 + FLOOR * highest)
    for cell in range(columns + 1, len(flat) - columns - 1):
        height = flat[cell]
        if height <= floor or height < max(flat[cell - 1], flat[cell + 1]):
            continue
        above, below = cell - columns, cell + columns
        if height < max(
            flat[above - 1], flat[above], flat[above + 1], flat[below - 1], flat[below], flat[below + 1]
        ):
            continue
        peaks[lowest, 0], peaks[lowest, 2], peaks[lowest, 3] = height, cell % columns, cell // columns
        for k in range(len(peaks)):
            if peaks[k, 0] < peaks[lowest, 0]:
                lowest = k
        floor = max(np.float32(peaks[lowest, 0]), floor)


@inner(**FAST)
def _blur(values: np.ndarray, out: np.ndarray, step: int) -> np.ndarray:
    before, at, after, into = values, values[step:], values[2 * step :], out[step:]
    for k in range(len(after)):
        into[k] = at[k] + np.float32(0.7) * (before[k] + after[k])
    return out
