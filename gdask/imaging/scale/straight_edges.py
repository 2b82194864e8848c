"""Where a ruler may lie: the straight edges of a photograph, by a Hough transform of a small copy.

A ruler's marks stand along its edge. Even on a clear ruler they make one, since from afar they are a
grey band. So only the few pixels beside such edges need be read at full resolution.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gdask.imaging.rasters import as_bytes, as_grey, reduce_to, shrunk, square
from gdask.imaging.scale.strips import Strip

# The longer side of the small copy.
SIDE = 400
# How many are taken: edges, rows of short marks, and edges of a coarser copy in which ticks are a band.
EDGES, ROWS, BANDS = 9, 3, 3
# The cells of a half turn, and how many to either side of its gradient's an edge pixel votes for.
ANGLES, SPREAD = 180, 3
# In the copy's pixels: the shortest edge, and how far from its line an edge pixel may lie.
LEAST_LENGTH, TOLERANCE = 20, 1.3
# An edge this near to one that was found is the other side of a thin line, and is scanned with it.
TWIN = 3.5
# Shares of the longer side: the gap that an edge may have, as between blocks, and what is added at its ends.
GAP, OVERHANG = 0.2, 0.04
# What a vote inside a piece is worth. Not nothing, since a ruler is at times taken for part of a piece.
IN_PIECE = 0.25
# In the photograph's pixels. A longer edge, as of a scroll, is read in parts that OpenCV can remap.
LONGEST = 8000
# Canny's thresholds on LOG_GREY, where a step of a tenth has a gradient of about 20.
FAINT, CLEAR = 10, 24
# A vote grows with the gradient up to this, so that a ruler outvotes the lines of graph paper.
STRONG = 80
# Pixels that would count for less are left out, which spares most of the writing.
LEAST_WEIGHT = 0.03
# Edges count by their ratio, so that a ruler in the dark is seen. The offset quiets the noise of black.
LOG_GREY = np.round(255 * np.log1p(np.arange(256) / 24) / np.log1p(255 / 24)).astype(np.uint8)


@dataclass(frozen=True)
class EdgePixels:
    """The voters of a Hough transform."""

    points: np.ndarray  # float32 (n, 2) of x, y
    cells: np.ndarray  # the angle of each one's normal, in ANGLES to a half turn
    weights: np.ndarray
    size: np.ndarray  # the picture's width and height


def overview(pixels: np.ndarray) -> np.ndarray:
    """A grey copy, at most twice SIDE long. Of a large photograph it reads only some of the pixels."""
    scale = min(1, 2 * SIDE / max(pixels.shape[:2]))
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    return as_grey(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))


def straight_edges(small: np.ndarray, pieces: np.ndarray, shape: tuple[int, ...]) -> list[Strip]:
    """The longest straight edges of an overview, in the pixels of its photograph of `shape`.

    Those outside the pieces and near the border count most.
    """
    grey = cv2.LUT(reduce_to(small, SIDE), LOG_GREY)
    coarse = reduce_to(grey, SIDE // 3)
    fine = _edge_pixels(grey, pieces)
    # Ticks that are wide enough to be seen hide the edge that they stand on, but lie in a row across it.
    crossing = replace(fine, cells=(fine.cells + ANGLES // 2) % ANGLES)
    strips = []
    for edge_pixels, count in ((fine, EDGES), (crossing, ROWS), (_edge_pixels(coarse, pieces), BANDS)):
        for ends in _segments(edge_pixels, count):
            start, end = (ends + 0.5) * shape[1::-1] / edge_pixels.size - 0.5
            length = float(np.hypot(*(end - start)))
            parts = math.ceil(length / LONGEST)
            starts = np.linspace(start, end, parts, endpoint=False)
            strips += [Strip(each, (end - start) / length, length / parts) for each in starts]
    return strips


def _edge_pixels(grey: np.ndarray, pieces: np.ndarray) -> EdgePixels:
    """The edge pixels whose neighbours run the same way."""
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(grey, (5, 5), 0.9))
    y, x = np.divmod(np.flatnonzero(cv2.Canny(dx, dy, FAINT, CLEAR, L2gradient=True) > 0), grey.shape[1])
    dx, dy = dx.astype(np.float32), dy.astype(np.float32)
    xx, yy, xy = (cv2.blur(product, (5, 5))[y, x] for product in (dx * dx, dy * dy, dx * dy))
    straight = np.hypot(xx - yy, 2 * xy) > 0.6 * (xx + yy)
    cells = np.round(np.arctan2(2 * xy, xx - yy) * ANGLES / (2 * np.pi)).astype(int) % ANGLES

    size = np.array(grey.shape[::-1], np.float32)
    inner = cv2.resize(as_bytes(shrunk(pieces, square(5))), grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    outwards = np.maximum(abs(2 * x / size[0] - 1), abs(2 * y / size[1] - 1))
    weights = np.where(inner[y, x], IN_PIECE * outwards**2, 1) * np.minimum(np.sqrt(xx + yy) / STRONG, 1)
    voters = np.flatnonzero(straight & (weights > LEAST_WEIGHT))
    return EdgePixels(
        np.column_stack([x, y])[voters].astype(np.float32), cells[voters], weights[voters], size
    )


def _segments(edge_pixels: EdgePixels, count: int) -> list[np.ndarray]:
    """The two ends (2, 2) of each of the best segments. Each takes its pixels' votes out of the count."""
    points, cells, weights, size = vars(edge_pixels).values()
    radius = int(np.hypot(*size) / 2) + 1
    x, y = (points - size / 2).T
    angles = np.arange(ANGLES) * np.pi / ANGLES
    cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    voted = (cells[:, None] + np.arange(-SPREAD, SPREAD + 1)) % ANGLES
    # Cells are two pixels wide, to hold an edge that lies between two angles.
    ballots = voted * radius + ((x[:, None] * cos[voted] + y[:, None] * sin[voted] + radius) / 2).astype(int)
    votes = np.bincount(ballots.ravel(), weights.repeat(voted.shape[1]), ANGLES * radius).astype(np.float32)

    segments: list[np.ndarray] = []
    unused = np.ones(len(points), bool)
    for _ in range(2 * count):
        best = int(votes.argmax())
        if len(segments) == count or votes[best] < 1:
            break
        cell = best // radius
        turned = np.abs(np.abs(np.arange(ANGLES) - cell) - ANGLES / 2) >= ANGLES / 2 - 3 * SPREAD
        near = np.flatnonzero(turned[cells] & unused)
        # Of a pixel's ballots, only the one at this angle can be for this line.
        voters = ballots[near, np.minimum((cell - cells[near] + SPREAD) % ANGLES, 2 * SPREAD)] == best
        line = cv2.fitLine(points[near[voters]], cv2.DIST_L2, 0, 0.01, 0.01)[:, 0]
        distances = np.where(voters, 0, np.abs((points[near] - line[2:]) @ (-line[1], line[0])))
        taken = near[distances < TWIN]
        unused[taken] = False
        np.subtract.at(
            votes, ballots[taken].ravel(), weights[taken].repeat(voted.shape[1]).astype(np.float32)
        )
        if (ends := _ends(points[near[distances < TOLERANCE]], line[:2], float(size.max()))) is not None:
            segments.append(ends)
    return segments


def _ends(points: np.ndarray, direction: np.ndarray, side: float) -> np.ndarray | None:
    """The ends of the line through the largest group of these points that has no long gap."""
    points = points[np.argsort(points @ direction)]
    group = max(np.split(points, np.flatnonzero(np.diff(points @ direction) > GAP * side) + 1), key=len)
    if len(group) < LEAST_LENGTH:
        return None
    line = cv2.fitLine(group, cv2.DIST_L2, 0, 0.01, 0.01)[:, 0].astype(float)
    along = (group - line[2:]) @ line[:2]
    return line[2:] + np.outer([along.min() - OVERHANG * side, along.max() + OVERHANG * side], line[:2])
