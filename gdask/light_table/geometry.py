"""Outlines, and the 3 × 3 maps that move them. A map with a negative determinant turns a piece over."""

from collections.abc import Sequence

import cv2
import numpy as np

Outlines = Sequence[np.ndarray]
# Turns a sheet over, as one turns a page.
MIRROR = np.diag([-1.0, 1, 1])


def as_map(six: Sequence[float] | np.ndarray) -> np.ndarray:
    """The map "a b c d e f", which takes (x, y) to (ax + by + c, dx + ey + f)."""
    return np.vstack([np.reshape(six, (2, 3)), (0, 0, 1)])


def zoom(factor: float) -> np.ndarray:
    """The map that enlarges about the origin."""
    return np.diag([factor, factor, 1])


def moved(points: np.ndarray, by: np.ndarray) -> np.ndarray:
    """(n, 2) points under a map."""
    return points @ by[:2, :2].T + by[:2, 2]


def size_of(by: np.ndarray) -> float:
    """The factor by which a map enlarges."""
    return float(np.sqrt(abs(np.linalg.det(by))))


def bounds(outlines: Outlines) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest (x, y)."""
    points = np.concatenate(outlines)
    return points.min(axis=0), points.max(axis=0)


def breadth(outlines: Outlines) -> float:
    """The side of a square of the outlines' area."""
    return float(np.sqrt(sum(cv2.contourArea(each.astype(np.float32)) for each in outlines)))


def along(outlines: Outlines, count: int) -> np.ndarray:
    """About `count` points, evenly spaced along the outlines."""
    rings = [np.vstack([each, each[:1]]) for each in outlines]
    lengths = [np.append(0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T))) for ring in rings]
    step = sum(each[-1] for each in lengths) / count
    return np.concatenate(
        [
            np.column_stack([np.interp(np.arange(0, length[-1], step), length, axis) for axis in ring.T])
            for ring, length in zip(rings, lengths, strict=True)
        ]
    )


def filled(outlines: Outlines, shape: Sequence[int]) -> np.ndarray:
    """A mask of this height and width that is 255 within the outlines, with smooth edges."""
    polygons = [np.rint(each * 16).astype(np.int32) for each in outlines]
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), polygons, (255,), cv2.LINE_AA, shift=4)
