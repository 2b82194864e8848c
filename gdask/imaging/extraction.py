"""Cuts one text block out of the photograph, as ink that is level and at the standard size."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from gdask.imaging.deskew import Cutting, Piece, cut_out
from gdask.imaging.ink import soft_ink, thresholded_ink
from gdask.imaging.lines.blocks import Block
from gdask.imaging.lines.projection_profile import best_angle
from gdask.imaging.prepared import STANDARD_PITCH, Writing
from gdask.imaging.pyramid import Level
from gdask.imaging.rasters import as_bytes, shift
from gdask.imaging.settings import PrepareSettings

# Of a larger block the middle is kept: 64 lines say all that there is to say about a hand.
MOST_SIDE = 64 * STANDARD_PITCH
# Bare ground is left this wide about the outermost ink.
MARGIN = STANDARD_PITCH // 4
# Lines of ordinary spacing lie this many letter heights apart.
SPACING = 2.7
# The pitch is the more exact measure, but tells of the letters' size only within this share of the ordinary.
ORDINARY = (0.85, 1.2)


def standard_zoom(block: Block) -> float:
    """The photograph's pixels to one of the block's ink: by the letters' height, refined by the pitch."""
    size = SPACING * block.letter_height
    return size * float(np.clip(block.pitch / size, *ORDINARY)) ** 0.5 / STANDARD_PITCH


def _cut(levels: list[Level], block: Block, piece: Piece) -> Cutting:
    return cut_out(levels, block, piece, standard_zoom(block), MOST_SIDE)


def _by_peaks_and_valleys(levels: list[Level], block: Block, piece: Piece) -> Block:
    cutting = _cut(levels, block, piece)
    ink = thresholded_ink(cutting.grey, cutting.written)
    return replace(block, angle=best_angle(ink, cutting.mask, block.angle)) if ink.any() else block


ALIGNMENTS: dict[str, Callable[[list[Level], Block, Piece], Block]] = {
    "spectrum": lambda _levels, block, _piece: block,
    "peak-and-valley": _by_peaks_and_valleys,
}
# Each is given the cutting and its soft ink.
BINARIZATIONS: dict[str, Callable[[Cutting, np.ndarray], np.ndarray]] = {
    "soft": lambda _, soft: soft,
    "wolf2009": lambda cutting, _: thresholded_ink(cutting.grey, cutting.written),
}


def extract(
    levels: list[Level], block: Block, piece: Piece, index: int, settings: PrepareSettings
) -> tuple[Writing, float] | None:
    """The writing of a block on the piece with this index, and its ink's contrast; None if it has no ink."""
    block = replace(
        block, angle=90 - (90 - block.angle) % 180 if not -90 < block.angle <= 90 else block.angle
    )
    cutting = _cut(levels, block, piece)
    if not cutting.written.any():
        return None
    soft, contrast = soft_ink(cutting.grey, cutting.mask, cutting.written)
    ink = BINARIZATIONS[settings.binarization](cutting, soft)
    strong = as_bytes(ink > 127)
    x, y, width, height = cv2.boundingRect(strong)
    if not width:
        return None
    left, top = max(x - MARGIN, 0), max(y - MARGIN, 0)
    pitch = block.pitch / standard_zoom(block)
    rows = cv2.reduce(strong, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F)
    rows = cv2.blur(rows, (1, round(pitch)), borderType=cv2.BORDER_CONSTANT)
    writing = Writing(
        ink=ink[top : y + height + MARGIN, left : x + width + MARGIN].copy(),
        to_photograph=(cutting.to_photograph @ shift(left, top))[:2],
        angle=float(block.angle),
        line_pitch=float(block.pitch),
        # Rows count if they hold a fair part of the fullest's ink, so gaps between paragraphs do not.
        lines=float(np.sum(rows > 0.15 * rows.max()) / pitch),
        piece=index,
        letter_height=block.letter_height,
    )
    return writing, contrast
