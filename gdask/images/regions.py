"""A region and a rotation of an image, spelled as in the IIIF Image API (sections 4.1 and 4.3)."""

import re

import numpy as np

from gdask.errors import UnreadableImageError
from gdask.images.pixels import Box

_NUMBER = r"\d{1,12}(?:\.\d*)?|\.\d+"
_BOX = re.compile(rf"(pct:)?({_NUMBER}),({_NUMBER}),({_NUMBER}),({_NUMBER})")


def is_region(text: str) -> bool:
    """Whether this is a region of the API."""
    return text in ("full", "square") or _BOX.fullmatch(text) is not None


def box_of(region: str, width: int, height: int) -> Box:
    """The left, top, right and bottom of a region, cut off at the edges of an image of this size."""
    if region in ("", "full"):
        return 0, 0, width, height
    if region == "square":
        side = min(width, height)
        left, top = (width - side) // 2, (height - side) // 2
        return left, top, left + side, top + side
    if not (found := _BOX.fullmatch(region)):
        raise UnreadableImageError(f'"{region}" is no region: write x,y,width,height')
    across, down = (width / 100, height / 100) if found[1] else (1, 1)
    x, y, w, h = map(float, found.groups()[1:])
    box = (
        round(x * across),
        round(y * down),
        min(round((x + w) * across), width),
        min(round((y + h) * down), height),
    )
    if box[0] >= box[2] or box[1] >= box[3]:
        raise UnreadableImageError(
            f"the region {region} lies outside the image of {width:,} × {height:,} pixels"
        )
    return box


def cropped(pixels: np.ndarray, box: Box, reduction: float) -> np.ndarray:
    """The part of a reduced picture that a box of the original covers."""
    left, top = (
        min(round(at / reduction), size - 1) for at, size in zip(box, pixels.shape[1::-1], strict=False)
    )
    right, bottom = (round(at / reduction) for at in box[2:])
    return np.ascontiguousarray(pixels[top : max(bottom, top + 1), left : max(right, left + 1)])


def rotated(pixels: np.ndarray, rotation: str) -> np.ndarray:
    """Mirrors the picture for a "!", then turns it clockwise by the nearest quarter turn.

    The rest of an angle is left to preparation, which levels the writing without adding corners.
    """
    degrees = re.fullmatch(rf"!?({_NUMBER})", rotation)
    turns = round(float(degrees[1]) / 90) if degrees else 0
    return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if rotation.startswith("!") else pixels, -turns))
