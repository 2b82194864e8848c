"""Upright RootSIFT descriptors on the contours of strokes.

All points share one set of gradient planes, which is much quicker than describing each alone.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from gdask.arrays import Arrays
from gdask.imaging.prepared import STANDARD_PITCH
from gdask.kernels import FAST, kernel, zeros

PLANE_BLUR = 1.0
CONTOUR_LEVEL = 100
# The two halves of a writing are the colours of a chessboard with squares of this size.
SQUARE = round(2.5 * STANDARD_PITCH)


class Window(NamedTuple):
    """The layout of a descriptor: a square of cells, each a histogram of the gradients' orientations."""

    # Cells a side. They lie 0.1 of the line pitch apart: two pixels of the planes, which are of half size.
    cells: int
    orientations: int
    ink_blur: float

    @property
    def width(self) -> int:
        """The length of a descriptor."""
        return self.cells**2 * self.orientations


# SIFT's own. It sees most of a letter, and so the script and its way up.
LETTER = Window(cells=4, orientations=8, ink_blur=0.7)
# A smaller window depends less on which letters were written, and finer angles show how the pen moved.
STROKE = Window(cells=3, orientations=12, ink_blur=0)

_BINS = np.arange(LETTER.width).reshape(LETTER.cells, LETTER.cells, LETTER.orientations)
# A LETTER seen upside down: cells in reverse order, and every gradient turned by 180°.
HALF_TURN = np.roll(_BINS[::-1, ::-1], LETTER.orientations // 2, axis=2).ravel()
# In a mirror: the cells of each row in reverse order, and every gradient reflected.
MIRROR = _BINS[:, ::-1, LETTER.orientations // 2 - np.arange(LETTER.orientations)].ravel()


@dataclass(frozen=True)
class Contours:
    """Points on the contours of strokes, and their descriptors."""

    points: np.ndarray  # (n, 2): x and y in the ink
    descriptors: np.ndarray  # (n, Window.width), each of length 1

    def halves(self) -> np.ndarray:
        """Label each point 0 or 1, so that the two halves of the writing share hardly a letter."""
        columns, rows = np.floor(self.points).astype(np.int64).T // SQUARE
        return (columns + rows) & 1


def describe_contours(ink: np.ndarray, most: int, window: Window) -> Contours:
    """Describe up to `most` points, evenly spread over the contours of uint8 ink."""
    (height, width), border = ink.shape, 2 * window.cells
    padded = cv2.copyMakeBorder(
        ink, border, border + height % 2, border, border + width % 2, cv2.BORDER_CONSTANT
    )
    places = _contour_points(padded)
    if len(places) > most:
        places = places[np.arange(most) * len(places) // most]
    if window.ink_blur:
        padded = cv2.GaussianBlur(padded.astype(np.float32), (5, 5), window.ink_blur)
    gradients = cv2.Sobel(padded, cv2.CV_32F, 1, 0), cv2.Sobel(padded, cv2.CV_32F, 0, 1)
    planes = _orientation_planes(*cv2.cartToPolar(*gradients), window.orientations)
    planes = cv2.GaussianBlur(planes, (5, 5), PLANE_BLUR)
    return Contours(places * 2 + 0.5 - border, _gather(planes, places, window.cells))


def window_of(dictionary: Arrays) -> Window:
    """Return the window that a dictionary was fitted on. Older stores describe hands by LETTER."""
    return {each.width: each for each in (LETTER, STROKE)}[len(dictionary["whitening"])]


@kernel()
def _contour_points(ink: np.ndarray) -> np.ndarray:
    """Return the (x, y) of the 2 × 2 blocks that hold both ink and ground."""
    height, width = ink.shape[0] // 2, ink.shape[1] // 2
    places = np.empty((height * width, 2), np.int32)
    count = 0
    for y in range(height):
        above, below = ink[2 * y], ink[2 * y + 1]
        for x in range(width):
            inked = (above[2 * x] > CONTOUR_LEVEL) + (above[2 * x + 1] > CONTOUR_LEVEL)
            inked += (below[2 * x] > CONTOUR_LEVEL) + (below[2 * x + 1] > CONTOUR_LEVEL)
            places[count, 0], places[count, 1] = x, y
            count += inked % 4 > 0
    return places[:count]


@kernel()
def _orientation_planes(strength: np.ndarray, direction: np.ndarray, orientations: int) -> np.ndarray:
    """Bin gradients by direction, at half resolution: (height / 2, width / 2, orientations)."""
    height, width = strength.shape
    planes = zeros((height // 2, width // 2, orientations), np.float32)
    to_bins = np.float32(orientations / (2 * np.pi))
    for y in range(height):
        row = planes[y // 2]
        for x in range(width):
            if not strength[y, x]:  # Most of a page is bare.
                continue
            position = direction[y, x] * to_bins
            whole = np.int32(position)
            upper_share = (position - np.float32(whole)) * strength[y, x]
            # A remainder would cost a division.
            lower = whole if whole < orientations else 0
            upper = lower + 1 if lower + 1 < orientations else 0
            row[x // 2, lower] += strength[y, x] - upper_share
            row[x // 2, upper] += upper_share
    return planes


@kernel(**FAST)
def _gather(planes: np.ndarray, places: np.ndarray, cells: int) -> np.ndarray:
    """Read each point's cells from the planes, and normalise them as RootSIFT does."""
    orientations = planes.shape[2]
    descriptors = np.empty((len(places), cells * cells * orientations), np.float32)
    for point in range(len(places)):
        descriptor = descriptors[point]
        left, top, at = places[point, 0] - cells + 1, places[point, 1] - cells + 1, 0
        for down in range(cells):
            for across in range(cells):
                cell = planes[top + 2 * down, left + 2 * across]
                for orientation in range(orientations):
                    descriptor[at + orientation] = cell[orientation]
                at += orientations
        total = np.float32(1e-6)
        for index in range(len(descriptor)):
            total += descriptor[index]
        for index in range(len(descriptor)):
            descriptor[index] = np.sqrt(abs(descriptor[index]) / total)
    return descriptors
