"""Describes a leaf's edges from what `prepare` stored of its photographs."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd

from gdask.arrays import Arrays
from gdask.evidence.edges.description import Face, describe_edges
from gdask.evidence.edges.packing import pack_edges
from gdask.imaging.rasters import scaling, shift
from gdask.matching.ranking import NONE
from gdask.store.location import Location
from gdask.store.prepared import open_prepared

# What `LeafSides` reads of the images table, beside the `hand` that `by_leaf` adds.
COLUMNS = (
    *("shelfmark", "leaf", "side", "status", "pieces", "segment", "row", "digest"),
    *("turned", "hands", "leaf_number", "angle", "line_pitch", "pixels_per_mm", "is_whole"),
)
_CONTENT = ("turned", "hands", "hand", "digest", "angle", "line_pitch")
_OF_A_SIDE = ("segment", "row", *_CONTENT)


class Side(NamedTuple):
    """Where one photograph of a leaf is stored, and which of its writings is the leaf's main one."""

    segment: str
    row: int
    writing: int | None
    upside_down: bool


@dataclass(frozen=True, slots=True)
class LeafPhotographs:
    """One or both sides of a leaf, the recto first."""

    sides: tuple[Side, ...]
    pixels_per_mm: float  # of the first
    is_whole: bool  # it has all its margins and straight edges, so that nothing is missing from it


class LeafSides:
    """The photographs that show each leaf's edge, from a row for each leaf on each image.

    It is held by columns, since a run needs the `contents` of all leaves and the photographs of few.
    """

    def __init__(self, images: pd.DataFrame, segments: Sequence[str]) -> None:
        shown = images[images["status"].isin(("ok", "blank")) & (images["pieces"] > 0)]
        numbers = shown.groupby(["shelfmark", "leaf"], sort=False).ngroup().to_numpy()
        self._columns, self._segments = {name: shown[name].to_numpy() for name in _OF_A_SIDE}, segments
        self._rows = _two_sides(numbers, shown["side"])
        firsts = shown.take(self._rows[:, 0])
        # A leaf without a piece is left out.
        self.names = pd.MultiIndex.from_frame(firsts[["shelfmark", "leaf"]])
        self.pixels_per_mm = firsts["pixels_per_mm"].to_numpy()
        self.is_whole = np.bincount(numbers, shown["is_whole"]) > 0

    def contents(self) -> list[str]:
        """What each leaf's edge depends on, wherever its photographs are stored."""
        columns = (self._columns[name].tolist() for name in _CONTENT)
        sides = np.array([*map(str, zip(*columns, strict=True)), ""], object)
        return (sides[self._rows[:, 0]] + sides[self._rows[:, 1]]).tolist()

    def photographs(self, position: int) -> LeafPhotographs:
        """Those of the leaf at this position of `names`."""
        sides = []
        for at in self._rows[position, self._rows[position] != NONE]:
            segment, row, turned, hands, hand = (self._columns[name][at] for name in _OF_A_SIDE[:5])
            writing = (hands.split() or ["0"]).index(str(hand)) if turned else None
            upside_down = writing is not None and turned[writing] == "1"
            sides.append(Side(self._segments[segment], int(row), writing, upside_down))
        return LeafPhotographs(
            tuple(sides), float(self.pixels_per_mm[position]), bool(self.is_whole[position])
        )


def leaf_photographs(images: pd.DataFrame, segments: Sequence[str]) -> dict[tuple[str, str], LeafPhotographs]:
    """The photographs of all `LeafSides`, by shelfmark and leaf."""
    sides = LeafSides(images, segments)
    return {name: sides.photographs(position) for position, name in enumerate(sides.names)}


def _two_sides(numbers: np.ndarray, sides: pd.Series) -> np.ndarray:
    """For each leaf, the row of its recto or first photograph, and that of its verso or next, or NONE."""
    chosen, left = np.full((numbers.max(initial=-1) + 1, 2), NONE), np.arange(len(numbers))
    for column, side in enumerate(("recto", "verso")):
        left = left[np.lexsort((left, (sides != side).to_numpy()[left], numbers[left]))]
        is_first = np.diff(numbers[left], prepend=-1) != 0
        chosen[numbers[left[is_first]], column] = left[is_first]
        left = left[~is_first]
    return chosen


def packed_edges(location: Location, leaves: Sequence[LeafPhotographs]) -> Arrays:
    """For each leaf, the edge of the piece that bears its main writing, or else of its largest."""
    return pack_edges([describe_edges([read_face(location, side) for side in leaf.sides]) for leaf in leaves])


def read_face(location: Location, side: Side) -> Face:
    """A leaf's piece in one photograph, with the stored preview for its picture."""
    segment = open_prepared(location, side.segment)
    preview, piece, angle, pitch = segment.picture(side.row), 0, nan, nan
    reduction, (left, top, right, bottom) = preview.reduction, preview.box
    if side.writing is not None:
        writing = segment.writings(side.row, ink=False)[side.writing]
        piece, angle, pitch = (
            writing.piece,
            writing.angle + 180 * side.upside_down,
            writing.line_pitch * reduction,
        )
    picture = cv2.imdecode(np.frombuffer(preview.preview, np.uint8), cv2.IMREAD_COLOR)
    assert picture is not None  # The store has checked its bytes.
    to_picture = scaling(picture.shape[1] / (right - left), picture.shape[0] / (bottom - top)) @ shift(
        -left, -top
    )
    return Face(
        outline=(segment.outlines(side.row)[piece] + 0.5) * reduction - 0.5,
        size=(preview.size[0] * reduction, preview.size[1] * reduction),
        picture=cv2.cvtColor(picture, cv2.COLOR_BGR2RGB),
        to_picture=to_picture @ scaling(1 / reduction, 1 / reduction),
        angle=angle,
        line_pitch=pitch,
    )
