"""Detects show-through: a side whose only writing is the other side's, seen through the leaf."""

from collections.abc import Sequence

import cv2
import numpy as np

from gdask.handwriting.thumbnails import SAME_WRITING, likeness, thumbnails
from gdask.imaging.prepared import Writing


def show_through_side(sides: Sequence[Sequence[Writing]]) -> int | None:
    """Return the blurrier of two sides that mirror each other. It would match other show-through."""
    written = [index for index, side in enumerate(sides) if side]
    if len(written) != 2:
        return None
    first, second = (thumbnails(sides[index])[0] for index in written)
    # Which way up a mirror image stands is anyone's guess, so both are tried.
    if likeness(np.stack([first[::-1], first[:, ::-1]]), second[None]) <= SAME_WRITING:
        return None
    return min(written, key=lambda index: _sharpness(sides[index]))


def _sharpness(side: Sequence[Writing]) -> float:
    ink = max((writing.ink for writing in side), key=np.size).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(ink, (0, 0), blur) for blur in (0.8, 2.5))
    return float((fine - coarse).std() / max(coarse.std(), 1e-6))
