"""Measures the colours of each piece's surface and ink, and of the backdrop beside them."""

import cv2
import numpy as np

from gdask.imaging.prepared import Prepared

GRID = 96  # samples along the photograph's longer side
MOST_INK_SAMPLES = 2000
FULL_INK = 224


def piece_colours(pixels: np.ndarray, prepared: Prepared) -> np.ndarray:
    """The median RGB of each piece's surface, its ink and the backdrop: (pieces, 3, 3), NaN for none."""
    step = max(max(pixels.shape[:2]) // GRID, 1)
    grid = pixels[::step, ::step, :3]
    owners = np.zeros(grid.shape[:2], np.uint8)
    for number, outline in enumerate(prepared.outlines, 1):
        cv2.fillPoly(owners, [np.rint(outline / step).astype(np.int32)], (number,))
    backdrop = _median(grid[owners == 0])
    colours = []
    for piece in range(len(prepared.outlines)):
        samples = grid[owners == piece + 1]
        # Ink and stains are darker than the surface.
        brighter = samples[np.argsort(samples.sum(axis=1), kind="stable")[len(samples) // 2 :]]
        colours.append((_median(brighter), _median(_ink_samples(pixels, prepared, piece)), backdrop))
    return np.array(colours, np.float32).reshape(-1, 3, 3)


def _ink_samples(pixels: np.ndarray, prepared: Prepared, piece: int) -> np.ndarray:
    writing = next((each for each in prepared.writings if each.piece == piece), None)
    if writing is None:
        return np.zeros((0, 3))
    step = max(int((writing.ink.size / MOST_INK_SAMPLES / 20) ** 0.5), 1)
    rows, columns = np.nonzero(writing.ink[::step, ::step] >= FULL_INK)
    x, y = np.rint(writing.to_photograph @ [columns * step, rows * step, np.ones(len(rows))]).astype(int)
    return pixels[y.clip(0, len(pixels) - 1), x.clip(0, pixels.shape[1] - 1), :3]


def _median(samples: np.ndarray) -> np.ndarray:
    return np.median(samples, axis=0) if len(samples) else np.full(3, np.nan)
