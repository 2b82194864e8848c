"""Scale bars of alternating dark and light blocks."""

import cv2
import numpy as np

from gdask.imaging.scale.scanlines import Scanlines
from gdask.imaging.scale.strips import longest_run

# Two dark blocks and the light one between them, or the reverse.
LEAST_BLOCKS = 3
# If more than this many would fit along the photograph they may be strokes or notes, and more are needed.
SMALL, LEAST_SMALL_BLOCKS = 30, 7
# In samples: the shortest block, and the distance over which its end is a step.
LEAST_LENGTH, STEP = 14, 4
# A step's height as a share of the two greys' sum. The offset quiets the noise of black.
LEAST_CONTRAST, BLACK = 0.17, 16
# Neighbouring blocks differ in length by less than this share. Ink spreads, and so does light.
UNEVEN = 0.07
# As shares of the contrast: how much the grey may vary within blocks of one shade.
ROUGH = 0.12
# A bar's height in blocks. Anything taller is a table or a fence.
LOWEST, TALLEST = 0.04, 1.6


def block_lengths(pixels: np.ndarray, lines: Scanlines) -> list[float]:
    """The length in pixels of one block, for each scale bar that these lines run through."""
    grey = cv2.blur(lines.grey, (3, 1))
    after, before = grey[:, STEP:], grey[:, :-STEP]
    contrast = (after - before) / (after + before + BLACK)
    rising, falling = contrast > LEAST_CONTRAST, contrast < -LEAST_CONTRAST
    starts = (rising[:, 1:] > rising[:, :-1]) | (falling[:, 1:] > falling[:, :-1])
    rows, columns = np.divmod(np.flatnonzero(starts), starts.shape[1])
    rises = rising[rows, columns + 1]
    gaps = np.diff(columns)
    sound = (gaps >= LEAST_LENGTH) & (np.diff(rows) == 0) & (rises[1:] != rises[:-1])
    # This is loose, since a step is placed only by where it starts.
    alike = sound[1:] & sound[:-1] & (np.abs(np.diff(gaps)) <= UNEVEN * gaps[1:] + 3)

    lengths: list[float] = []
    for row in np.unique(rows[:-3][alike[1:] & alike[:-1]]):
        run = longest_run(alike & (rows[:-2] == row))
        steps = lines.along[columns[run.start : run.stop + 2] + STEP - 1]
        if any(abs(np.diff(steps).mean() / length - 1) < UNEVEN for length in lengths):
            continue
        if length := _measured(pixels, lines, lines.across[row], steps):
            lengths.append(length)
    return lengths


def _measured(pixels: np.ndarray, lines: Scanlines, across: float, steps: np.ndarray) -> float | None:
    """A block's exact length, if the steps are the ends of even rectangles in two shades."""
    count, length = len(steps) - 1, float(np.diff(steps).mean())
    each = 40  # samples to a block, both ways
    along = steps[0] + (np.arange(-each // 4, count * each + each // 4) + 0.5) * length / each
    rows = across + np.arange(-2 * each, 2 * each + 1) * length / each
    grey = lines.strip.sample(pixels, along, rows)
    blocks = grey[:, each // 4 : -each // 4].reshape(len(rows), count, each)[..., 5:-5]

    shades = blocks.mean(axis=2)
    signs = np.resize([1, -1], count - 1) * np.sign(shades[2 * each, 0] - shades[2 * each, 1])
    contrast = (-np.diff(shades, axis=1) * signs).min(axis=1)
    roughness = np.maximum(blocks[:, ::2].std(axis=(1, 2)), blocks[:, 1::2].std(axis=(1, 2)))
    even = (roughness < ROUGH * contrast) & (contrast > 0.7 * contrast[2 * each])
    even[: 2 * each - 2][: np.flatnonzero(~even[: 2 * each - 2]).max(initial=0)] = False
    bar = longest_run(even)
    if not (LOWEST <= (bar.stop - bar.start) / each <= TALLEST and bar.start - 2 <= 2 * each < bar.stop + 2):
        return None
    if not any(_are_abreast(shades[:, i::2], bar, contrast[bar].mean(), each) for i in (0, 1)):
        return None

    # Each end lies at the centre of its slope. The first and last may border on something else.
    slopes = np.abs(np.diff(grey[bar].mean(axis=0), prepend=grey[bar, 0].mean()))
    windows = np.arange(count + 1)[:, None] * each + np.arange(each // 4 - 5, each // 4 + 6)
    weights = slopes[windows] ** 2
    ends = (weights * along[windows]).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-6)
    # From one end to the next of its kind, so that spreading ink cancels out.
    pairs = (ends[2:] - ends[:-2]) / 2
    length = float(pairs.mean())
    is_even = np.ptp(pairs) < UNEVEN / 2 * length and np.abs(np.diff(ends) / length - 1).max() < UNEVEN
    is_large = length * SMALL >= max(pixels.shape[:2])
    return length if is_even and count >= (LEAST_BLOCKS if is_large else LEAST_SMALL_BLOCKS) else None


def _are_abreast(shades: np.ndarray, bar: slice, contrast: float, each: int) -> bool:
    """Whether blocks of one shade, (rows, blocks), all end at the bar's two sides, as square notes do not."""
    differs = np.abs(shades - shades[bar].mean(axis=0)) > contrast / 3
    beside = differs[bar.stop :], differs[: bar.start][::-1]
    ends = [np.where(side.any(axis=0), side.argmax(axis=0), each) for side in beside if len(side)]
    # A bar that is slightly askew ends a little further at each block.
    is_level = all(np.abs(np.diff(end)).max(initial=0) <= each // 10 for end in ends)
    return shades.shape[1] > 1 and is_level and any(end.min() <= each // 10 for end in ends)
