"""An invented alphabet, and a vocabulary in it, common to every scribe.

A letter is a few pen strokes, each a smooth curve through its points. Units are the height of
a small letter; y points up from the baseline. As in real scripts, up differs from down: there
are more ascenders than descenders, marks go above, and most letters stand on a foot.
"""

from functools import cache

import numpy as np

Stroke = list[tuple[float, float]]

LETTERS: list[list[Stroke]] = [
    [[(0, 0.8), (0.2, 1), (0.22, 0.5), (0.22, 0.1), (0.45, 0.05)]],
    [[(0.6, 0.85), (0.3, 1), (0, 0.5), (0.25, 0), (0.7, 0.15)], [(0.3, 0.5), (0.7, 0.55)]],
    [[(0, 0.9), (0.45, 1), (0.7, 0.75), (0.62, 0.05)], [(0, 0), (0.4, 0.03), (0.85, 0)]],
    [[(0.5, 1.7), (0.2, 1.75), (0.1, 1), (0.1, 0.1), (0.55, 0.05), (0.65, 0.5)]],
    [[(0.35, 1), (0.05, 0.45), (0.15, 0), (0.7, 0.05), (0.65, 0.5), (0.35, 1)]],
    [[(0, 1), (0.08, 0.2), (0.35, 0), (0.7, 0.3), (0.72, 1)], [(0.3, 1.4), (0.5, 1.5)]],
    [[(0, 1.65), (0.5, 1.1), (0.7, 0.45), (0.4, 0), (0.05, 0.2), (0.25, 0.65)]],
    [[(0, 0.95), (0.4, 1), (0.75, 0.95)], [(0.45, 0.95), (0.15, 0.35), (0.3, 0), (0.75, 0.1)]],
    [[(0, 0.6), (0.2, 1), (0.6, 0.9), (0.62, 0), (0.45, -0.55), (0.05, -0.6)]],
    [[(0, 1), (0.1, 0.1), (0.55, 0), (1, 0.15), (1.05, 1)], [(0.55, 0.75), (0.52, 0.05)]],
    [[(0.15, 1.7), (0.12, 0.8), (0.1, 0)], [(0.15, 0.95), (0.6, 0.9), (0.4, 0.45), (0.8, 0)]],
    [[(0.05, 0.9), (0.5, 0.95), (0.45, 0.55), (0.05, 0.05), (0.7, 0.03)]],
    [[(0.1, 1), (0.1, 0.4), (0.05, 0)], [(0.1, 0.7), (0.45, 1), (0.65, 0.6), (0.65, 0.1), (0.9, 0.05)]],
    [[(0, 1.3), (0.25, 1.7), (0.5, 1.4), (0.3, 0.7), (0.25, 0.1), (0.6, 0)], [(0, 0.85), (0.65, 0.9)]],
    [[(0, 0.95), (0.3, 0.5), (0.7, 0)], [(0.7, 1), (0.4, 0.6), (0.05, 0.2), (0.25, 0)]],
    [[(0.55, 0.9), (0.15, 0.9), (0.2, 0.55), (0.6, 0.3), (0.4, 0), (0, 0.08)], [(0.1, 1.35), (0.65, 1.4)]],
]
STROKE_POINTS = 14  # enough for a curve to look smooth at any usual pitch
WORDS = 400  # enough that two leaves share little text


@cache
def vocabulary() -> tuple[np.ndarray, ...]:
    """The words that scribes write, as arrays of indices into LETTERS. The first letters are commonest."""
    rng = np.random.default_rng(0)
    frequency = 1 / (np.arange(len(LETTERS)) + 8)
    return tuple(
        rng.choice(len(LETTERS), length, p=frequency / frequency.sum())
        for length in rng.integers(2, 8, WORDS)
    )


def cardinal_spline(points: np.ndarray, roundness: float) -> np.ndarray:
    """Sample a smooth curve through (n, 2) points, as (STROKE_POINTS, 2).

    At roundness 0 it is straight segments, and at 1 a Catmull-Rom spline.
    """
    tangents = roundness * np.gradient(points, axis=0)
    position = np.linspace(0, len(points) - 1, STROKE_POINTS)
    start = np.minimum(position.astype(int), len(points) - 2)
    t = (position - start)[:, None]
    return (
        points[start]
        + t * t * (3 - 2 * t) * (points[start + 1] - points[start])
        + t * (1 - t) * ((1 - t) * tangents[start] - t * tangents[start + 1])
    )
