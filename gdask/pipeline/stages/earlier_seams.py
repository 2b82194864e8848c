"""Finds the placements that an earlier run has already made of the pairs that this one is to try."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gdask.arrays import Arrays, concatenate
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
    now, then = _edges(trials, edges), _edges(before, earlier.about["edges"])
    numbers = pd.concat([now, then]).groupby(list(now), dropna=False).ngroup().to_numpy()
    codes, codes_before = _codes(trials, numbers[: len(now)]), _codes(before, numbers[len(now) :])
    distinct, firsts = np.unique(codes_before, return_index=True)
    found, rows = no_placements(len(codes)), pd.Index(distinct).get_indexer(codes)
    placed = concatenate([Segment.open(earlier.location, path).read_all() for path in seams])
    for name, values in found.items():
        values[rows >= 0] = placed[name][firsts[rows[rows >= 0]]]
    return found


def _edges(trials: Arrays, paths: Sequence[str]) -> pd.DataFrame:
    """Where each leaf's edge is stored, and its scale."""
    segments, rows = trials["place"].T
    named = np.array([*paths, ""], object)[segments]
    return pd.DataFrame({"segment": named, "row": rows, "scale": trials["pixels_per_mm"]})


def _codes(trials: Arrays, numbers: np.ndarray) -> np.ndarray:
    """A number for each trial, from those of its leaves' edges."""
    first, second = numbers.astype(np.int64)[trials["pairs"]].T
    return first << 32 | second << 1 | trials["is_glance"]
