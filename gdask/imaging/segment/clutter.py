"""Find rulers, labels, colour charts and binder strips, also where they touch the manuscript.

All are made of rectangles of one even colour, which is not the parchment's.
"""

import cv2
import numpy as np

from gdask.imaging.rasters import (
    as_bytes,
    components,
    depth,
    disc,
    filled,
    grown,
    opened,
    shrunk,
    square,
    turn,
)
from gdask.imaging.segment.scene import (
    LIGHTNESS_WEIGHT,
    WHITE,
    WIDEST_RULER,
    Scene,
    contrast,
    is_white,
    typical,
)

# Neighbouring pixels that differ by less than this belong to one patch.
EVEN = 5.0
LEAST_PATCH_AREA = 40
# The share of its bounding rectangle that a patch's hull fills, even with a corner under the manuscript.
RECTANGULAR = 0.88
# Its edge runs along at least this share of that rectangle. A torn edge only touches it here and there.
STRAIGHT = 0.45
# Clutter meets the manuscript along less of its edge than this. A blot or a miniature lies within it.
MOST_CONTACT = 0.45
# Nothing torn fills this much; what does and has another colour is clutter even if it is uneven.
MACHINE_CUT = 0.93
# The median difference of a printed patch from its own colour. Parchment is more mottled.
FLAT = 2.0
# Colours further than this from the parchment's are another material.
OTHER_MATERIAL = 7.0
# A hue this far from the parchment's is no stain, however much of it touches the leaf.
VIVID = 20.0
# A binder strip is darker than the one lightness, and a cream label paler than the other.
BLACK, PALEST_TAN = 20 * LIGHTNESS_WEIGHT, 90 * LIGHTNESS_WEIGHT
# A strip may run along a whole side of the leaf. The shadow of a gutter has parchment on both.
MOST_BAR_CONTACT = 0.6
# Each page of a bifolium has more than this share of the foreground and of the lettering.
PAGE_SHARE = 0.3
# A piece this much smaller than the largest is a crumb, and holds no line of writing.
LEAST_PIECE_SHARE = 0.015
MOST_PIECES = 24


def find_pieces(scene: Scene, foreground: np.ndarray) -> list[np.ndarray]:
    """The foreground's components without the clutter, largest first."""
    solid = opened(foreground, square(3))
    solid &= ~_bars(scene, solid)
    if not solid.any():
        return []
    patches = _rectangular_patches(scene, solid)
    uneven = solid & ~_covered(solid, [patch for patch, _ in patches])
    core = _core(scene, filled(uneven), solid) & solid
    parchment = typical(scene.ground, core)
    loose = [
        (patch, colour)
        for patch, colour in patches
        if np.linalg.norm((colour - parchment)[1:]) > VIVID or _contact(patch, uneven) < MOST_CONTACT
    ]
    foreign = [patch for patch, colour in loose if np.linalg.norm(colour - parchment) > OTHER_MATERIAL]
    # A colour chart has a patch the colour of parchment, next to others that are not.
    beside = _covered(solid, foreign, margin=5)
    rest = solid & ~_covered(solid, foreign + [patch for patch, _ in loose if _contact(patch, beside) > 0.15])
    rest &= ~_white_cards(scene, solid, parchment)
    rest &= ~_appendages(scene, rest, parchment)
    # What hangs on by a thread is a sleeve's edge or the rim of something removed.
    body = opened(filled(rest), disc(7))
    pieces = components(rest & grown(body, disc(3)), LEAST_PATCH_AREA, MOST_PIECES)
    pieces = [piece for piece in pieces if (piece & core).any() or _is_manuscript(scene, piece, parchment)]
    return [piece for piece in pieces if piece.sum() >= LEAST_PIECE_SHARE * pieces[0].sum()]


def _white_cards(scene: Scene, mask: np.ndarray, parchment: np.ndarray) -> np.ndarray:
    """Colourless rectangles paler than the parchment: labels and rulers, even unevenly lit or on the leaf."""
    found = np.zeros(mask.shape, bool)
    for part in _patches_of(mask & is_white(scene.ground, max(WHITE, parchment[0] + OTHER_MATERIAL / 2))):
        contour = _contour(part)
        is_cut = _fill(cv2.convexHull(contour)) > RECTANGULAR and _straightness(contour) > STRAIGHT
        # A pale patch of parchment fades into the rest, and a card ends at a step.
        rim = grown(part, square(7)) & ~grown(part, square(3))
        step = typical(scene.ground, part) - typical(scene.ground, rim) if rim.any() else np.zeros(3)
        if is_cut and np.linalg.norm(step) > OTHER_MATERIAL and part.sum() < PAGE_SHARE * mask.sum():
            found |= grown(part, square(5))
    return found


def _bars(scene: Scene, foreground: np.ndarray) -> np.ndarray:
    """Black binder strips and white rulers. They can be uneven, and broader than a small fragment."""
    black = _patches_of(foreground & (scene.ground[..., 0] < BLACK))
    white = [part for part in _patches_of(foreground & is_white(scene.ground, WHITE)) if _is_ruler(part)]
    found = np.zeros(foreground.shape, bool)
    for part in black + white:
        hull = cv2.convexHull(_contour(part))
        if _is_bar(hull) and _contact(hull, foreground) < MOST_BAR_CONTACT:
            found |= part
    return grown(found, square(3))


def _is_ruler(part: np.ndarray) -> bool:
    contour = _contour(part)
    return _straightness(contour) > STRAIGHT and min(cv2.minAreaRect(contour)[1]) < WIDEST_RULER


def _patches_of(mask: np.ndarray) -> list[np.ndarray]:
    return components(opened(filled(mask), square(5)), 4 * LEAST_PATCH_AREA, MOST_PIECES)


def _is_tan(colour: np.ndarray) -> bool:
    """Whether a colour lies among the yellows and browns of old skin and paper."""
    light, red, yellow = colour
    return bool(BLACK < light < PALEST_TAN and yellow > OTHER_MATERIAL and -0.3 * yellow < red < 1.5 * yellow)


def _is_written_scrap(colour: np.ndarray, lettering: np.ndarray, contour: np.ndarray) -> bool:
    """Tan, well lettered and not as long as a wooden ruler: manuscript, however neatly cut."""
    narrow, long = sorted(cv2.minAreaRect(contour)[1])
    return _is_tan(colour) and lettering.mean() > 0.3 and long < 5 * narrow


def _is_bar(hull: np.ndarray) -> bool:
    narrow, long = sorted(cv2.minAreaRect(hull)[1])
    return long > 3 * narrow and _fill(hull) > RECTANGULAR


def _covered(like: np.ndarray, patches: list[np.ndarray], margin: int = 2) -> np.ndarray:
    """The mask of convex patches, with their blurred edges."""
    mask = np.zeros(like.shape, np.uint8)
    for patch in patches:
        cv2.fillConvexPoly(mask, patch, (1,))
    return grown(mask.view(bool), square(2 * margin + 1))


def _contact(patch: np.ndarray, mask: np.ndarray) -> float:
    """The share of a patch's surroundings that lies in the mask."""
    x, y, width, height = cv2.boundingRect(patch)
    left, top = max(x - 5, 0), max(y - 5, 0)
    near = mask[top : y + height + 5, left : x + width + 5]
    moved = [patch - np.array([left, top], np.int32)]
    ring = _covered(near, moved, margin=4) & ~_covered(near, moved)
    return float(near[ring].mean()) if ring.any() else 0.0


def _appendages(scene: Scene, mask: np.ndarray, parchment: np.ndarray) -> np.ndarray:
    """Long, straight, narrow parts of another colour: rulers whose markings keep them from being even."""
    inland = depth(filled(mask))
    radius = inland.max() / 3
    body = cv2.distanceTransform(as_bytes(inland < radius), cv2.DIST_L2, 3) < radius + 2
    found = np.zeros(mask.shape, bool)
    for part in components(opened(mask & ~body, square(5)), 4 * LEAST_PATCH_AREA, MOST_PIECES):
        offset = typical(scene.ground, part) - parchment
        # The edges of a leaf are often darker than its middle, but hardly ever paler.
        if _is_bar(cv2.convexHull(_contour(part))) and offset[0] > OTHER_MATERIAL / 2:
            found |= grown(part, square(5))
    return found


def _rectangular_patches(scene: Scene, foreground: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The outline and colour of each flat rectangle at the foreground's edge."""
    even = foreground & (contrast(scene.ground) < EVEN)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(as_bytes(even), connectivity=4)
    inland = shrunk(filled(foreground), square(9))
    lettering = scene.lettering & foreground
    patches = []
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= LEAST_PATCH_AREA) + 1:
        x, y, width, height, area = stats[label]
        box = np.s_[y : y + height, x : x + width]
        patch = labels[box] == label
        if area > foreground.size / 4 or inland[box][patch].all() or area < width + height:
            continue
        contour = _contour(patch)
        hull = cv2.convexHull(contour)
        if _fill(hull) < RECTANGULAR or _straightness(contour) < STRAIGHT:
            continue
        if _is_page(
            hull, foreground[box].sum() / foreground.sum(), lettering[box].sum() / (lettering.sum() + 1)
        ):
            continue
        colours = scene.ground[box][patch][:: 1 + area // 200]
        colour = np.median(colours, axis=0)
        is_flat = np.median(np.linalg.norm(colours - colour, axis=1)) < FLAT
        if is_flat and not _is_written_scrap(colour, lettering[box][patch], hull):
            patches.append((hull + np.array([x, y], np.int32), colour))
    return patches


def _is_page(hull: np.ndarray, foreground_share: float, lettering_share: float) -> bool:
    """A whole leaf is a flat rectangle too, but a broad one with much of the photograph's writing."""
    narrow, long = sorted(cv2.minAreaRect(hull)[1])
    return long < 3 * narrow and min(foreground_share, lettering_share) > PAGE_SHARE


def _core(scene: Scene, preferred: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """The middle of the thickest part of a mask: the surest sample of parchment."""
    for mask in (preferred, otherwise):
        inland = depth(mask)
        if inland.max() > 5:
            break
    # A label can be thicker than a scrap, but is not tan.
    for part in components(inland > 3, least_area=1, most=MOST_PIECES):
        if _is_tan(typical(scene.ground, part)):
            inland[part] *= 3
    return inland >= inland.max() / 2


def _is_manuscript(scene: Scene, piece: np.ndarray, parchment: np.ndarray) -> bool:
    """A lesser component is manuscript if it is coloured like the main one, or torn and not unlike it."""
    colour, contour = typical(scene.ground, piece), _contour(piece)
    if _is_written_scrap(colour, scene.lettering[piece], contour):
        return True
    if is_white(colour, max(WHITE, parchment[0] + OTHER_MATERIAL)):
        return False
    offset = colour - parchment
    if _fill(contour) > MACHINE_CUT:
        return bool(np.linalg.norm(offset) < OTHER_MATERIAL and shrunk(filled(piece), square(31)).any())
    return bool(np.linalg.norm(offset) < 2.5 * OTHER_MATERIAL and shrunk(filled(piece), square(13)).any())


def _contour(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea)


def _straightness(contour: np.ndarray) -> float:
    """The share of its smallest bounding rectangle's perimeter that a contour follows."""
    centre, size, angle = cv2.minAreaRect(contour)
    points = np.abs((contour[:, 0] - centre) @ turn(-angle)[:2, :2])
    on_side = (np.array(size) / 2 - points).min(axis=1) < 1.5
    return float(on_side.sum() / max(2 * sum(size), 1))


def _fill(contour: np.ndarray) -> float:
    """The share of its smallest bounding rectangle that a contour encloses."""
    width, height = cv2.minAreaRect(contour)[1]
    return cv2.contourArea(contour) / max(width * height, 1)
