"""Upright RootSIFT descriptors on the contours of strokes.

All points share one set of gradient planes, which is much quicker than describing each alone.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.prepared import STANDARD_PITCH
from gdask.kernels import FAST, kernel, zeros

ORIENTATIONS = 8
# Planes are kept at half resolution. There, cells lie two pixels apart: 0.1 of the line pitch.
CELLS = (-3, -1, 1, 3)
WIDTH = len(CELLS) ** 2 * ORIENTATIONS
BORDER = 2 * (max(CELLS) + 1)
INK_BLUR = 0.7
PLANE_BLUR = 1.0
CONTOUR_LEVEL = 100
# The two halves of a writing are the colours of a chessboard with squares of this size.
SQUARE = round(2.5 * STANDARD_PITCH)
# The same stroke seen upside down: cells in reverse order, and every gradient turned by 180°.
HALF_TURN = np.roll(np.arange(WIDTH).reshape(-1, ORIENTATIONS)[::-1], ORIENTATIONS // 2, axis=1).ravel()
# In a mirror: the cells of each row in reverse order, and every gradient reflected.
MIRROR = (
    np.arange(WIDTH)
    .reshape(len(CELLS), len(CELLS), ORIENTATIONS)[
        :, ::-1, (ORIENTATIONS // 2 - np.arange(ORIENTATIONS)) % ORIENTATIONS
    ]
    .ravel()
)


@dataclass(frozen=True)
class Contours:
    """Points on the contours of strokes, and their descriptors."""

    points: np.ndarray  # (n, 2): x and y in the ink
    descriptors: np.ndarray  # (n, WIDTH), each of length 1

    def halves(self) -> np.ndarray:
        """Label each point 0 or 1, so that the two halves of the writing share hardly a letter."""
        columns, rows = np.floor(self.points).astype(np.int64).T // SQUARE
        return (columns + rows) & 1


def describe_contours(ink: np.ndarray, most: int) -> Contours:
    """Describe up to `most` points, evenly spread over the contours of uint8 ink."""
    height, width = ink.shape
    padded = cv2.copyMakeBorder(
        ink, BORDER, BORDER + height % 2, BORDER, BORDER + width % 2, cv2.BORDER_CONSTANT
    )
    places = _contour_points(padded)
    if len(places) > most:
        places = places[np.arange(most) * len(places) // most]
    smooth = cv2.GaussianBlur(padded.astype(np.float32), (5, 5), INK_BLUR)
    strength, direction = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    planes = cv2.GaussianBlur(_orientation_planes(strength, direction), (5, 5), PLANE_BLUR)
    return Contours(places * 2 + 0.5 - BORDER, _gather(planes, places))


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
def _orientation_planes(strength: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Bin gradients by direction, at half resolution: (height / 2, width / 2, ORIENTATIONS)."""
    height, width = strength.shape
    planes = zeros((height // 2, width // 2, ORIENTATIONS), np.float32)
    to_bins = np.float32(ORIENTATIONS / (2 * np.pi))
    for y in range(height):
        row = planes[y // 2]
        for x in range(width):
            if not strength[y, x]:  # Most of a page is bare.
                continue
            position = direction[y, x] * to_bins
            lower = np.int32(position)
            upper_share = (position - np.float32(lower)) * strength[y, x]
            row[x // 2, lower % ORIENTATIONS] += strength[y, x] - upper_share
            row[x // 2, (lower + 1) % ORIENTATIONS] += upper_share
    return planes


@kernel(**FAST)
def _gather(planes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Read each point's cells from the planes, and normalise them as RootSIFT does."""
    descriptors = np.empty((len(places), WIDTH), np.float32)
    for point in range(len(places)):
        descriptor = descriptors[point]
        at = 0
        for down in CELLS:
            for across in CELLS:
                cell = planes[places[point, 1] + down, places[point, 0] + across]
                for orientation in range(ORIENTATIONS):
                    descriptor[at + orientation] = cell[orientation]
                at += ORIENTATIONS
        total = np.float32(1e-6)
        for index in range(WIDTH):
            total += descriptor[index]
        for index in range(WIDTH):
            descriptor[index] = np.sqrt(abs(descriptor[index]) / total)
    return descriptors
