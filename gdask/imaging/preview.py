"""A small picture of a photograph's pieces, for reviewing matches."""

import cv2
import numpy as np

from gdask.imaging.prepared import Prepared
from gdask.imaging.rasters import on_white, reduce_to

SIDE = 900
QUALITY = 60
# Left about the pieces, as a share of their longer side.
MARGIN = 0.03

Box = tuple[int, int, int, int]


def preview(pixels: np.ndarray, prepared: Prepared) -> tuple[bytes, Box]:
    """A JPEG of the pieces, and the box (left, top, right, bottom) of the photograph that it shows."""
    left, top, right, bottom = box = _around_pieces(prepared, *pixels.shape[:2])
    small = on_white(reduce_to(pixels[top:bottom, left:right], SIDE))
    _, jpeg = cv2.imencode(
        ".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, QUALITY]
    )
    return jpeg.tobytes(), box


def _around_pieces(prepared: Prepared, height: int, width: int) -> Box:
    if not prepared.outlines:
        return 0, 0, width, height
    points = np.concatenate(prepared.outlines)
    margin = MARGIN * np.ptp(points, axis=0).max() + 1
    left, top = np.maximum(points.min(axis=0) - margin, 0).astype(int).tolist()
    right, bottom = np.minimum(points.max(axis=0) + margin + 1, (width, height)).astype(int).tolist()
    return left, top, right, bottom
