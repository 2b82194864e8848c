"""Describes a leaf's edges from what `prepare` stored of its photographs."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import cv2
import numpy as np
import pandas as pd

from gdask.evidence.edges.description import Edges, Face, describe_edges
from gdask.imaging.rasters import scaling, shift
from gdask.store.location import Location
from gdask.store.prepared import open_prepared

# What `leaf_photographs` reads of the images table, beside the `hand` that `by_leaf` adds.
COLUMNS = (
    "shelfmark",
    "leaf",
    "side",
    "status",
    "pieces",
    "segment",
    "row",
    "turned",
    "hands",
    "leaf_number",
    "pixels_per_mm",
)


@dataclass(frozen=True, slots=True)
class LeafPhotograph:
    """Where one photograph of a leaf is stored, and which of its writings is the leaf's main one."""

    segment: str
    row: int
    writing: int | None
    upside_down: bool


def leaf_photographs(
    images: pd.DataFrame, segments: Sequence[str]
) -> dict[tuple[str, str], tuple[tuple[LeafPhotograph, ...], float]]:
    """By shelfmark and leaf: its two sides' photographs, the recto first, and the first one's pixels per mm.

    `images` has a row for each leaf on each image. A leaf of which no piece was found is left out.
    """
    shown = images[images["status"].isin(("ok", "blank")) & (images["pieces"] > 0)]
    rows: dict[tuple[str, str], list] = {}
    for image in shown[[*COLUMNS, "hand"]].itertuples():
        rows.setdefault((image.shelfmark, image.leaf), []).append(image)
    leaves = {}
    for name, own in rows.items():
        first, *others = sorted(own, key=lambda image: image.side != "recto")
        photographs = []
        for image in [first, *sorted(others, key=lambda image: image.side != "verso")[:1]]:
            writing = (image.hands.split() or ["0"]).index(str(image.hand)) if image.turned else None
            upside_down = writing is not None and image.turned[writing] == "1"
            photographs.append(LeafPhotograph(segments[image.segment], image.row, writing, upside_down))
        leaves[name] = tuple(photographs), first.pixels_per_mm
    return leaves


def leaf_edges(location: Location, photographs: Sequence[LeafPhotograph]) -> Edges | None:
    """The edge of the piece that bears a leaf's main writing, or else of its largest."""
    return describe_edges([_face(location, each) for each in photographs])


def _face(location: Location, photograph: LeafPhotograph) -> Face:
    segment = open_prepared(location, photograph.segment)
    preview, piece, angle, pitch = segment.picture(photograph.row), 0, nan, nan
    reduction, (left, top, right, bottom) = preview.reduction, preview.box
    if photograph.writing is not None:
        writing = segment.writings(photograph.row, ink=False)[photograph.writing]
        piece, angle, pitch = (
            writing.piece,
            writing.angle + 180 * photograph.upside_down,
            writing.line_pitch * reduction,
        )
    picture = cv2.cvtColor(
        cv2.imdecode(np.frombuffer(preview.preview, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB
    )
    to_picture = scaling(picture.shape[1] / (right - left), picture.shape[0] / (bottom - top)) @ shift(
        -left, -top
    )
    outline = (segment.outlines(photograph.row)[piece] + 0.5) * reduction - 0.5
    size = preview.size[0] * reduction, preview.size[1] * reduction
    return Face(outline, size, picture, to_picture @ scaling(1 / reduction, 1 / reduction), angle, pitch)
