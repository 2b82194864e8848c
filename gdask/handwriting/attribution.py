"""Explains a match by the letter-sized patches that contribute most to it.

A patch's gain is what the cosine of the two leaves loses when the patch is left out. The patches that gain
most are then paired by appearance, so that like letters stand side by side.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.contours import STROKE, Window, window_of
from gdask.handwriting.projection import project
from gdask.handwriting.vlad import Residuals, unit
from gdask.handwriting.vlad_method import contours_at_all_scales
from gdask.imaging.prepared import STANDARD_PITCH, Writing

CELL = 0.7 * STANDARD_PITCH
# A cell with less than this share of the usual cell's contour holds a speck or the tip of a stroke.
MIN_CONTOUR = 0.6
MAX_PLACES = 1536  # of a leaf: those with most contour. It bounds the time for a large page.
BATCH = 256
# How many places of each leaf are candidates for a pair: its best quarter, within these bounds.
BEST_SHARE, MIN_CANDIDATES, MAX_CANDIDATES = 0.25, 12, 64
# Appearance is compared in a square of this radius, which may slide this far to find the letter.
RADIUS, SLIDE = int(0.4 * STANDARD_PITCH), int(0.25 * STANDARD_PITCH)
BLUR, BAND = 1.2, 0.7
BODY = int(0.2 * STANDARD_PITCH)  # half the height of a letter


@dataclass(frozen=True)
class Patch:
    """A letter-sized place in one of a leaf's writings, and its contribution to the match."""

    writing: int
    x: float  # in the ink
    y: float
    gain: float


def telling_pairs(
    first: Sequence[Writing], second: Sequence[Writing], model: Arrays | None, count: int
) -> list[tuple[Patch, Patch]]:
    """Return up to `count` pairs of similar patches, one from each leaf, greatest gain first.

    The writings must be upright. Without the default method's model, appearance alone decides and every gain
    is 0.
    """
    window = STROKE if model is None else window_of(model)
    ours, theirs = _Grid(first, window), _Grid(second, window)
    if not len(ours.places) or not len(theirs.places):
        return []
    if model is None:
        candidates = [cells.fullest() for cells in (ours, theirs)]
    else:
        one, other = ours.residuals(model), theirs.residuals(model)
        candidates = [ours.best(one, other, model), theirs.best(other, one, model)]
    return _pair_by_appearance(first, second, candidates[0], candidates[1], count)


class _Grid:
    """A leaf's contour descriptors, grouped by the grid cell that each lies in."""

    def __init__(self, writings: Sequence[Writing], window: Window) -> None:
        found = [
            (n, each)
            for n, writing in enumerate(writings)
            for each in contours_at_all_scales(writing.ink, window)
        ]
        self._descriptors = np.concatenate([each.descriptors for _, each in found])
        points = np.concatenate([np.insert(each.points, 0, n, axis=1) for n, each in found])
        squares = (points.clip(0) // (1, CELL, CELL)).astype(np.int64) @ (1 << 40, 1 << 20, 1)
        _, cells, sizes = np.unique(squares, return_inverse=True, return_counts=True)
        order = np.argsort(-sizes, kind="stable")[:MAX_PLACES]
        order = order[sizes[order] >= MIN_CONTOUR * np.median(sizes[cells])] if len(order) else order
        centres = np.stack([np.bincount(cells, column) / sizes for column in points.T], axis=1)
        self.places = centres[order]  # (writing, x, y), fullest first
        positions = np.full(len(sizes), -1)
        positions[order] = np.arange(len(order))
        self._place_of = positions[cells]

    def residuals(self, model: Arrays) -> Residuals:
        """Return the VLAD residuals of the whole leaf."""
        residuals = Residuals.none(model)
        residuals.add(self._descriptors, model)
        return residuals

    def fullest(self) -> list[Patch]:
        """Return the cells with most contour."""
        return [Patch(round(writing), x, y, 0) for writing, x, y in self.places[:MAX_CANDIDATES].tolist()]

    def best(self, own: Residuals, other: Residuals, model: Arrays) -> list[Patch]:
        """Return the cells whose removal most lowers the cosine with the other leaf."""
        whole, target = unit(project(np.stack([own.vector(), other.vector()]), model))
        cosines = []
        for start in range(0, len(self.places), BATCH):
            size = min(BATCH, len(self.places) - start)
            inside = (self._place_of >= start) & (self._place_of < start + size)
            parts = Residuals.none(model, size)
            parts.add(self._descriptors[inside], model, self._place_of[inside] - start)
            without = own - parts
            cosines.append(unit(project(np.stack([without.vector(n) for n in range(size)]), model)) @ target)
        gains = whole @ target - np.concatenate(cosines)
        kept = int(np.clip(BEST_SHARE * len(gains), MIN_CANDIDATES, MAX_CANDIDATES))
        rows = np.column_stack([self.places, gains])[np.argsort(-gains, kind="stable")[:kept]]
        return [Patch(round(writing), x, y, gain) for writing, x, y, gain in rows.tolist() if gain > 0]


def _pair_by_appearance(
    first: Sequence[Writing], second: Sequence[Writing], ours: list[Patch], theirs: list[Patch], count: int
) -> list[tuple[Patch, Patch]]:
    """Pair patches greedily by normalised cross-correlation, without overlaps."""
    theirs = [_snap_to_line(second, place) for place in theirs]
    surroundings = [_patch(second, place, RADIUS + SLIDE) for place in theirs]
    offers = []
    for place in (_snap_to_line(first, each) for each in ours):
        letter = _patch(first, place, RADIUS)
        for other, around in zip(theirs, surroundings, strict=True):
            _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, letter, cv2.TM_CCOEFF_NORMED))
            moved = Patch(other.writing, other.x + x - SLIDE, other.y + y - SLIDE, other.gain)
            offers.append((likeness, (place, moved)))
    pairs: list[tuple[Patch, Patch]] = []
    for _, offer in sorted(offers, key=lambda each: -each[0]):
        if len(pairs) == count:
            break
        if not any(_overlap(*two) for pair in pairs for two in zip(pair, offer, strict=True)):
            pairs.append(offer)
    return sorted(pairs, key=lambda pair: -pair[0].gain - pair[1].gain)


def _snap_to_line(writings: Sequence[Writing], place: Patch) -> Patch:
    """Move a patch onto the body of its line, since a cell may hold only a letter's top or foot."""
    around = (STANDARD_PITCH, 2 * (SLIDE + BODY) + 1)
    rows = cv2.getRectSubPix(writings[place.writing].ink, around, (place.x, place.y)).sum(axis=1)
    return replace(place, y=place.y + int(np.convolve(rows, np.ones(2 * BODY + 1), "valid").argmax()) - SLIDE)


def _patch(writings: Sequence[Writing], place: Patch, radius: int) -> np.ndarray:
    patch = cv2.getRectSubPix(writings[place.writing].ink, (2 * radius + 1,) * 2, (place.x, place.y))
    smooth = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), BLUR)
    # Every line of writing is a dark band, which would make any two places look alike.
    return smooth - BAND * smooth.mean(axis=1, keepdims=True)


def _overlap(one: Patch, other: Patch) -> bool:
    return one.writing == other.writing and max(abs(one.x - other.x), abs(one.y - other.y)) < CELL
