"""Augmentations of ink that imitate another photograph or another pen."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

Augmentation = Callable[[np.ndarray], np.ndarray]
_PEN = np.ones((2, 2), np.uint8)


def rescale(ink: np.ndarray, factor: float) -> np.ndarray:
    """Resize ink by a factor."""
    if factor == 1:
        return ink
    size = [max(round(side * factor), 1) for side in ink.shape[::-1]]
    return cv2.resize(ink, size, interpolation=cv2.INTER_LINEAR)


def rotate(ink: np.ndarray, degrees: float) -> np.ndarray:
    """Rotate ink counter-clockwise about its centre, keeping its shape."""
    height, width = ink.shape
    return cv2.warpAffine(ink, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), (width, height))


def adjust_gamma(ink: np.ndarray, gamma: float) -> np.ndarray:
    """Apply a gamma curve to uint8 ink."""
    return cv2.LUT(ink, np.rint(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))


def centre_crop(ink: np.ndarray, most_pixels: int) -> np.ndarray:
    """Crop ink about its centre to roughly `most_pixels`, keeping its proportions."""
    share = min(most_pixels / ink.size, 1) ** 0.5
    top, left = (int(side * (1 - share) / 2) for side in ink.shape)
    return ink[top : ink.shape[0] - top, left : ink.shape[1] - left]


# What separates the two augmentations of a pair says nothing about the hand.
AUGMENTATION_PAIRS: tuple[tuple[Augmentation, Augmentation], ...] = (
    (partial(rescale, factor=0.87), partial(rescale, factor=1.15)),
    (partial(rotate, degrees=-3), partial(rotate, degrees=3)),
    (partial(adjust_gamma, gamma=0.6), partial(adjust_gamma, gamma=1.7)),
    (partial(cv2.dilate, kernel=_PEN), partial(cv2.erode, kernel=_PEN)),
    (partial(rescale, factor=1), partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=1.2)),
)
