"""The same writing as other photographs and other pens might have shown it."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

Rendering = Callable[[np.ndarray], np.ndarray]
_PEN = np.ones((2, 2), np.uint8)


def scaled(ink: np.ndarray, factor: float) -> np.ndarray:
    if factor == 1:
        return ink
    size = [max(round(side * factor), 1) for side in ink.shape[::-1]]
    return cv2.resize(ink, size, interpolation=cv2.INTER_LINEAR)


def turned(ink: np.ndarray, degrees: float) -> np.ndarray:
    height, width = ink.shape
    return cv2.warpAffine(ink, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), (width, height))


def toned(ink: np.ndarray, gamma: float) -> np.ndarray:
    return cv2.LUT(ink, np.rint(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))


def middle(ink: np.ndarray, most_pixels: int) -> np.ndarray:
    """As large a part from the middle as fits, in the same proportions."""
    share = min(most_pixels / ink.size, 1) ** 0.5
    top, left = (int(side * (1 - share) / 2) for side in ink.shape)
    return ink[top : ink.shape[0] - top, left : ink.shape[1] - left]


# What separates the two renderings of a pair says nothing about the hand.
NUISANCES: tuple[tuple[Rendering, Rendering], ...] = (
    (partial(scaled, factor=0.87), partial(scaled, factor=1.15)),
    (partial(turned, degrees=-3), partial(turned, degrees=3)),
    (partial(toned, gamma=0.6), partial(toned, gamma=1.7)),
    (partial(cv2.dilate, kernel=_PEN), partial(cv2.erode, kernel=_PEN)),
    (partial(scaled, factor=1), partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=1.2)),
)
