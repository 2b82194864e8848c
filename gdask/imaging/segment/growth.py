"""Grows a piece from writing that segmentation by colour left out."""

import cv2
import numpy as np

from gdask.imaging.rasters import as_bytes, bridged, components, filled, grown, opened, square
from gdask.imaging.segment.clutter import LEAST_PATCH_AREA, MOST_PIECES, OTHER_MATERIAL
from gdask.imaging.segment.scene import STROKE_WIDTH, Scene, length, typical

# The map of the writing spills a little over a piece's edge. More than this share outside is no spill.
LOST_SHARE = 0.1
SPILL = 9
# Lines and words this far apart, in the scene's pixels, lie on one piece.
WIDEST_GAP = 20


def with_writing(scene: Scene, pieces: list[np.ndarray]) -> list[np.ndarray]:
    """The pieces, largest first, extended over any writing beyond them and the ground that it lies on."""
    held = np.any([np.zeros_like(scene.lettering), *pieces], axis=0)
    lost = scene.lettering & ~grown(held, square(SPILL))
    if lost.sum() <= LOST_SHARE * scene.lettering.sum():
        return pieces
    alike = opened(length(scene.ground - typical(scene.ground, lost)) < OTHER_MATERIAL, square(STROKE_WIDTH))
    text = bridged(lost, WIDEST_GAP)
    _, labels = cv2.connectedComponents(as_bytes(alike | text), connectivity=4)
    ground = filled(np.isin(labels, np.unique(labels[lost])))
    return components((held | grown(ground, square(3))) & scene.opaque, LEAST_PATCH_AREA, MOST_PIECES)
