"""gdask's own fits, as poses on the table."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.relations import LeafName
from gdask.fitting import Sheet, placements, sheets
from gdask.light_table.contacts import contact
from gdask.light_table.geometry import along, as_map, breadth, moved
from gdask.light_table.layout import Laid
from gdask.light_table.pieces import Piece
from gdask.results.reader import RunReader

# Two poses of a piece are one place if its edge lies this near, on average, in its breadths.
SAME_PLACE = 0.04
KEPT_TABLES, KEPT_PAIRS = 64, 1024


class Place(NamedTuple):
    """A pose in which a piece may fit one of the others."""

    pose: np.ndarray
    against: Piece
    probability: float


def proposed_sheets(reader: RunReader, pieces: Sequence[Piece]) -> list[list[Laid]]:
    """The pieces by sheet, in their given order, each posed in the pixels of one of its sheet."""
    by_name = {piece.name: piece for piece in pieces}
    order = list(by_name)
    found = []
    for sheet in _sheets(reader, tuple(sorted(by_name))):
        names = sorted(sheet.transforms, key=order.index)
        to_first = np.linalg.inv(as_map(sheet.transforms[names[0]]))
        found.append([(by_name[name], to_first @ as_map(sheet.transforms[name])) for name in names])
    return sorted(found, key=lambda sheet: order.index(sheet[0][0].name))


def weakest_seam(reader: RunReader, pieces: Sequence[Piece], group: Sequence[Piece]) -> float:
    """The probability of the least likely fit on which a proposed group of these pieces depends."""
    names = tuple(sorted(piece.name for piece in pieces))
    fits, parts = [fit for sheet in _sheets(reader, names) for fit in sheet.fits], DisjointSet(names)
    for fit in sorted(fits, key=lambda fit: -fit.placement.probability):
        parts.merge(fit.a, fit.b)
        if all(parts.connected(group[0].name, piece.name) for piece in group):
            break
    return fit.placement.probability


def places(reader: RunReader, piece: Piece, others: Sequence[Laid]) -> list[Place]:
    """Where a piece may fit any of the others and cover none of them, likeliest first."""
    tried = [
        Place(pose @ transform, other, probability)
        for other, pose in others
        for transform, probability in _placements(reader, other.name, piece.name)
    ]
    covered, found = [other.outlines(pose) for other, pose in others], list[Place]()
    for place in sorted(tried, key=lambda each: -each.probability):
        is_new = all(distance(piece, place.pose, each.pose) > SAME_PLACE for each in found)
        if is_new and all(contact(piece.outlines(place.pose), each) != "overlapping" for each in covered):
            found.append(place)
    return found


def distance(piece: Piece, pose: np.ndarray, other_pose: np.ndarray) -> float:
    """How far a piece's edge moves between two poses, on average, in its breadths."""
    points = along(piece.front.outlines, 32)
    steps = moved(points, pose) - moved(points, other_pose)
    return float(np.hypot(*steps.T).mean() / breadth(piece.outlines(pose)))


@lru_cache(KEPT_TABLES)
def _sheets(reader: RunReader, names: tuple[LeafName, ...]) -> list[Sheet]:
    return sheets(reader, names)


@lru_cache(KEPT_PAIRS)
def _placements(reader: RunReader, a: LeafName, b: LeafName) -> list[tuple[np.ndarray, float]]:
    return [(as_map(each.transform), each.probability) for each in placements(reader, a, b)]
