"""Lays pieces on the table at one scale: those that fit in place, and the rest side by side.

A pose is the map from a piece's front, in full-size pixels, to the table. The table's unit is arbitrary, so
that an arrangement stays as it is when a scale becomes known.
"""

from collections.abc import Iterable, Sequence
from statistics import median, median_low

import numpy as np

from gdask.imaging.rasters import shift, turn
from gdask.light_table.geometry import bounds, breadth, moved, size_of, zoom
from gdask.light_table.pieces import Piece

# A piece and its pose.
Laid = tuple[Piece, np.ndarray]
# The size, in the table's units, of the first piece that is laid without a scale.
FIRST_BREADTH = 100
# Between pieces that do not fit, in breadths of the largest: too far to pass for a seam.
GAP = 0.14
# Rows are broken so that the pieces show largest on a screen of this shape.
SCREEN_ASPECT = 1.8


def units_per_mm(laid: Iterable[Laid]) -> float | None:
    """The table's scale, by the pieces whose own is known."""
    known = [size_of(pose) * piece.pixels_per_mm for piece, pose in laid if piece.pixels_per_mm]
    return median_low(known) if known else None


def set_out(sheets: Sequence[Sequence[Laid]], beside: Sequence[Laid] = ()) -> list[Laid]:
    """Sheets upright, in rows, to the right of what already lies there and at its scale.

    A sheet's poses need only be right among themselves.
    """
    sized: dict[int, list[Laid]] = {}
    for number in sorted(
        range(len(sheets)), key=lambda n: (not units_per_mm(sheets[n]), not _pitch(sheets[n]))
    ):
        others = [*beside, *(each for sheet in sized.values() for each in sheet)]
        change = zoom(_enlargement(sheets[number], others)) @ _levelling(sheets[number])
        sized[number] = [(piece, change @ pose) for piece, pose in sheets[number]]
    ordered = [sized[number] for number in range(len(sheets))]
    if not ordered:
        return []
    gap = GAP * max(breadth(piece.outlines(pose)) for sheet in (beside, *ordered) for piece, pose in sheet)
    boxes = [extent(sheet) for sheet in ordered]
    sizes = np.array([high - low + gap for low, high in boxes])
    ways = (_in_rows(sizes, width) for width in np.cumsum(sizes[:, 0]))
    corners = min(ways, key=lambda way: ((way + sizes).max(axis=0) / (SCREEN_ASPECT, 1)).max())
    if beside:
        corners += extent(beside)[1][0] + gap, extent(beside)[0][1]
    return [
        (piece, shift(*(corner - low)) @ pose)
        for sheet, corner, (low, _) in zip(ordered, corners, boxes, strict=True)
        for piece, pose in sheet
    ]


def _in_rows(sizes: np.ndarray, width: float) -> np.ndarray:
    """The upper left corners of boxes of these sizes, in rows of this width."""
    corners, x, top, bottom = [], 0.0, 0.0, 0.0
    for across, down in sizes:
        if x and x + across > width:
            x, top = 0, bottom
        corners.append((x, top))
        x, bottom = x + across, max(bottom, top + down)
    return np.array(corners)


def extent(laid: Iterable[Laid]) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest (x, y) that the pieces cover."""
    return bounds([outline for piece, pose in laid for outline in piece.outlines(pose)])


def _enlargement(sheet: Sequence[Laid], others: Sequence[Laid]) -> float:
    """What brings a sheet to the others' scale: millimetres, or else its lines, or else its pixels."""
    if not others:
        return 1 / (units_per_mm(sheet) or breadth(sheet[0][0].outlines(sheet[0][1])) / FIRST_BREADTH)
    for measure in (units_per_mm, _pitch):
        if (ours := measure(sheet)) and (theirs := measure(others)):
            return theirs / ours
    return median(size_of(pose) for _, pose in others) / size_of(sheet[0][1])


def _pitch(laid: Iterable[Laid]) -> float | None:
    pitches = [
        face.line_pitch * size_of(pose if back is None else pose @ back)
        for piece, pose in laid
        for face, back in ((piece.front, None), (piece.back, piece.from_back))
        if face and face.line_pitch
    ]
    return median(pitches) if pitches else None


def _levelling(sheet: Sequence[Laid]) -> np.ndarray:
    """The turn that sets the sheet's writing upright, with each piece counting by its size."""
    along = np.zeros(2)
    for piece, pose in sheet:
        face, to_table = piece.upper_face(pose)
        if face and face.line_pitch:
            start, end = moved(np.array([(0, 0), (1, 0)]), to_table @ turn(face.angle))
            along += (end - start) / size_of(to_table) * breadth(piece.outlines(pose)) ** 2
    return turn(np.degrees(np.arctan2(along[1], along[0])))
