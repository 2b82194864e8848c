"""Find what the manuscript lies on, whatever its colour.

Each common colour of the photograph's border is a candidate. It is followed across the photograph as a
smooth function of position, and accepted unless the writing lies on it or it fades into its surroundings:
in a tight crop the border is parchment.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.rasters import (
    as_bytes,
    bridged,
    closed,
    components,
    depth,
    disc,
    filled,
    grown,
    masked_mean,
    opened,
    shrunk,
    square,
)
from gdask.imaging.segment.scene import (
    STROKE_WIDTH,
    Scene,
    contrast,
    length,
    typical,
)

# A backdrop, a binder strip and the parchment of a tight crop may all reach the border.
MOST_CANDIDATES = 3
LEAST_BORDER_SHARE = 0.06
BORDER_SAMPLES = 300
# Colours this close are taken for one, before the lighting is known.
SAME_COLOUR = 5.0
# A pixel is backdrop within this many median residuals of the fit, held between the two limits.
RESIDUALS, LEAST_TOLERANCE, MOST_TOLERANCE = 3.5, 2.5, 8.0
# Shadows and sleeves are let go up to this share of the difference between backdrop and parchment.
SHADOW_SHARE, MOST_SHADOW = 0.45, 14.0
# What bears this share of the writing is parchment.
WRITTEN_SHARE = 0.35
# A backdrop ends at an edge along at least this share of its boundary.
LEAST_SHARP_SHARE = 0.6
LEAST_FOREGROUND_SHARE = 0.0015
# A foreground that fills this much of its upright bounding box may be a picture in a frame.
FRAMED = 0.96
# The broadest stroke: that of a close-up of four or five lines.
BROAD_STROKE = 25
# More narrow gaps than this in a leaf on a dark backdrop are letters.
MOST_HOLES = 12
# Graph paper shows at least this many squares, on this share of the photograph.
LEAST_SQUARES, LEAST_GRAPH_SHARE = 30, 0.1


@dataclass(frozen=True)
class _Candidate:
    colour: np.ndarray  # the expected colour at each pixel
    tolerance: float


def find_foreground(scene: Scene) -> np.ndarray:
    """The mask of everything that is not backdrop: all of the photograph if it shows none."""
    foreground = _without_backdrops(scene) if scene.opaque.all() else scene.opaque.copy()
    if foreground.mean() > 1 - LEAST_GRAPH_SHARE:
        foreground &= ~_graph_paper(scene)
    solid = filled(opened(foreground, square(STROKE_WIDTH)))
    x, y, width, height = cv2.boundingRect(as_bytes(solid))
    box = np.s_[y : y + height, x : x + width]
    if min(width, height) > 2 * BROAD_STROKE and not solid.all() and solid[box].mean() >= FRAMED:
        # The frame was a mount, a scanner's lid or padding, and the backdrop may lie within it.
        inner = foreground[box] & _without_backdrops(scene.cropped(box))
        foreground[:] = False
        foreground[box] = inner
    return foreground


def _without_backdrops(scene: Scene) -> np.ndarray:
    foreground = np.ones(scene.pixels.shape[:2], bool)
    edges = contrast(scene.surface)
    for candidate in _candidates(scene):
        beneath = length(scene.ground - candidate.colour)
        bare = ~filled(opened(beneath > 1.2 * candidate.tolerance, square(3)))
        if np.sum(bare & scene.lettering & foreground) > WRITTEN_SHARE * scene.lettering.sum():
            continue
        rest = _off_backdrop(scene, candidate, beneath, foreground)
        solid = opened(rest & foreground, square(STROKE_WIDTH))
        if solid.mean() < LEAST_FOREGROUND_SHARE or (
            not foreground.all() and solid.sum() < foreground.sum() / 3
        ):
            continue
        whole = filled(components(opened(rest & foreground, square(3)), least_area=1, most=1)[0])
        boundary = whole & ~shrunk(whole, square(3)) & shrunk(foreground, square(5))
        if boundary.any() and np.mean(edges[boundary] > candidate.tolerance) >= LEAST_SHARP_SHARE:
            foreground &= rest
    return foreground


def _graph_paper(scene: Scene) -> np.ndarray:
    """Empty squares of one size, out to the border. In grey nothing else may tell paper from parchment."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(as_bytes(~scene.rules), connectivity=4)
    widths, heights, areas = stats[:, 2:].T
    squares = (abs(widths - heights) <= 2) & (areas > 0.85 * widths * heights) & (widths >= 3)
    nothing = np.zeros(labels.shape, bool)
    if squares.sum() < LEAST_SQUARES:
        return nothing
    side = np.median(widths[squares])
    # Squares cut by the border count too, and pairs whose common line is too faint.
    paper = grown((areas < 2.5 * side**2)[labels] & ~scene.rules & ~scene.lettering, square(5))
    paper = ~opened(filled(~closed(paper, square(5))), disc(side + 5))
    border = np.concatenate([paper[0], paper[-1], paper[:, 0], paper[:, -1]])
    return paper if border.mean() > 0.5 and paper.mean() > LEAST_GRAPH_SHARE else nothing


def _candidates(scene: Scene) -> Iterator[_Candidate]:
    """Smooth colours that cover much of the border, commonest first."""
    height, width = scene.pixels.shape[:2]
    border = np.ones((height, width), bool)
    border[4:-4, 4:-4] = False
    places = np.flatnonzero(border)
    places = places[np.linspace(0, len(places) - 1, BORDER_SAMPLES).astype(int)]
    colours = scene.surface.reshape(-1, 3)[places]
    alike = np.sum([(channel[:, None] - channel) ** 2 for channel in colours.T], axis=0) < SAME_COLOUR**2
    free = np.ones(len(places), bool)
    for _ in range(MOST_CANDIDATES):
        members = alike[np.argmax((alike & free).sum(axis=1) * free)] & free
        if members.mean() < LEAST_BORDER_SHARE:
            return
        candidate = _follow(scene.surface, places[members])
        yield candidate
        misfit = np.linalg.norm(colours - candidate.colour.reshape(-1, 3)[places], axis=1)
        free &= ~members & (misfit > candidate.tolerance)


def _follow(surface: np.ndarray, seeds: np.ndarray) -> _Candidate:
    """Fit a quadratic in x and y to the seeds' colour, then to every pixel that agrees with it."""
    height, width = surface.shape[:2]
    step = 8
    rows, columns = np.mgrid[step // 2 : height : step, step // 2 : width : step]
    places = np.concatenate([seeds, (rows * width + columns).ravel()])
    colours = surface.reshape(-1, 3)[places]
    terms = _quadratic(places % width / width, places // width / height)
    # Without this penalty, a fit to one side of the border swings wildly on the other.
    stiffness = np.diag([0, 1, 1, 3, 3, 3]) * 0.1
    agree = np.arange(len(places)) < len(seeds)
    for _ in range(5):
        known = terms[agree]
        weights = np.linalg.solve(known.T @ known + stiffness, known.T @ colours[agree])
        misfit = np.linalg.norm(terms @ weights - colours, axis=1)
        tolerance = float(np.clip(RESIDUALS * np.median(misfit[agree]), LEAST_TOLERANCE, MOST_TOLERANCE))
        agree = misfit <= max(tolerance, misfit.min())
    y, x = (np.mgrid[:16, :16] + 0.5) / 16
    coarse = (_quadratic(x, y) @ weights).astype(np.float32)
    return _Candidate(cv2.resize(coarse, (width, height)), tolerance)


def _quadratic(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = 2 * x - 1, 2 * y - 1
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


def _off_backdrop(scene: Scene, candidate: _Candidate, beneath: np.ndarray, among: np.ndarray) -> np.ndarray:
    """What differs from the backdrop, with the ink that happens to be of its colour."""
    difference = length(scene.surface - candidate.colour)
    inland = depth((beneath > candidate.tolerance) & among)
    # Only the thickest parts count, or a white ruler on a pale backdrop would set the tolerance.
    core = inland > max(STROKE_WIDTH, inland.max() / 3)
    if not core.any():
        return difference > candidate.tolerance
    apart = np.percentile(beneath[core][::7], 15)
    tolerance = max(candidate.tolerance, min(SHADOW_SHARE * apart, MOST_SHADOW))
    rest = difference > tolerance
    # At the edge, a pixel goes to whichever it is nearer: the backdrop or the parchment just inside.
    inside = shrunk(rest, square(7))
    rest &= inside | (difference > SHADOW_SHARE * masked_mean(beneath, inside.astype(np.float32), 11))
    darker = typical(candidate.colour, core)[0] < typical(scene.ground, core)[0] - tolerance
    if darker:
        rest = _with_ink(rest)
    # A hole shows the backdrop's very colour. A pale patch or a blot only comes near it.
    whole = filled(rest)
    holes = cv2.connectedComponents(as_bytes(whole & ~rest))[1].astype(np.intp)
    certain = whole & ~rest & (difference < max(candidate.tolerance, tolerance / (3 if darker else 1.5)))
    is_hole = np.zeros(holes.max() + 1, bool)
    is_hole[holes[shrunk(certain, square(3)) if darker else certain]] = True
    return whole & ~is_hole[holes]


def _with_ink(rest: np.ndarray) -> np.ndarray:
    """Take back the strokes that were lost to a dark backdrop: broad ones too, if they are many."""
    rest = closed(rest, disc(STROKE_WIDTH))
    for leaf in components(rest, least_area=1, most=1):
        wide = bridged(leaf, BROAD_STROKE)
        gaps = wide & ~rest & shrunk(wide, square(BROAD_STROKE // 2))
        if cv2.connectedComponents(as_bytes(gaps))[0] > MOST_HOLES:
            rest |= wide
    return rest
