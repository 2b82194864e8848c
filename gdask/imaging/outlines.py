"""A piece's outline at the photograph's resolution, and its compact form for the store.

The coarse outline is moved along its normals onto the edge, in a few passes of ever finer steps, so only a
narrow band of the photograph is read. The edge is where the colour falls to the backdrop's most steeply:
ink that touches it is no more backdrop than the bare piece is, and a shadow fades too slowly.
"""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

# The longer side of the copy on which coarse outlines are traced. One of its pixels is a cell.
COARSE_SIDE = 360
# How many cells the edge may lie from the coarse outline, and how many steps from a later pass's.
FIRST_REACH, LATER_REACH = 3, 3
# Each pass takes steps this many times finer than the one before, down to a pixel.
FINER = 3
# A shadow only darkens the backdrop, so a difference of that kind counts for this share.
DARKENING = 0.1
# In grey levels. Sides that differ by less than this have no edge between them that can be trusted.
LEAST_CONTRAST = 16
# A colour this far from the backdrop's is wholly the piece's, even if it is ink on a dark backdrop.
FULL_CONTRAST = 55
# Against the score of a clear edge, 1: the cost of a step sideways, and of lying at the end of the reach.
BEND, STRAY = 0.3, 0.2
# What any sharp change of colour adds to the score, beside a fall to the backdrop's.
SHARPNESS = 0.5
# In pixels: how much of the outline is sampled at a time.
STRETCH = 8192
# In pixels: how far the simplified outline may lie from the traced one.
TOLERANCE = 0.25
# Stored places are whole numbers of these to a pixel, and a step between two fits in an int16.
SUBPIXELS, LONGEST_STEP = 8, 32_000


def refine_outline(pixels: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """Move a coarse outline onto the piece's edge, to a fraction of a pixel.

    `pixels` is uint8 RGB or RGBA. Both polygons are float32 (n, 2) of x, y, with pixel centres at whole
    numbers, and run the same way round. Where the piece runs off the photograph, the outline follows the
    photograph's border, at -0.5 or at its size less 0.5.
    """
    area = cv2.contourArea(polygon.astype(np.float32), oriented=True) if len(polygon) > 2 else 0
    cell = max(1, max(pixels.shape[:2]) / COARSE_SIDE)
    if abs(area) < (2 * FIRST_REACH * cell) ** 2:
        return polygon.astype(np.float32)
    way = 1 if area > 0 else -1
    limits = np.array(pixels.shape[1::-1]) - 0.5
    points = polygon[::way].astype(float)
    points = np.where(points < cell - 0.5, -0.5, np.where(points > limits - cell, limits, points))

    step = max(1, cell / 2)
    points = _moved(pixels, points, cell, step, round(FIRST_REACH * cell / step))
    while True:
        step = 1 if step < 1.5 * FINER else step / FINER
        points = _moved(pixels, points, cell, step, LATER_REACH)
        if step == 1:
            return cv2.approxPolyDP(points[::way].astype(np.float32), TOLERANCE, closed=True)[:, 0]


def _moved(pixels: np.ndarray, polygon: np.ndarray, cell: float, step: float, reach: int) -> np.ndarray:
    """One pass: points a step or so apart, each moved onto the edge by at most `reach` steps."""
    from gdask.imaging.ridge_path import best_path

    limits = np.array(pixels.shape[1::-1]) - 0.5
    spacing = max(step, min(cell / 4, 2))
    points = _resampled(polygon, spacing)
    tangents = _tangents(points, 0.6 * reach * step / spacing)
    inside = (points > -0.499) & (points < limits - 0.001)
    free = np.flatnonzero(inside[:, 0] & inside[:, 1])
    if not len(free):
        return polygon
    places, normals = points[free], tangents[free, ::-1] * (1, -1)

    backdrop, piece = _sides(pixels, places, normals, cell, max(1, round(2 * cell / spacing)))
    colours = _sampled(pixels, places, normals, np.arange(-reach - 1, reach + 2) * step)
    change = _length(colours[:, 2:] - colours[:, :-2])
    scores = _edge_scores(colours, change, backdrop, piece)
    scores -= STRAY * np.linspace(-1, 1, len(scores), dtype=np.float32)[:, None] ** 2
    path = best_path(np.ascontiguousarray(scores.T), BEND)

    offsets = _peaks(change, path) - reach
    points[free] = np.clip(places + normals * (offsets * step)[:, None], -0.5, limits)
    # Normals cross inside a sharp bend, and the points on them would double back.
    for _ in range(3):
        ahead = np.roll(points, -1, axis=0) - points
        onward = ahead[:, 0] * tangents[:, 0] + ahead[:, 1] * tangents[:, 1] > 0
        if onward.all() or onward.sum() < 8:
            break
        points, tangents = points[onward], tangents[onward]
    return points


def _edge_scores(
    colours: np.ndarray, change: np.ndarray, backdrop: np.ndarray, piece: np.ndarray
) -> np.ndarray:
    """How like the edge each sample is, (offsets, places). `change` is that of the colour across it."""
    contrast = np.clip(_distance(piece, backdrop), LEAST_CONTRAST, FULL_CONTRAST)
    cover = np.minimum(_distance(colours, backdrop) / contrast, 1)
    sharpness = np.minimum(change / np.maximum(_length(piece - backdrop), LEAST_CONTRAST), 1)
    # In a shadow the colour goes on changing to both sides.
    around = np.vstack([change[2:0:-1], change, change[-2:-4:-1]])
    abruptness = np.maximum(1 - np.minimum(around[4:], around[:-4]) / (change + 1), 0)
    return abruptness * (np.maximum(cover[:-2] - cover[2:], 0) + SHARPNESS * sharpness)


def _resampled(polygon: np.ndarray, spacing: float) -> np.ndarray:
    ring = np.vstack([polygon, polygon[:1]])
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(ring, axis=0).T))])
    even = np.linspace(0, along[-1], max(8, round(along[-1] / spacing)), endpoint=False)
    return np.column_stack([np.interp(even, along, ring[:, i]) for i in (0, 1)])


def _tangents(points: np.ndarray, sigma: float) -> np.ndarray:
    tangents = gaussian_filter1d(points, max(sigma, 1), axis=0, order=1, mode="wrap", truncate=3)
    return tangents / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]


def _sampled(pixels: np.ndarray, places: np.ndarray, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Float32 colours (channels, offsets, places) along the normals."""
    channels, origins, directions = pixels.shape[2], places.astype(np.float32), normals.astype(np.float32)
    colours = np.empty((channels, len(offsets), len(places)), np.float32)
    # OpenCV remaps nothing longer than 32,767 pixels, so each stretch reads its own part of the photograph.
    offsets = offsets.astype(np.float32)
    travelled = np.cumsum(np.abs(np.diff(origins, axis=0, prepend=origins[:1])) @ np.ones(2))
    starts = np.flatnonzero(np.diff(travelled // STRETCH, prepend=-1))
    for stretch in map(slice, starts, [*starts[1:], None]):
        x, y = (origins[stretch, i] + offsets[:, None] * directions[stretch, i] for i in (0, 1))
        left, top = max(0, int(x.min())), max(0, int(y.min()))
        part = pixels[top : int(y.max()) + 2, left : int(x.max()) + 2]
        found = cv2.remap(part, x - left, y - top, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        colours[..., stretch] = found.transpose(2, 0, 1)
    if channels == 4:
        # The colour under a clear pixel means nothing.
        colours[:3] *= colours[3] / 255
    return colours


def _sides(
    pixels: np.ndarray, places: np.ndarray, normals: np.ndarray, cell: float, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """The usual colours (channels, 1, places) of the backdrop and of the piece, near each place."""
    offsets = np.array([2, 3, 4, -2, -3, -4]) * cell
    colours = _sampled(pixels, places[::stride], normals[::stride], offsets + np.sign(offsets))
    a, b, c = colours.reshape(-1, 3, colours.shape[2]).transpose(1, 0, 2)
    middle = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    # Medians across the edge and then along it, so that ink and a backdrop's lines are left out.
    usual = np.array([median_filter(row, 7, mode="wrap") for row in middle])
    usual = usual.repeat(stride, axis=1)[:, None, : len(places)]
    return usual[::2], usual[1::2]


def _length(colours: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("cij,cij->ij", colours, colours))


def _distance(colours: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """How far colours (channels, ...) lie from the backdrop's, with mere darkening discounted."""
    difference = colours - backdrop
    darkening = np.minimum(np.einsum("cij,cj->ij", difference, (backdrop / (_length(backdrop) + 1))[:, 0]), 0)
    squares = np.einsum("cij,cij->ij", difference, difference) - (1 - DARKENING**2) * darkening**2
    return np.sqrt(np.maximum(squares, 0))


def _peaks(change: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Where the change of colour (offsets, places) peaks, within a step of the path, by a parabola."""
    inner, places = np.clip(path, 1, len(change) - 2), np.arange(len(path))
    before, at, after = (change[inner + i, places] for i in (-1, 0, 1))
    shift = (after - before) / np.maximum(2 * (2 * at - before - after), LEAST_CONTRAST / 2)
    return np.where(inner == path, path + np.clip(shift, -1, 1), path)


def encode_outline(polygon: np.ndarray) -> np.ndarray:
    """An outline as int16 (n + 1, 2) in eighths of a pixel: its first point in two rows, then the steps.

    A step too long for an int16 is split, so the outline may gain points on its straight sides.
    """
    if not len(polygon):
        return np.zeros((0, 2), np.int16)
    points = polygon.astype(float) * SUBPIXELS
    parts = 1 + (np.abs(np.diff(points, axis=0)).max(axis=1) // LONGEST_STEP).astype(int)
    vertices = np.concatenate([[0], np.cumsum(parts)])
    places = np.arange(vertices[-1] + 1)
    whole = np.column_stack([np.interp(places, vertices, points[:, i]) for i in (0, 1)]).round().astype(int)
    return np.vstack([*np.divmod(whole[0], LONGEST_STEP), np.diff(whole, axis=0)]).astype(np.int16)


def decode_outline(steps: np.ndarray) -> np.ndarray:
    """The float32 polygon (n, 2) that `encode_outline` was given, to a sixteenth of a pixel."""
    whole = steps.astype(int)
    whole[:1] *= LONGEST_STEP
    return (np.cumsum(whole, axis=0)[1:] / SUBPIXELS).astype(np.float32)
