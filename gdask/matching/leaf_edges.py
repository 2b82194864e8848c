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
    rows: dict[tuple[str, str], list[Any]] = {}
    for image in shown[[*COLUMNS, "hand"]].itertuples():
        rows.setdefault((image.shelfmark, image.leaf), []).append(image)
    leaves = {}
    for name, own in rows.items():
        first, *others = sorted(own, key=lambda image: image.side != "recto")
        sides, content = [], []
        for image in [first, *sorted(others, key=lambda image: image.side != "verso")[:1]]:
            writing = (image.hands.split() or ["0"]).index(str(image.hand)) if image.turned else None
            upside_down = writing is not None and image.turned[writing] == "1"
            sides.append(Side(segments[image.segment], image.row, writing, upside_down))
            content.append((image.digest, image.angle, image.line_pitch, writing, upside_down))
        is_whole = any(image.is_whole for image in own)
        leaves[name] = LeafPhotographs(tuple(sides), first.pixels_per_mm, is_whole, str(content))
    return leaves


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
