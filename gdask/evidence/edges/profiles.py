"""Measures what lies just inside a piece's edge on one side: strokes, lines, margins and stains."""

import cv2
import numpy as np

from gdask.evidence.edges.contour import as_points, moved, normals, similarity, smoothed
from gdask.imaging.rasters import sample, scaling, square

# The columns of a profile. `seen` is 1 where the side was photographed, and `written` 1 if it has lines.
# `phase` is that of the lines at the point, in turns, and `clarity` says how plain they are there.
PROFILE = (
    "seen",
    "written",
    "phase",
    "clarity",
    "stroke",
    "row",
    "column",
    "text",
    "block",
    "tone",
    "hue",
    "shade",
)
# Pixels to a line pitch, and how many of them make a cell for the measures that are smooth.
FINE, CELL = 24, 4
# In line pitches: how far inside the edge strokes are read; and how far inside, and how widely, stains are.
# They are read twice, since the very rim is often soiled.
STROKE_DEPTH, STAIN_DEPTHS = 0.05, ((0.25, 0.2), (0.8, 0.4))
WIDEST_STROKE = 0.45
# Ink darkens its ground by at least this share, and what is fainter than this share of the ink is grain.
LEAST_CONTRAST, GRAIN = 0.2, 0.2


def edge_profile(
    picture: np.ndarray, to_picture: np.ndarray, outline: np.ndarray, written: bool
) -> np.ndarray:
    """A row of PROFILE for each point of a clockwise outline.

    The outline is in line pitches, with the lines level, and `to_picture` maps it into the RGB picture.
    """
    corner = complex(outline.real.min() - 0.5, outline.imag.min() - 0.5)
    points = (outline - corner) * FINE
    rows, columns = (int(each.max()) // CELL + 4 for each in (points.imag, points.real))
    colour = _levelled(picture, to_picture @ similarity(1 / FINE, corner), (rows * CELL, columns * CELL))
    mask: np.ndarray = np.zeros(colour.shape[:2], np.uint8)
    cv2.fillPoly(mask, [(as_points(points) * 16).astype(np.int32)], (1,), shift=4)
    mask = cv2.erode(mask, square(3))
    ink, inside = _ink(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), mask), mask.astype(np.float32)
    inward = -normals(smoothed(points, 1)) * FINE
    rim = points + STROKE_DEPTH * inward

    def cells(values: np.ndarray, height: int = CELL) -> np.ndarray:
        return cv2.resize(values, (columns, rows * CELL // height), interpolation=cv2.INTER_AREA)

    def near(values: np.ndarray, weights: np.ndarray, at: np.ndarray, *reach: float) -> np.ndarray:
        return _local_mean(values, weights, at, reach, mask.shape)

    ink_rows, inside_rows, ink_cells, inside_cells = (
        cells(ink, 1),
        cells(inside, 1),
        cells(ink),
        cells(inside),
    )
    wave = np.exp(2j * np.pi * np.arange(len(mask)) / FINE).astype(np.complex64)[:, None]
    of_ink, of_piece = (
        near(cells((each * wave).view(np.float32).reshape(-1, columns, 2)), inside_cells, rim, 1.2, 0.6)
        @ (1, 1j)
        for each in (ink_rows, inside_rows)
    )
    amount = near(ink_cells, inside_cells, rim, 1.2, 0.6)
    phase = (
        (of_ink - amount * of_piece) / (amount + 0.05) * np.exp(-2j * np.pi * points.imag / FINE) * written
    )

    bare = cv2.erode(mask * (ink < 0.1), square(3))
    ground, bare_cells = cells(cv2.copyTo(colour, bare).astype(np.float32)), cells(bare.astype(np.float32))
    usual = ground.sum(axis=(0, 1)) / (bare_cells.sum() + 1e-3)
    unusual = ground - usual * bare_cells[..., None]
    stain, shade = (
        np.log1p(near(unusual, bare_cells, points + depth * inward, reach, reach) / (usual + 8))
        for depth, reach in STAIN_DEPTHS
    )
    measures = (
        np.ones(len(points)),
        np.full(len(points), written),
        np.angle(phase) / (2 * np.pi),
        np.abs(phase),
        near(ink, inside, rim, 0.05, 0.05),
        near(ink_rows, inside_rows, points, 0.8, 0.04),
        near(ink_cells, inside_cells, rim, 0.15, 0.9),
        near(ink_cells, inside_cells, rim, 0.45, 0.45),
        amount,
        stain.mean(axis=1),
        stain[:, 0] - stain[:, 2],
        shade.mean(axis=1),
    )
    return np.column_stack(measures).astype(np.float32)


def _levelled(picture: np.ndarray, to_picture: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    while abs(np.linalg.det(to_picture)) > 4 and min(picture.shape[:2]) > 1:  # A warp alone would alias.
        picture, to_picture = cv2.pyrDown(picture), np.diag([0.5, 0.5, 1]) @ to_picture
    return sample(picture, to_picture, shape)


def _ink(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """From 0 on bare ground and off the piece to 1 in full ink."""
    # A closing in which all that is off the piece counts for nothing.
    widest = square(WIDEST_STROKE * FINE)
    ground = cv2.erode(
        cv2.dilate(cv2.blur(grey, (3, 3)) * cv2.erode(mask, square(3)), widest) | (mask - 1), widest
    )
    darkness = cv2.divide(
        cv2.subtract(ground, grey) * mask, cv2.max(ground, np.ones_like(ground)), dtype=cv2.CV_32F
    )
    some = darkness[::3, ::3][mask[::3, ::3] > 0]
    contrast = max(float(np.quantile(some, 0.97)) if len(some) else 0, LEAST_CONTRAST)
    return np.clip((darkness / contrast - GRAIN) / (1 - GRAIN), 0, 1)


def _local_mean(
    sums: np.ndarray, weights: np.ndarray, at: np.ndarray, reach: tuple[float, ...], shape: tuple[int, ...]
) -> np.ndarray:
    """The weighted mean about some points of a picture of `shape`, from copies of it at any size.

    `reach` is the Gaussian's width and height, in line pitches.
    """
    x, y = weights.shape[1] / shape[1], weights.shape[0] / shape[0]
    places = as_points(moved(at, scaling(x, y))).astype(np.float32)[None]
    total, weight = (
        cv2.remap(
            cv2.GaussianBlur(
                each, (0, 0), reach[0] * FINE * x, sigmaY=reach[1] * FINE * y, borderType=cv2.BORDER_CONSTANT
            ),
            places[..., 0],
            places[..., 1],
            cv2.INTER_LINEAR,
        )[0]
        for each in (sums, weights)
    )
    return (total.T / (weight + 0.01)).T
