"""The network's input and output conventions, which training shares."""

import cv2
import numpy as np

from gdask.imaging.rasters import square

# The network answers once for each cell of this many pixels square, and maps the writing in half cells.
CELL = 8
# It reads letters of these heights in pixels: more than an octave, so that none falls between two levels.
SMALLEST, USUAL, LARGEST = 2.5, 4.5, 8.5
# Its output channels. WRITING holds logits for the cell's four quarters, row by row. SMALLER and PALE are
# logits of writing too small to read and of pale writing on a dark ground. DIRECTION is the cosine and
# sine of twice the lines' angle, HEIGHT the log of letter height / USUAL, SPACING that of pitch / height.
WRITING, SMALLER, PALE, DIRECTION, HEIGHT, SPACING = slice(0, 4), 4, 5, slice(6, 8), 8, 9
CHANNELS = 10
# Added to every tone, so that the noise of a black backdrop does not count as contrast.
FLARE = 16
# Contrasts below this share of the ground count in proportion, and greater ones by their logarithm.
KNEE = 0.04
_LOG = np.log(np.arange(256, dtype=np.float32) + FLARE)


def features(grey: np.ndarray) -> np.ndarray:
    """Two float32 planes, (2, h, w), of a uint8 picture: its thin dark marks, and all its local contrast.

    Both are ratios of tones, so exposure does not matter. The first is blind to the edge of a leaf.
    """
    tones = cv2.LUT(grey, _LOG)
    marks = cv2.LUT(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(7)), _LOG) - tones
    relief = cv2.blur(tones, (9, 9)) - tones
    return np.stack([cv2.log(1 + marks / KNEE) / 2, relief / cv2.sqrt(KNEE + np.abs(relief)) * 2])
