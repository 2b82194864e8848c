"""Scale bars of alternating dark and light blocks."""

import cv2
import numpy as np

from gdask.imaging.scale.strips import Strip, longest_run

# Two dark blocks and the light one between them, or the reverse.
LEAST_BLOCKS = 3
# If more than this many would fit along the photograph they may be strokes or notes, and more are needed.
SMALL, LEAST_SMALL_BLOCKS = 30, 7
# How far from the edge a bar may lie, as a share of the longer side. Every row is read, as bars can be thin.
REACH = 0.025
# In the overview's pixels: the shortest block, and the distance over which its end is a step.
LEAST_LENGTH, STEP = 12, 2
# A step's height as a share of the two greys' sum. The offset quiets the noise of black.
LEAST_CONTRAST, BLACK = 0.17, 16
# Neighbouring blocks differ in length by less than this share. Ink spreads, and so does light.
UNEVEN = 0.07
# As shares of the contrast: how much the grey may vary within blocks of one shade.
ROUGH = 0.12
# A bar's height in blocks. Anything taller is a table or a fence.
LOWEST, TALLEST = 0.04, 1.6
# A bar is read with this many samples to a block, both ways. Its sides may be out of true by this many.
SAMPLES, SLACK = 40, 4


def block_lengths(pixels: np.ndarray, small: np.ndarray, strip: Strip) -> list[float]:
    """The length in pixels of one block, for each scale bar that lies along a straight edge.

    They are sought in `small`, the photograph's grey overview, and measured in the photograph itself.
    """
    factor = max(small.shape) / max(pixels.shape[:2])
    reach = round(REACH * max(small.shape))
    along, across = np.arange(strip.length * factor), np.arange(-reach, reach + 1)
    grey = strip.scaled(factor).sample(small, along, across)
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
        steps = (columns[run.start : run.stop + 2] + STEP) / factor
        if any(abs(np.diff(steps).mean() / length - 1) < UNEVEN for length in lengths):
            continue
        if length := _measured(pixels, strip, across[row] / factor, steps):
            lengths.append(length)
    return lengths


def _measured(pixels: np.ndarray, strip: Strip, across: float, steps: np.ndarray) -> float | None:
    """A block's exact length, if the steps are the ends of even rectangles in two shades."""
    count, length = len(steps) - 1, float(np.diff(steps).mean())
    along = steps[0] + (np.arange(-SAMPLES // 4, count * SAMPLES + SAMPLES // 4) + 0.5) * length / SAMPLES
    rows = across + np.arange(-2 * SAMPLES, 2 * SAMPLES + 1) * length / SAMPLES
    # The blur lets the narrow slot of an outlined block pass for an even shade.
    grey = cv2.blur(strip.sample(pixels, along, rows), (1, 3))
    blocks = grey[:, SAMPLES // 4 : -SAMPLES // 4].reshape(len(rows), count, SAMPLES)[..., 5:-5]

    shades = blocks.mean(axis=2)
    signs = np.resize([1, -1], count - 1) * np.sign(shades[2 * SAMPLES, 0] - shades[2 * SAMPLES, 1])
    contrast = (-np.diff(shades, axis=1) * signs).min(axis=1)
    roughness = np.maximum(blocks[:, ::2].std(axis=(1, 2)), blocks[:, 1::2].std(axis=(1, 2)))
    even = (roughness < ROUGH * contrast) & (contrast > 0.7 * contrast[2 * SAMPLES])
    even[: 2 * SAMPLES - 2][: np.flatnonzero(~even[: 2 * SAMPLES - 2]).max(initial=0)] = False
    bar = longest_run(even)
    if not (
        LOWEST <= (bar.stop - bar.start) / SAMPLES <= TALLEST and bar.start - 2 <= 2 * SAMPLES < bar.stop + 2
    ):
        return None
    if not any(_are_abreast(blocks[:, i::2], bar, contrast[bar].mean()) for i in (0, 1)):
        return None

    # Each end lies at the centre of its slope. The first and last may border on something else.
    slopes = np.abs(np.diff(grey[bar].mean(axis=0), prepend=grey[bar, 0].mean()))
    windows = np.arange(count + 1)[:, None] * SAMPLES + np.arange(SAMPLES // 4 - 5, SAMPLES // 4 + 6)
    weights = slopes[windows] ** 2
    ends = (weights * along[windows]).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-6)
    # From one end to the next of its kind, so that spreading ink cancels out.
    pairs = (ends[2:] - ends[:-2]) / 2
    length = float(pairs.mean())
    is_even = np.ptp(pairs) < UNEVEN / 2 * length and np.abs(np.diff(ends) / length - 1).max() < UNEVEN
    is_large = length * SMALL >= max(pixels.shape[:2])
    return length if is_even and count >= (LEAST_BLOCKS if is_large else LEAST_SMALL_BLOCKS) else None


def _are_abreast(blocks: np.ndarray, bar: slice, contrast: float) -> bool:
    """Whether the blocks of one shade, (rows, blocks, samples), are rectangles in a row, as notes are not."""
    differs = np.abs(blocks - blocks[bar].mean(axis=0)) > contrast / 3
    beside = differs[bar.stop :], differs[: bar.start][::-1]
    ends = [np.where(side.any(axis=0), side.argmax(axis=0), SAMPLES) for side in beside if len(side)]
    # A bar that is slightly askew ends a little further at each block.
    is_level = all(
        np.ptp(end, axis=1).max() <= SLACK and np.abs(np.diff(end.mean(axis=1))).max(initial=0) <= SLACK
        for end in ends
    )
    return blocks.shape[1] > 1 and is_level and any(end.min() <= SLACK for end in ends)
