"""Extracts the writings of one piece: finds its lines, cuts out each block, and keeps those with letters."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gdask.imaging.deskew import Cutting, as_writing, cut_out
from gdask.imaging.ink import Contrast, haze, soft_ink, stroke_edges, thresholded_ink
from gdask.imaging.lines.blocks import Block, find_blocks
from gdask.imaging.lines.detection import Lines, find_lines
from gdask.imaging.lines.projection_profile import best_angle
from gdask.imaging.prepared import Writing
from gdask.imaging.pyramid import Level, pyramid
from gdask.imaging.rasters import shrunk, square
from gdask.imaging.settings import PrepareSettings

LEAST_COHERENCE = 0.12
# Fainter marks, as a share of the ground's brightness, are grain or show through from the other side.
LEAST_CONTRAST = 0.1
# Rough parchment is hazy, and so is faded writing. Only clear lines tell them apart: this coherent,
# and more so on a small area, since coherence by chance falls as its root.
CLEAR_COHERENCE, CLEAR_OF_CHANCE = 0.45, 5.5
# The darkest specks of noise alone reach two or three times its usual depth.
LEAST_OF_GRAIN = 3.5
# In pitches of edge across the lines: about six letters. A stain has less.
LEAST_STROKES = 6.0
# Edges across the lines to edges along them. Script has 0.4 to 1.6, and a gutter or a crease less.
# A second block must be surer, since losing a marginal note costs little.
LEAST_UPRIGHT, LEAST_UPRIGHT_BESIDE = 0.25, 0.7
# A diagonal meets every edge of graph paper or a ruler's ticks, and 0.6 to 0.8 of those of any script.
MOST_SQUARE = 0.84


def _by_spectrum(levels: list[Level], block: Block) -> Block:
    return block


def _by_peaks_and_valleys(levels: list[Level], block: Block) -> Block:
    cutting = cut_out(levels, block)
    angle = best_angle(thresholded_ink(cutting.grey, cutting.mask), cutting.mask, block.lines.angle)
    return replace(block, lines=replace(block.lines, angle=angle))


ALIGNMENTS = {"spectrum": _by_spectrum, "peak-and-valley": _by_peaks_and_valleys}
# Each is given the cutting and its soft ink, by which the block was judged to be written on.
BINARIZATIONS: dict[str, Callable[[Cutting, np.ndarray], np.ndarray]] = {
    "soft": lambda _, soft: soft,
    "wolf2009": lambda cutting, _: thresholded_ink(cutting.grey, cutting.mask),
}


def _is_script(ink: np.ndarray, contrast: Contrast, lines: Lines, least_upright: float) -> bool:
    """Whether the marks are letters, not the grain, stains and creases of a blank side."""
    across, along, diagonal = stroke_edges(ink)
    clearly_lined = lines.coherence >= max(CLEAR_COHERENCE, CLEAR_OF_CHANCE / np.sqrt(lines.cells))
    rough = 0 if clearly_lined else max(LEAST_CONTRAST * haze(ink), LEAST_OF_GRAIN * contrast.grain)
    return (
        contrast.strokes >= max(LEAST_CONTRAST, rough)
        and across >= max(LEAST_STROKES, least_upright * along)
        and diagonal <= MOST_SQUARE * (across + along)
    )


def find_writings(grey: np.ndarray, piece: np.ndarray, settings: PrepareSettings) -> Iterator[Writing]:
    """The piece's main writing, then any that runs in other directions."""
    inner = shrunk(piece, square(3))
    levels = pyramid(grey, inner) if inner.any() else []
    lines = find_lines(levels)
    if lines is None or lines.coherence < LEAST_COHERENCE:
        return
    for index, block in enumerate(find_blocks(grey, inner, levels, lines)):
        cutting = cut_out(levels, block)
        ink, contrast = soft_ink(cutting.grey, cutting.mask)
        upright = LEAST_UPRIGHT_BESIDE if index else LEAST_UPRIGHT
        if not _is_script(ink, contrast, block.lines, upright):
            continue
        aligned = ALIGNMENTS[settings.alignment](levels, block)
        if aligned is not block:
            cutting = cut_out(levels, aligned)
            ink, _ = soft_ink(cutting.grey, cutting.mask)
        if writing := as_writing(BINARIZATIONS[settings.binarization](cutting, ink), cutting, aligned):
            yield writing
