"""Sizes as evidence: how far apart the lines lie, and how large the leaf is.

The letters' height is no kind of its own: the hand's score already holds it, and twice it joins strangers.
"""

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.kind import Graded, Observed, graded, logs

IN_MM, IN_PITCHES = ("long_mm", "short_mm"), ("width_pitches", "height_pitches")


class LinePitch(Graded):
    """The line pitch in millimetres. A book is ruled alike throughout."""

    name = "line pitch"
    expected = (0, -0.4, -1.2, -2.6, -4)

    def describe(self, records: Arrays) -> np.ndarray:
        return logs(records, "line_pitch_mm")

    def levels(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return graded(np.abs(first - second)[..., 0], (0.025, 0.05, 0.1, 0.2))

    def observe(self, pair: Observed) -> str:
        return f"Lines {pair.first['line_pitch_mm']:.1f} and {pair.second['line_pitch_mm']:.1f} mm apart"


class Dimensions(Graded):
    """The leaf's size: the catalogue's, or as measured if it is whole. Torn leaves agree only by chance.

    Most photographs have no scale, so two whole leaves are then compared in line pitches.
    """

    name = "dimensions"
    expected = (0, 0, 0, 0)

    def describe(self, records: Arrays) -> np.ndarray:
        return logs(records, *IN_MM, *IN_PITCHES)

    def levels(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        long, short, width, height = np.moveaxis(np.abs(first - second), -1, 0)
        in_mm, in_pitches = np.maximum(long, short), np.maximum(width, height)
        return graded(np.where(np.isnan(in_mm), in_pitches, in_mm), (0.03, 0.06, 0.15))

    def observe(self, pair: Observed) -> str:
        has_scale = not np.isnan(pair.first["long_mm"] + pair.second["long_mm"])
        (one, other), unit = (IN_MM, "mm") if has_scale else (IN_PITCHES, "line pitches")
        sizes = (f"{each[one]:.0f} × {each[other]:.0f}" for each in (pair.first, pair.second))
        return f"Leaves of {' and '.join(sizes)} {unit}"
