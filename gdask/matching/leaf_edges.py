"""Describes a leaf's edges from what `prepare` stored of its photographs."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd

from gdask.arrays import Arrays
from gdask.evidence.edges.description import Face, describe_edges
from gdask.evidence.edges.packing import pack_edges
from gdask.imaging.rasters import scaling, shift
from gdask.store.location import Location
from gdask.store.prepared import open_prepared

# What `leaf_photographs` reads of the images table, beside the `hand` that `by_leaf` adds.
COLUMNS = (
    *("shelfmark", "leaf", "side", "status", "pieces", "segment", "row", "digest"),
    *("turned", "hands", "leaf_number", "angle", "line_pitch", "pixels_per_mm", "is_whole"),
)
_OF_A_SIDE = ("segment", "row", "digest", "turned", "hands", "hand", "angle", "line_pitch")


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
    content: str  # what their edges depend on, wherever they are stored


def leaf_photographs(images: pd.DataFrame, segments: Sequence[str]) -> dict[tuple[str, str], LeafPhotographs]:
    """By shelfmark and leaf, from a row for each leaf on each image. A leaf without a piece is left out."""
    shown = images[images["status"].isin(("ok", "blank")) & (images["pieces"] > 0)]
    numbers = shown.groupby(["shelfmark", "leaf"], sort=False).ngroup().to_numpy()
    is_whole = (np.bincount(numbers, shown["is_whole"]) > 0).tolist()
    rows = _two_sides(numbers, shown["side"])
    columns = (shown[name].take(rows).tolist() for name in _OF_A_SIDE)
    sides, content = ([list[Any]() for _ in is_whole] for _ in range(2))
    for number, segment, row, digest, turned, hands, hand, angle, pitch in zip(
        numbers[rows].tolist(), *columns, strict=True
    ):
        writing = (hands.split() or ["0"]).index(str(hand)) if turned else None
        upside_down = writing is not None and turned[writing] == "1"
        sides[number].append(Side(segments[segment], row, writing, upside_down))
        content[number].append((digest, angle, pitch, writing, upside_down))
    firsts = shown.take(rows[np.unique(numbers[rows], return_index=True)[1]])
    names = zip(firsts["shelfmark"].tolist(), firsts["leaf"].tolist(), strict=True)
    scales = firsts["pixels_per_mm"].tolist()
    return dict(
        zip(names, map(LeafPhotographs, map(tuple, sides), scales, is_whole, map(str, content)), strict=True)
    )


def _two_sides(numbers: np.ndarray, sides: pd.Series) -> np.ndarray:
    """The rows of each leaf's recto or else first photograph, and then those of its verso or else next."""
    chosen, left = [], np.arange(len(numbers))
    for side in ("recto", "verso"):
        left = left[np.lexsort((left, (sides != side).to_numpy()[left], numbers[left]))]
        is_first = np.diff(numbers[left], prepend=-1) != 0
        chosen.append(left[is_first])
        left = left[~is_first]
    return np.concatenate(chosen)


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
