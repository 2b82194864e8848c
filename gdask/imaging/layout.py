"""Measures a page's layout, as far as its margins survive: the text's width and height, and its columns."""

from dataclasses import dataclass
from math import nan

import cv2
import numpy as np

from gdask.imaging.extraction import MOST_SIDE
from gdask.imaging.prepared import Writing
from gdask.imaging.rasters import scaling, shift

# The layout is measured at this many pixels to the line pitch.
PERIOD = 6
# Text is where the ink has this share of its usual density.
DENSE = 0.3
# A margin survives if a strip this many pitches wide beside the text lies nearly all on the piece.
MARGIN, NEARLY_ALL = 1.2, 0.9
# In pitches. Anything narrower is a note or a column of initials, and any gap narrower is between words.
LEAST_COLUMN, LEAST_GAP = 4, 0.5
LEAST_LINES = 4
# A whole leaf fills this share of the smallest rectangle around it.
RECTANGULAR = 0.92


@dataclass(frozen=True)
class Layout:
    """Lengths are in line pitches, and NaN where the margin on either side is lost."""

    text_width: float = nan
    text_height: float = nan  # so the lines to a page
    columns: float = nan
    is_whole: bool = False  # all four margins survive, on a piece with straight edges


def measure_layout(writing: Writing, outline: np.ndarray) -> Layout:
    """The layout of a writing, given the outline of its piece in the photograph."""
    zoom = PERIOD * float(np.hypot(*writing.to_photograph[0, :2])) / writing.line_pitch
    if min(writing.ink.shape) * zoom < LEAST_LINES * PERIOD:
        return Layout()
    room = round(MARGIN * PERIOD)
    ink = np.pad(cv2.resize(writing.ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), room)
    to_ink = np.linalg.inv(np.vstack([writing.to_photograph, (0, 0, 1)]))
    points = cv2.transform(outline[None], (shift(room, room) @ scaling(zoom, zoom) @ to_ink)[:2])
    piece = cv2.fillPoly(np.zeros_like(ink), list(np.rint(points).astype(np.int32)), (1,))

    across = _dense(ink.mean(axis=0), round(LEAST_GAP * PERIOD))
    down = _dense(ink.mean(axis=1), PERIOD)
    if not across.any() or not down.any():
        return Layout()
    (left, right), (top, bottom) = (np.flatnonzero(each)[[0, -1]] + (0, 1) for each in (across, down))
    sides = piece[top:bottom, max(left - room, 0) : left], piece[top:bottom, right : right + room]
    ends = piece[max(top - room, 0) : top, left:right], piece[bottom : bottom + room, left:right]
    # Of a very large writing only the middle is kept.
    has_ends, has_sides = (
        length < MOST_SIDE and all(strip.size and strip.mean() >= NEARLY_ALL for strip in strips)
        for length, strips in zip(writing.ink.shape, (ends, sides), strict=True)
    )
    runs = np.diff(np.flatnonzero(np.diff(across, prepend=False, append=False)))[::2]
    is_rectangular = cv2.contourArea(outline) > RECTANGULAR * np.prod(cv2.minAreaRect(outline)[1])
    return Layout(
        text_width=(right - left) / PERIOD if has_sides else nan,
        text_height=(bottom - top) / PERIOD if has_ends else nan,
        columns=max(int((runs >= LEAST_COLUMN * PERIOD).sum()), 1) if has_sides else nan,
        is_whole=bool(has_ends and has_sides and is_rectangular),
    )


def _dense(profile: np.ndarray, window: int) -> np.ndarray:
    smooth = np.convolve(profile, np.ones(window), "same")
    return smooth > DENSE * np.quantile(smooth, 0.8)
