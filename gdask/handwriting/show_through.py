"""Detects show-through: a side whose only writing is the other side's, seen through the leaf."""

from collections.abc import Sequence

import cv2
import numpy as np

from gdask.handwriting.thumbnails import SAME_WRITING, likeness, thumbnails
from gdask.imaging.prepared import Writing


def without_show_through(sides: Sequence[Sequence[Writing]]) -> Sequence[Sequence[Writing]]:
    """Drop the blurrier of two sides that mirror each other, since it would match other show-through."""
    written = [side for side in sides if side]
    if len(written) != 2:
        return sides
    first, second = (thumbnails(side)[0] for side in written)
    # Which way up a mirror image stands is anyone's guess, so both are tried.
    if likeness(np.stack([first[::-1], first[:, ::-1]]), second[None]) <= SAME_WRITING:
        return sides
    return [max(written, key=_sharpness)]


def _sharpness(side: Sequence[Writing]) -> float:
    ink = max((writing.ink for writing in side), key=np.size).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(ink, (0, 0), blur) for blur in (0.8, 2.5))
    return float((fine - coarse).std() / max(coarse.std(), 1e-6))
