"""Lays one outline of a piece on another, by iterative closest points."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from gdask.light_table.geometry import Outlines, along, as_map, breadth, moved

POINTS, TURNS, STARTS, ITERATIONS = 300, 72, 4, 20
# A shadow or a turned corner shows on one side alone, so the farthest points are left out.
KEPT_SHARE = 0.85
# A rectangle lies on itself both ways up. The expected way wins unless another is this much closer.
CLEARLY_CLOSER = 0.6


class Registration(NamedTuple):
    """A map from one outline to another, and their mean distance under it, in breadths of the piece."""

    transform: np.ndarray
    error: float


def register(moving: Outlines, fixed: Outlines, expected: np.ndarray) -> Registration:
    """The shift, turn and enlargement that lay `moving` on `fixed`.

    `expected` is a map that says whether to mirror, and which turn is likeliest.
    """
    source, target = (
        _complex(each) for each in (moved(along(moving, POINTS), expected), along(fixed, POINTS))
    )
    tree = KDTree(_plane(_complex(along(fixed, 4 * POINTS))))
    factor = breadth(fixed) / breadth([moved(each, expected) for each in moving])
    turns = factor * np.exp(2j * np.pi * np.arange(TURNS) / TURNS)
    distances = tree.query(_plane(turns[:, None] * (source - source.mean()) + target.mean()))[0].mean(axis=1)
    minima = np.flatnonzero((distances <= np.roll(distances, 1)) & (distances <= np.roll(distances, -1)))
    starts = turns[[0, *minima[np.argsort(distances[minima])][:STARTS]]]
    tried = [_refined(source, target, tree, a, target.mean() - a * source.mean()) for a in starts]
    a, b, error = min(tried, key=lambda each: each[2] * (CLEARLY_CLOSER if each is tried[0] else 1))
    transform = as_map([a.real, -a.imag, b.real, a.imag, a.real, b.imag]) @ expected
    return Registration(transform, error / breadth(fixed))


def _refined(
    source: np.ndarray, target: np.ndarray, tree: KDTree, a: complex, b: complex
) -> tuple[complex, complex, float]:
    """The best a × source + b near this one, with points as complex numbers, and its mean distance."""
    for _ in range(ITERATIONS):
        distances, nearest = tree.query(_plane(a * source + b))
        kept = np.argsort(distances)[: round(KEPT_SHARE * len(source))]
        ours, theirs = source[kept], _complex(tree.data[nearest[kept]])
        centred = ours - ours.mean()
        a = np.vdot(centred, theirs) / np.vdot(centred, centred)
        b = theirs.mean() - a * ours.mean()
    # Both ways, or an outline could shrink onto a part of the other.
    back = KDTree(_plane(a * source + b)).query(_plane(target))[0]
    return a, b, float(distances.mean() + back.mean()) / 2


def _complex(points: np.ndarray) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]


def _plane(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)
