"""Ink extraction: separates the strokes from their ground.

The default is soft, since a binary picture loses the shape of the strokes' edges.
"""

import math

import cv2
import numpy as np

from gdask.imaging.prepared import STANDARD_PITCH, TONE_STEP
from gdask.imaging.rasters import as_bytes, masked_mean, square

# Wide enough for the strokes of a square script. A wider closing lets in stains and blots.
STROKE_WIDTH = 0.275 * STANDARD_PITCH
# The quantiles of darkness in a block that stand for bare ground and for full ink.
GROUND_QUANTILE, INK_QUANTILE = 0.4, 0.985
# This share of the way from ground to ink is the grain of the parchment, and show-through.
GRAIN = 0.1
# Ink at less than this share of full strength is strengthened no further.
MOST_FADED = 0.35
# Marks are traced at this tone. One longer than any stroke is a line unless its outline wanders this much.
FAINT, LONGEST_STROKE, MOST_DETOUR = 80, 2.5 * STANDARD_PITCH, 1.4
LOCAL_WINDOW, LOCAL_SHARE = 50, 0.9
_NEAREST_TONE = (np.rint(np.arange(256) / TONE_STEP) * TONE_STEP).astype(np.uint8)


def soft_ink(grey: np.ndarray, mask: np.ndarray, written: np.ndarray) -> tuple[np.ndarray, float]:
    """Extract ink from 0 to 255, and measure its contrast as a share of the ground's brightness.

    The ground is read anywhere in `mask`, the piece. Ink is kept only in `written`, a part of it.
    """
    inside, kept = (as_bytes(each) * np.uint8(255) for each in (mask, written))
    grey = grey & inside
    element = square(STROKE_WIDTH)
    ground = cv2.blur(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, element) & inside, element.shape)
    ground = cv2.divide(ground, cv2.blur(inside, element.shape), scale=255) & inside
    dark = cv2.divide(cv2.subtract(ground, grey), cv2.max(ground, 16), scale=255)
    below = np.cumsum(cv2.calcHist([dark[::3]], [0], kept[::3], [256], [0, 256]))
    low, high = np.searchsorted(below, np.array([GROUND_QUANTILE, INK_QUANTILE]) * below[-1])
    stretch = np.interp(np.arange(256), [low + GRAIN * (high - low), max(high, low + 1)], [0, 255])
    ink = _without_lines(_evened(cv2.LUT(dark, stretch.astype(np.uint8))))
    return cv2.LUT(ink & kept, _NEAREST_TONE), float(high - low) / 255


def _evened(ink: np.ndarray) -> np.ndarray:
    """Strengthen faded passages, but only half way: beside fresh ink, what is faint is show-through."""
    small = (
        cv2.resize(ink, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_LINEAR)
        if min(ink.shape) > 4
        else ink
    )
    element = square(STANDARD_PITCH / 2)
    strongest = cv2.blur(cv2.dilate(small, element), element.shape)
    gain = np.rint(128 / np.sqrt(np.clip(np.arange(256) / 255, MOST_FADED, 1))).astype(np.uint8)
    return cv2.multiply(ink, cv2.resize(cv2.LUT(strongest, gain), ink.shape[::-1]), scale=1 / 128)


def _without_lines(ink: np.ndarray) -> np.ndarray:
    """Erase long marks that never turn back as a pen does: creases, gutters, ruling, shadows of edges."""
    contours, _ = cv2.findContours(as_bytes(ink > FAINT), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    ink = ink.copy()
    for contour in contours:
        reach = math.hypot(*cv2.boundingRect(contour)[2:])
        if reach > LONGEST_STROKE and cv2.arcLength(contour, closed=True) < 2 * MOST_DETOUR * reach:
            cv2.drawContours(ink, [contour], 0, (0,), cv2.FILLED)
            cv2.drawContours(ink, [contour], 0, (0,), 5)
    return ink


def thresholded_ink(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Binarize as Wolf et al. do: darker than Otsu's threshold AND than 0.9 of the 50 × 50 mean."""
    threshold, _ = cv2.threshold(grey[mask], 0, 1, cv2.THRESH_OTSU)
    local = masked_mean(grey.astype(np.float32), mask.astype(np.float32), LOCAL_WINDOW)
    return as_bytes((grey <= threshold) & (grey < LOCAL_SHARE * local) & mask) * np.uint8(255)
