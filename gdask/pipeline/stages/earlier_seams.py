"""Finds the placements that an earlier run has already made of the pairs that this one is to try."""

from collections.abc import Hashable, Sequence

import numpy as np

from gdask.arrays import Arrays, concatenate
from gdask.matching.ranking import NONE
from gdask.store.segments import Segment

PLACEMENT = ("weights", "seams", "transforms")


def no_placements(pairs: int) -> Arrays:
    """The arrays of the step `seams`, for pairs that are still to be tried."""
    shapes = (pairs, 2), (pairs,), (pairs, 2, 3)
    return {name: np.full(shape, np.nan) for name, shape in zip(PLACEMENT, shapes, strict=True)}


def carried_over(trials: Arrays, edges: Sequence[str], earlier: Segment, seams: Sequence[str]) -> Arrays:
    """For each of these trials, the placement from the `earlier` trials' `seams`, or else NaN.

    A trial is the same if its two stored edges, their scales and the depth of its search are.
    """
    before = {name: earlier.read(name) for name in ("pairs", "is_glance", "place", "pixels_per_mm")}
    numbers: dict[Hashable, int] = {}
    codes, codes_before = _codes(trials, edges, numbers), _codes(before, earlier.about["edges"], numbers)
    found, is_known = no_placements(len(codes)), np.isin(codes, codes_before)
    order = np.argsort(codes_before)
    rows = order[np.searchsorted(codes_before, codes[is_known], sorter=order)]
    placed = concatenate([Segment.open(earlier.location, path).read_all() for path in seams])
    for name, values in found.items():
        values[is_known] = placed[name][rows]
    return found


def _codes(trials: Arrays, edges: Sequence[str], numbers: dict[Hashable, int]) -> np.ndarray:
    """A number for each trial. `numbers` gains the edges that it lacks."""
    ids = [
        NONE if segment == NONE else numbers.setdefault((edges[segment], row, repr(scale)), len(numbers))
        for (segment, row), scale in zip(
            trials["place"].tolist(), trials["pixels_per_mm"].tolist(), strict=True
        )
    ]
    first, second = np.array(ids, np.int64)[trials["pairs"]].T
    return first << 32 | second << 1 | trials["is_glance"]
