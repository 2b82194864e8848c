"""The keypoint detectors of Wolf et al. (section 3.2): a grid, blobs, or connected components."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from gdask.imaging.prepared import STANDARD_PITCH

HALF_INK = 127
# In line pitches: the side of a grid point's box, which is about a letter's, and the step between points.
GRID_BOX, GRID_STEP = 0.5, 0.25
# The paper's peak threshold of 0.005. OpenCV divides its own by the layers of an octave.
LAYERS = 3
DOG_CONTRAST = 0.005 * LAYERS
# A blob's box is the window that Lowe describes, which is six of OpenCV's sizes.
DOG_BOX = 6
# In line pitches. Smaller components are parts of letters; larger ones are stains, edges or tangled lines.
MIN_HEIGHT, MAX_HEIGHT, MAX_WIDTH = 0.15, 1.5, 3.0


class Keypoints(NamedTuple):
    """Oriented boxes in the ink, in pixels."""

    centres: np.ndarray  # (n, 2): x and y
    boxes: np.ndarray  # (n, 2): width and height
    angles: np.ndarray  # (n,): degrees clockwise

    def subsample(self, most: int) -> "Keypoints":
        """Return at most this many keypoints, evenly spread."""
        count = len(self.centres)
        return self.select(np.linspace(0, count - 1, min(most, count), dtype=int))

    def select(self, kept: np.ndarray) -> "Keypoints":
        """Return the keypoints that an index or mask picks."""
        return Keypoints(self.centres[kept], self.boxes[kept], self.angles[kept])


def grid_keypoints(ink: np.ndarray) -> Keypoints:
    """Return the points of a grid whose box holds ink."""
    box, step = round(GRID_BOX * STANDARD_PITCH), round(GRID_STEP * STANDARD_PITCH)
    inked = cv2.dilate(ink, np.ones((box, box), np.uint8))[step // 2 :: step, step // 2 :: step] > HALF_INK
    centres = np.argwhere(inked)[:, ::-1] * float(step) + step // 2
    return Keypoints(centres, np.full_like(centres, box), np.zeros(len(centres)))


def dog_keypoints(ink: np.ndarray) -> Keypoints:
    """Return the extremes of the difference of Gaussians, with their own scale and direction."""
    found = cv2.SIFT.create(nOctaveLayers=LAYERS, contrastThreshold=DOG_CONTRAST).detect(ink)
    rows = np.reshape([(*each.pt, each.size, each.size, each.angle) for each in found], (-1, 5))
    return Keypoints(rows[:, :2], DOG_BOX * rows[:, 2:4], rows[:, 4])


def component_keypoints(ink: np.ndarray) -> Keypoints:
    """Return the connected components that are of a letter's size."""
    boxes = cv2.connectedComponentsWithStats((ink > HALF_INK).astype(np.uint8))[2][1:, :4].astype(float)
    widths, heights = boxes[:, 2:].T / STANDARD_PITCH
    boxes = boxes[(heights >= MIN_HEIGHT) & (heights <= MAX_HEIGHT) & (widths <= MAX_WIDTH)]
    return Keypoints(boxes[:, :2] + (boxes[:, 2:] - 1) / 2, boxes[:, 2:], np.zeros(len(boxes)))


KEYPOINTS: dict[str, Callable[[np.ndarray], Keypoints]] = {
    "components": component_keypoints,
    "dog": dog_keypoints,
    "grid": grid_keypoints,
}
