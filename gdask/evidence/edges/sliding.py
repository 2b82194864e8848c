"""Slides a piece along a straight seam, which the outline leaves open. Numba kernels: import them late.

Both edges are read along the seam's line. What crosses it is correlated at every shift and a few changes of
size, and corners that meet count too.
"""

import numpy as np

from gdask.evidence.edges.description import STEP
from gdask.evidence.edges.profiles import PROFILE
from gdask.evidence.edges.refinement import GAP
from gdask.evidence.edges.tables import FRONT, IS_EDGE, NX, NY, RELIEF, SIDE_COLUMNS, X, Y
from gdask.evidence.edges.voting import gap_at
from gdask.kernels import FAST, inner, kernel, zeros

# What is correlated: the table's column, the least spread that is more than noise, about what a point's
# product adds to the log-likelihood, and 1 if only a narrow gap leaves it.
_OF_A_SIDE = {
    "stroke": (0.1, 0.2, 1),
    "row": (0.08, 0.08, 0),
    "column": (0.05, 0.05, 0),
    "shade": (0.02, 0.05, 0),
}
SIGNALS = np.array(
    [(RELIEF, 0.15, -0.12, 1), (RELIEF + 1, 0.15, -0.06, 0)]
    + [
        (side + PROFILE.index(name), *values)
        for side in (FRONT, FRONT + SIDE_COLUMNS)
        for name, values in _OF_A_SIDE.items()
    ]
)
# What two corners that meet add to it, and how near they must be, in line pitches.
CORNERS, CORNER_SPREAD = 7, 0.4
# In points: the longest edge that is read to either side, the furthest shift, and the most that an end of the
# seam moves by a change of size.
REACH, SHIFT, STRETCH = 160, 40, 5
# A seam is straight if the mean of its normals is this long. In line pitches: its least length, how far an
# edge may stray from its line before it has ended, and the widest gap that strokes cross.
STRAIGHT, LEAST_LENGTH, STRAY, NARROW = 0.9, 2.5, 0.5, 0.4


@kernel(**FAST)
def slide(
    a: np.ndarray, grid: np.ndarray, left: float, top: float, b: np.ndarray, poses: np.ndarray, spread: float
) -> np.ndarray:
    """Further poses, for those of these that have a straight seam. `spread` is that of the log scale."""
    found, count = zeros((2 * len(poses), poses.shape[1]), np.float64), 0
    ours, theirs = zeros(2 * REACH, np.int64), zeros(2 * REACH, np.int64)
    # The middles of the two edges of each earlier seam, from an origin that is far from any point.
    slid, origin = zeros((len(poses), 2), np.int64), -9
    for k in range(len(poses)):
        pose = poses[k]
        cos, sin = np.exp(pose[0]) * np.cos(pose[1]), np.exp(pose[0]) * np.sin(pose[1])
        i, j, x, y, nx, ny = _straight_seam(a, grid, left, top, b, pose)
        if i < 0:
            continue
        a_first, a_last = _run(a, i, 1.0, 0.0, -x, -y, nx, ny, 0.0, pose[GAP], ours)
        b_first, b_last = _run(b, j, cos, sin, pose[2] - x, pose[3] - y, nx, ny, pose[GAP], pose[GAP], theirs)
        if min(a_last - a_first, b_last - b_first) * STEP < LEAST_LENGTH:
            continue
        slid[k, 0] = ours[(a_first + a_last) // 2] - origin
        slid[k, 1] = theirs[(b_first + b_last) // 2] - origin
        is_new = True
        for earlier in range(k):
            is_new &= abs(slid[earlier, 0] - slid[k, 0]) + abs(slid[earlier, 1] - slid[k, 1]) > 4
        if not is_new:
            continue
        scores = zeros((2 * STRETCH + 1, 2 * SHIFT + 1), np.float32)
        middle, half = (b_first + b_last) / 2, (b_last - b_first) / 2
        for stretch in range(len(scores)):
            for shift in range(scores.shape[1]):
                start = (b_first + shift - SHIFT - stretch + STRETCH - a_first) * STEP / CORNER_SPREAD
                end = (b_last + shift - SHIFT + stretch - STRETCH - a_last) * STEP / CORNER_SPREAD
                unlikely = ((pose[0] + (stretch - STRETCH) / half) / spread) ** 2 / 2
                scores[stretch, shift] = CORNERS / (1 + start**2) + CORNERS / (1 + end**2) - unlikely
        for is_fine in range(1 + (pose[GAP] < NARROW)):
            _correlate(a, ours, a_first, a_last, b, theirs, b_first, b_last, is_fine, scores)
            stretch, shift = _highest(scores)
            factor, along = 1 + (stretch - STRETCH) / half, (shift - SHIFT) * STEP
            # Enlarged about the middle of b's edge, and then shifted.
            pivot_x, pivot_y = x - ny * (middle - REACH) * STEP, y + nx * (middle - REACH) * STEP
            found[count, 0], found[count, 1], found[count, GAP] = pose[0] + np.log(factor), pose[1], pose[GAP]
            found[count, 2] = pivot_x + factor * (pose[2] - pivot_x) - ny * along
            found[count, 3] = pivot_y + factor * (pose[3] - pivot_y) + nx * along
            count += 1
    return found[:count]


@inner(**FAST)
def _highest(scores: np.ndarray) -> tuple[int, int]:
    """The row and column of the first maximum. np.argmax is slow to compile."""
    best_row = best_column = 0
    for row in range(scores.shape[0]):
        for column in range(scores.shape[1]):
            if scores[row, column] > scores[best_row, best_column]:
                best_row, best_column = row, column
    return best_row, best_column


@inner(**FAST)
def _straight_seam(
    a: np.ndarray, grid: np.ndarray, left: float, top: float, b: np.ndarray, pose: np.ndarray
) -> tuple[int, int, float, float, float, float]:
    """Two points that touch, and the seam's middle and normal. The first is −1 if it is not straight."""
    cos, sin = np.exp(pose[0]) * np.cos(pose[1]), np.exp(pose[0]) * np.sin(pose[1])
    touching, count = zeros((len(b), 2), np.int64), 0
    x = y = nx = ny = 0.0
    for j in range(0, len(b), 2):
        at_x, at_y = cos * b[j, X] - sin * b[j, Y] + pose[2], sin * b[j, X] + cos * b[j, Y] + pose[3]
        i, gap = gap_at(a, grid, left, top, at_x, at_y)
        if gap < 0.15 + 1.5 * pose[GAP] and a[i, NX] * b[j, NX] + a[i, NY] * b[j, NY] < -0.5:
            touching[count, 0], touching[count, 1], count = i, j, count + 1
            x, y, nx, ny = x + a[i, X], y + a[i, Y], nx + a[i, NX], ny + a[i, NY]
    length = np.sqrt(nx * nx + ny * ny)
    if length < max(STRAIGHT * count, LEAST_LENGTH / (2 * STEP)):
        return -1, -1, x, y, nx, ny
    return touching[count // 2, 0], touching[count // 2, 1], x / count, y / count, nx / length, ny / length


@inner(**FAST)
def _run(
    table: np.ndarray,
    start: int,
    cos: float,
    sin: float,
    dx: float,
    dy: float,
    nx: float,
    ny: float,
    offset: float,
    gap: float,
    points: np.ndarray,
) -> tuple[int, int]:
    """Follow an edge both ways while it keeps `offset` from the line through 0 whose normal is (nx, ny).

    The edge is first moved by the similarity. Fills `points` with its point at each step along the line, and
    returns the first and the last step.
    """
    points[:] = -1
    first, last = len(points), 0
    for way in (-1, 1):
        for walked in range(len(table) // 2):
            k = (start + way * walked) % len(table)
            x, y = cos * table[k, X] - sin * table[k, Y] + dx, sin * table[k, X] + cos * table[k, Y] + dy
            step, stray = int((y * nx - x * ny) / STEP + REACH + 0.5), abs(x * nx + y * ny - offset)
            if stray > 2 * STRAY + gap or not (0 <= step < len(points) and table[k, IS_EDGE]):
                break
            if points[step] < 0:
                points[step] = k
            if stray < STRAY:
                first, last = min(first, step), max(last, step)
    for step in range(first + 1, last):
        if points[step] < 0:
            points[step] = points[step - 1]
    return first, last


@inner(**FAST)
def _correlate(
    a: np.ndarray,
    ours: np.ndarray,
    a_first: int,
    a_last: int,
    b: np.ndarray,
    theirs: np.ndarray,
    b_first: int,
    b_last: int,
    is_fine: int,
    scores: np.ndarray,
) -> None:
    """Add the fine or the coarse SIGNALS to the scores, which are by stretch and shift."""
    margin = SHIFT + STRETCH
    products = zeros((b_last - b_first + 1, 2 * margin + 1), np.float32)
    for signal in SIGNALS:
        if signal[3] == is_fine:
            first = _standardised(a, ours, a_first, a_last, int(signal[0]), signal[1])
            second = _standardised(b, theirs, b_first, b_last, int(signal[0]), signal[1])
            for row in range(len(products) if second[b_first + margin] else 0):
                value, window = np.float32(signal[2]) * second[b_first + row + margin], first[b_first + row :]
                for lag in range(products.shape[1]):
                    products[row, lag] += value * window[lag]
    for row in range(len(products)):
        for stretch in range(len(scores)):
            window = products[
                row, STRETCH + round((stretch - STRETCH) * (2 * row / (len(products) - 1) - 1)) :
            ]
            for shift in range(scores.shape[1]):
                scores[stretch, shift] += window[shift]


@inner(**FAST)
def _standardised(
    table: np.ndarray, points: np.ndarray, first: int, last: int, column: int, least: float
) -> np.ndarray:
    """A column along a run, with a margin of zeros for every shift."""
    total = squares = 0.0
    for step in range(first, last + 1):
        total, squares = total + table[points[step], column], squares + table[points[step], column] ** 2
    mean, values = total / (last - first + 1), zeros(len(points) + 2 * (SHIFT + STRETCH), np.float32)
    spread = np.sqrt(squares / (last - first + 1) - mean**2 + least**2)
    for step in range(first, last + 1):
        values[step + SHIFT + STRETCH] = (table[points[step], column] - mean) / spread
    return values
