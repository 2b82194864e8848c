"""Thumbnails of ink, for detecting two photographs of the same writing by where its words and gaps lie."""

from collections.abc import Sequence

import cv2
import numpy as np

from gdask.imaging.prepared import STANDARD_PITCH, Writing

SIDE = 64
PIXELS_PER_PITCH = 6
WRITINGS = 2  # a recto and a verso
# Two estimates of one pitch can differ by this much.
SCALES = (0.94, 0.97, 1.0, 1.03, 1.06)
BLUR = 1.3
# Other leaves of one hand stay below 0.5, and other photographs of one leaf are mostly above 0.75.
SAME_WRITING = 0.6
# A few words can agree by chance, so fewer inked pixels than this count for less.
ENOUGH_INK, INKED = 300, 32


def thumbnails(writings: Sequence[Writing]) -> np.ndarray:
    """Return the reduced centres of the largest writings: (WRITINGS, SIDE, SIDE) uint8, padded with zeros."""
    small = np.zeros((WRITINGS, SIDE, SIDE), np.uint8)
    for into, writing in zip(small, sorted(writings, key=lambda each: -each.ink.size), strict=False):
        size = [max(round(side * PIXELS_PER_PITCH / STANDARD_PITCH), 1) for side in writing.ink.shape[::-1]]
        doubled = cv2.resize(writing.ink, [2 * side for side in size], interpolation=cv2.INTER_AREA)
        # Blurred as it is halved, or a shift of half a pixel would change every stroke.
        into[...] = _zoomed(cv2.GaussianBlur(doubled, (0, 0), BLUR)[::2, ::2], 1)
    return small


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """Return the best correlation between two leaves' thumbnails, over shifts and scales."""
    ours = [_spectrum(small) for small in first if small.any()]
    theirs = [_spectrum(_zoomed(small, scale)) for small in second if small.any() for scale in SCALES]
    products = (cv2.mulSpectrums(one, other, 0, conjB=True) for one in ours for other in theirs)
    flags = cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT
    return max((float(cv2.idft(product, flags=flags).max()) for product in products), default=0.0)


def _zoomed(small: np.ndarray, scale: float) -> np.ndarray:
    height, width = small.shape
    shift = [round((SIDE - scale * side) / 2) for side in (width, height)]
    return cv2.warpAffine(small, np.array([[scale, 0, shift[0]], [0, scale, shift[1]]], float), (SIDE, SIDE))


def _spectrum(small: np.ndarray) -> np.ndarray:
    """Return the DFT of the changes along the lines; any two pages share their ruling and outline."""
    values = small.astype(np.float32)
    values -= cv2.blur(values, (PIXELS_PER_PITCH + 1, 1))
    weight = min(int((small > INKED).sum()) / ENOUGH_INK, 1) ** 0.25
    return cv2.dft(values * (weight / max(float(np.linalg.norm(values)), 1e-6)))
