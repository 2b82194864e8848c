"""Sizes as evidence: how far apart the lines lie, and how large the leaf is.

The letters' height is no kind of its own: the hand's score already holds it, and twice it joins strangers.
"""

from functools import reduce
from math import log

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.kind import Graded, Observed, graded, logs

IN_MM, IN_PITCHES = ("long_mm", "short_mm"), ("long_pitches", "short_pitches")
# A bifolium, or a photograph of an opening, is twice as wide as a leaf.
FOLD = log(2)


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
        in_mm, in_pitches = (_size_difference(first[..., at], second[..., at]) for at in np.s_[:2, 2:])
        return graded(np.where(np.isnan(in_mm), in_pitches, in_mm), (0.03, 0.06, 0.15))

    def observe(self, pair: Observed) -> str:
        has_scale = not np.isnan(pair.first["long_mm"] + pair.second["long_mm"])
        fields, unit = (IN_MM, "mm") if has_scale else (IN_PITCHES, "line pitches")
        sizes = [[each[name] for name in fields] for each in (pair.first, pair.second)]
        as_they_are, *unfolded = _differences(*np.log(sizes))
        text = f"Leaves of {' and '.join(f'{long:.0f} × {short:.0f}' for long, short in sizes)} {unit}"
        is_opening = pair.level < len(self.expected) - 1 and min(unfolded) < as_they_are
        return f"{text}; the larger may be two leaves, unfolded" if is_opening else text


def _size_difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return reduce(np.minimum, _differences(first, second))


def _differences(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """The greater difference of two logs of (long, short): as they are, and with either folded in two."""
    (long, short), (other_long, other_short) = np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)
    cases = (
        (long - other_long, short - other_short),
        (short - other_long, long - FOLD - other_short),
        (long - other_short, short - other_long + FOLD),
    )
    return [np.maximum(np.abs(one), np.abs(other)) for one, other in cases]
