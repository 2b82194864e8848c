"""Finds the places on two leaves that add most to their score, and maps them to the photographs."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gdask.handwriting.attribution import Patch, telling_pairs
from gdask.handwriting.description import Sides
from gdask.imaging.prepared import STANDARD_PITCH, Writing
from gdask.imaging.scale.decision import extent_of
from gdask.results.reader import RunReader
from gdask.store.segments import arrays_of

PAIRS = 8
CROP_PITCHES, CROP_PIXELS = 1.25, 128


@dataclass(frozen=True)
class Mark:
    """A square patch of writing on one side of a leaf."""

    side: int
    to_photograph: np.ndarray  # (2, 3) affine map from a crop's (x, y)

    @property
    def centre(self) -> np.ndarray:
        """Its centre, (x, y) in the photograph."""
        return self.to_photograph @ (CROP_PIXELS / 2, CROP_PIXELS / 2, 1)

    def crop(self, pixels: np.ndarray, box: Sequence[int]) -> np.ndarray:
        """Cut the patch, upright and at a fixed size, from pixels that show this box of the photograph."""
        left, top, right, _ = box
        to_pixels = (self.to_photograph - [[0, 0, left], [0, 0, top]]) * pixels.shape[1] / (right - left)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pixels, to_pixels, (CROP_PIXELS,) * 2, None, flags, cv2.BORDER_REPLICATE)


def can_attribute_score(reader: RunReader) -> bool:
    """Whether the run's method can attribute its score to places."""
    return reader.run.config["method"]["name"] == "default"


def explain(reader: RunReader, first: Sides, second: Sides) -> list[tuple[Mark, Mark]]:
    """The pairs of patches that match best, given the upright writings of each side of two leaves."""
    model = arrays_of(reader.location, reader.run.paths.model) if can_attribute_score(reader) else None
    ours, theirs = ([writing for side in sides for writing in side] for sides in (first, second))
    return [(_mark(first, a), _mark(second, b)) for a, b in telling_pairs(ours, theirs, model, PAIRS)]


def extent(outlines: Sequence[np.ndarray], writing: Writing) -> tuple[float, float]:
    """A fragment's width along its lines and height across them, in line pitches."""
    width, height = extent_of(np.concatenate(outlines), writing.angle)
    return round(width / writing.line_pitch, 1), round(height / writing.line_pitch, 1)


def _mark(sides: Sides, place: Patch) -> Mark:
    side, writing = [(side, each) for side, writings in enumerate(sides) for each in writings][place.writing]
    span = CROP_PITCHES * STANDARD_PITCH
    step = span / CROP_PIXELS
    to_ink = [[step, 0, place.x - span / 2], [0, step, place.y - span / 2], [0, 0, 1]]
    return Mark(side, writing.to_photograph @ np.array(to_ink))
