"""Find rulers, labels, colour charts and binder strips, also where they touch the manuscript.

All are made of rectangles of one even colour, which is not the parchment's.
"""

import cv2
import numpy as np

from gdask.imaging.rasters import as_bytes, components, disc, filled, grown, opened, shrunk, square
from gdask.imaging.scene import Scene, contrast, typical

# Neighbouring pixels that differ by less than this belong to one patch.
EVEN = 5.0
LEAST_PATCH_AREA = 40
# The share of its bounding rectangle that a patch fills, even with a corner under the manuscript.
RECTANGULAR = 0.8
# Nothing torn fills this much; what does and has another colour is clutter even if it is uneven.
MACHINE_CUT = 0.93
# The median difference of a printed patch from its own colour. Parchment is more mottled.
FLAT = 2.0
# Colours further than this from the parchment's are another material.
OTHER_MATERIAL = 7.0
# A piece this much smaller than the largest is a crumb, and holds no line of writing.
LEAST_PIECE_SHARE = 0.015
MOST_PIECES = 24


def find_pieces(scene: Scene, foreground: np.ndarray) -> list[np.ndarray]:
    """The foreground's components without the clutter, largest first."""
    solid = opened(foreground, square(3))
    if not solid.any():
        return []
    patches = _rectangular_patches(scene, solid)
    rectangles = np.zeros(solid.shape, np.uint8)
    for corners, _ in patches:
        cv2.fillConvexPoly(rectangles, corners, (1,))
    core = _deepest(solid & ~grown(rectangles.view(bool), square(5)), solid)
    parchment = typical(scene.ground, core)
    clutter = np.zeros(solid.shape, np.uint8)
    for corners, colour in patches:
        if np.linalg.norm(colour - parchment) > OTHER_MATERIAL:
            cv2.fillConvexPoly(clutter, corners, (1,))
    rest = solid & ~grown(clutter.view(bool), square(5))
    # What hangs on by a thread is a sleeve's edge or the rim of something removed.
    body = opened(filled(rest), disc(7))
    pieces = components(rest & grown(body, disc(3)), LEAST_PATCH_AREA, MOST_PIECES)
    pieces = [piece for piece in pieces if (piece & core).any() or _is_manuscript(scene, piece, parchment)]
    return [piece for piece in pieces if piece.sum() >= LEAST_PIECE_SHARE * pieces[0].sum()]


def _rectangular_patches(scene: Scene, foreground: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The outline and colour of each flat rectangle at the foreground's edge."""
    even = foreground & (contrast(scene.ground) < EVEN)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(as_bytes(even), connectivity=4)
    inland = shrunk(filled(foreground), square(9))
    patches = []
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= LEAST_PATCH_AREA) + 1:
        x, y, width, height, area = stats[label]
        box = np.s_[y : y + height, x : x + width]
        patch = labels[box] == label
        if area > foreground.size / 4 or inland[box][patch].all() or _rectangularity(patch) < RECTANGULAR:
            continue
        colours = scene.ground[box][patch][:: 1 + area // 200]
        colour = np.median(colours, axis=0)
        if np.median(np.linalg.norm(colours - colour, axis=1)) < FLAT:
            patches.append((cv2.convexHull(_contour(patch)) + np.array([x, y], np.int32), colour))
    return patches


def _deepest(preferred: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """The middle of the thickest part of a mask: the surest sample of parchment."""
    for mask in (preferred, otherwise):
        depth = cv2.distanceTransform(np.pad(as_bytes(mask), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        if depth.max() > 5:
            break
    return depth >= depth.max() / 2


def _is_manuscript(scene: Scene, piece: np.ndarray, parchment: np.ndarray) -> bool:
    """A lesser component is manuscript if it is coloured like the main one, or torn and not unlike it."""
    offset = typical(scene.ground, piece) - parchment
    if _rectangularity(piece) > MACHINE_CUT:
        return bool(np.linalg.norm(offset) < OTHER_MATERIAL and shrunk(filled(piece), square(31)).any())
    return bool(np.linalg.norm(offset) < 2.5 * OTHER_MATERIAL and shrunk(filled(piece), square(13)).any())


def _contour(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(contours, key=cv2.contourArea)


def _rectangularity(mask: np.ndarray) -> float:
    contour = _contour(mask)
    width, height = cv2.minAreaRect(contour)[1]
    return cv2.contourArea(contour) / max(width * height, 1)
