"""Cuts a side of a piece out of its photograph, without the backdrop."""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from gdask.errors import InputError
from gdask.imaging.rasters import disc, halve, scaling, shift, turn
from gdask.light_table.geometry import bounds, filled, moved, size_of
from gdask.light_table.originals import read_original
from gdask.light_table.pieces import Face

# A hole is cleared only on a backdrop this strongly coloured: black or white could be ink or paper.
LEAST_CHROMA = 60
# In OpenCV's units of two degrees: how far the piece's hue must lie from the backdrop's, and a hole's may.
LEAST_HUE_APART, HUE_TOLERANCE = 25, 4
# As a share of the backdrop's. Paint is paler than a studio's cloth.
LEAST_SATURATION = 0.85


class Source(NamedTuple):
    """Pixels of a face, and the map from them to its photograph's full-size pixels."""

    pixels: np.ndarray
    to_face: np.ndarray


def source_of(face: Face, original: bool, full_size: bool = False) -> Source:
    """A face's stored preview, or its original, for which it may raise UnreadableImageError.

    Every picture of the light table comes from here, so here a library's refusal is kept.
    """
    if not face.is_shown:
        raise InputError("The library does not allow this picture to be shown.")
    picture = face.picture
    to_face = scaling(picture.reduction, picture.reduction)
    if original:
        pixels = read_original(face.record.url, face.access, picture, full_size)
        reduction = face.record.width / pixels.shape[1]
        return Source(pixels, scaling(reduction, reduction))
    pixels = np.asarray(Image.open(io.BytesIO(picture.preview)).convert("RGB"))
    left, top, right, bottom = picture.box
    enlarged = scaling((right - left) / pixels.shape[1], (bottom - top) / pixels.shape[0])
    return Source(pixels, to_face @ shift(left, top) @ enlarged)


def cut_out(face: Face, source: Source, to_picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An RGBA picture of this width and height, with the face where a map from its pixels lays it."""
    outlines = [moved(each, np.linalg.inv(source.to_face)) for each in face.outlines]
    pixels = np.dstack([source.pixels, _opacity(source.pixels, outlines)])
    warp = to_picture @ source.to_face
    while size_of(warp) <= 0.5 and min(pixels.shape[:2]) > 1:  # A warp samples, and would alias.
        pixels, warp = halve(pixels), warp @ scaling(2, 2)
    return cv2.warpAffine(pixels, warp[:2], size, flags=cv2.INTER_CUBIC)


def framed(face: Face, source: Source, angle: float, longest: int) -> np.ndarray:
    """The face turned by `angle`, in an RGBA picture whose edges touch its outlines."""
    low, high = bounds([moved(each, turn(angle)) for each in face.outlines])
    factor = min(1 / size_of(source.to_face), longest / (high - low).max())
    width, height = np.maximum(np.rint((high - low) * factor), 1).astype(int).tolist()
    stretch = np.diag([*((width, height) / (high - low)), 1])
    return cut_out(face, source, shift(-0.5, -0.5) @ stretch @ shift(*-low) @ turn(angle), (width, height))


def _opacity(pixels: np.ndarray, outlines: list[np.ndarray]) -> np.ndarray:
    """255 on the piece, and 0 outside it and where a coloured backdrop shows through a hole."""
    # Filling covers the pixels on the outline too, and those are half backdrop.
    mask = cv2.erode(filled(outlines, pixels.shape), disc(3))
    step = max(max(mask.shape) // 200, 1)
    samples, is_inside = pixels[::step, ::step], mask[::step, ::step] > 0
    if is_inside.all() or not is_inside.any():
        return mask
    surface, backdrop = (np.median(samples[where], axis=0) for where in (is_inside, ~is_inside))
    hues = cv2.cvtColor(np.array([[surface, backdrop]], np.uint8), cv2.COLOR_RGB2HSV)[0].astype(int)
    (surface_hue, _, _), (hue, saturation, _) = hues
    if np.ptp(backdrop) < LEAST_CHROMA or abs((surface_hue - hue + 90) % 180 - 90) < LEAST_HUE_APART:
        return mask
    # A hole lies in its edge's shadow, so brightness hardly counts.
    low, high = (hue - HUE_TOLERANCE, saturation * LEAST_SATURATION, 40), (hue + HUE_TOLERANCE, 255, 255)
    alike = cv2.inRange(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), np.array(low, float), np.array(high, float))
    holes = cv2.dilate(cv2.morphologyEx(alike, cv2.MORPH_OPEN, disc(3)), disc(5))
    return cv2.subtract(mask, cv2.GaussianBlur(holes, (3, 3), 0))
