"""Ink extraction: separates the strokes from their ground.

The default is soft, since a binary picture loses the shape of the strokes' edges.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.prepared import STANDARD_PITCH, Writing
from gdask.imaging.rasters import as_bytes, masked_mean, sample, shift, square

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
# Strokes are the minority on a page, and skew its tones their way. Dense black script reaches about zero.
NEGATIVE_SKEW = 0.4
POLARITY_SIDE = 12 * STANDARD_PITCH


@dataclass(frozen=True)
class Contrast:
    """How dark the grain and the strokes of a block are, as shares of the ground's brightness."""

    grain: float  # how dark bare ground is beside its brightest specks
    strokes: float  # how much darker again full ink is


def soft_ink(grey: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, Contrast]:
    """Extract ink from 0 to 255 within the mask, and measure its contrast in the photograph."""
    inside = as_bytes(mask) * np.uint8(255)
    grey = grey & inside
    element = square(STROKE_WIDTH)
    ground = cv2.blur(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, element) & inside, element.shape)
    ground = cv2.divide(ground, cv2.blur(inside, element.shape), scale=255) & inside
    dark = cv2.divide(cv2.subtract(ground, grey), cv2.max(ground, 16), scale=255)
    below = np.cumsum(cv2.calcHist([dark[::3]], [0], inside[::3], [256], [0, 256]))
    low, high = np.searchsorted(below, np.array([GROUND_QUANTILE, INK_QUANTILE]) * below[-1])
    stretch = np.interp(np.arange(256), [low + GRAIN * (high - low), max(high, low + 1)], [0, 255])
    ink = _without_lines(_evened(cv2.LUT(dark, stretch.astype(np.uint8))))
    return ink, Contrast(grain=float(low) / 255, strokes=float(high - low) / 255)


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


def stroke_edges(ink: np.ndarray) -> tuple[float, float, float]:
    """The length in pitches of the ink's edges, as met going along the lines, down them, and diagonally."""
    top, bottom = ink[:-1:3] > 127, ink[1::3] > 127
    across = np.count_nonzero(top[:, 1:] != top[:, :-1])
    along = np.count_nonzero(top != bottom)
    diagonal = np.count_nonzero(top[:, 1:] != bottom[:, :-1]) + np.count_nonzero(top[:, :-1] != bottom[:, 1:])
    return 3 * across / STANDARD_PITCH, 3 * along / STANDARD_PITCH, 1.5 * diagonal / STANDARD_PITCH


def haze(ink: np.ndarray) -> float:
    """The area of pale marks to that of dark ones: about 1 for script, and 2 or 3 for the grain of a skin."""
    dark = int(np.count_nonzero(ink[::3] > 127))
    return (int(np.count_nonzero(ink[::3] > 30)) - dark) / max(dark, 1)


def is_negative(grey: np.ndarray, writing: Writing) -> bool:
    """Whether the strokes are paler than their ground, as on a negative microfilm."""
    height, width = np.minimum(writing.ink.shape, POLARITY_SIDE)
    top, left = (writing.ink.shape[0] - height) // 2, (writing.ink.shape[1] - width) // 2
    tones = sample(grey, writing.to_photograph @ shift(left, top), (height, width)).astype(np.float32)
    relief = tones - cv2.blur(tones, (STANDARD_PITCH,) * 2)
    near_ink = cv2.dilate(writing.ink[top : top + height, left : left + width], square(STROKE_WIDTH)) > 127
    relief = relief[near_ink]
    return bool(relief.size and np.mean(relief**3) > NEGATIVE_SKEW * np.mean(relief**2) ** 1.5)
