"""Cut a block of writing out of the photograph, level and at the standard pitch."""

from dataclasses import dataclass

import cv2
import numpy as np

from gdask.imaging.lines.blocks import Block
from gdask.imaging.prepared import STANDARD_PITCH, Writing
from gdask.imaging.pyramid import Level, level_for
from gdask.imaging.rasters import as_bytes, frame_around, sample, scaling, shift, shrunk, square, turn

# Of a larger block the middle is kept: 64 lines say all that there is to say about a hand.
MOST_SIDE = 64 * STANDARD_PITCH
# The outline is uncertain by about this much, and a torn edge is dark.
RIM = 0.075 * STANDARD_PITCH
# Bare ground is left this wide about the outermost ink.
MARGIN = STANDARD_PITCH // 4


@dataclass(frozen=True)
class Cutting:
    """A block of the photograph in grey, level and at the standard pitch."""

    grey: np.ndarray
    mask: np.ndarray  # where it is safely inside the block
    to_photograph: np.ndarray  # 3 × 3


def cut_out(levels: list[Level], block: Block) -> Cutting:
    """Resample a block from the pyramid so that its lines are level and at the standard pitch."""
    zoom = block.lines.pitch / STANDARD_PITCH
    level = level_for(levels, zoom * 1.1)
    turned = level.photograph_to_piece @ turn(block.lines.angle) @ scaling(zoom, zoom)
    region = np.pad(block.region, 1)
    to_region, (height, width) = frame_around(region, turned)
    shape = min(height, MOST_SIDE), min(width, MOST_SIDE)
    to_region = to_region @ shift((width - shape[1]) // 2, (height - shape[0]) // 2)
    to_photograph = np.linalg.inv(level.photograph_to_piece) @ to_region
    grey = sample(level.grey, np.linalg.inv(level.to_photograph) @ to_photograph, shape)
    mask = sample(as_bytes(region) * np.uint8(255), to_region, shape) > 127
    return Cutting(grey, shrunk(mask, square(2 * RIM)), to_photograph)


def as_writing(ink: np.ndarray, cutting: Cutting, block: Block) -> Writing | None:
    """The cutting's ink cropped to the writing; None if there is none."""
    strong = as_bytes(ink > 127)
    x, y, width, height = cv2.boundingRect(strong)
    if not width:
        return None
    left, top = max(x - MARGIN, 0), max(y - MARGIN, 0)
    rows = cv2.reduce(strong, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F)
    rows = cv2.blur(rows, (1, STANDARD_PITCH), borderType=cv2.BORDER_CONSTANT)
    return Writing(
        ink=ink[top : y + height + MARGIN, left : x + width + MARGIN].copy(),
        to_photograph=(cutting.to_photograph @ shift(left, top))[:2],
        angle=float(block.lines.angle),
        line_pitch=float(block.lines.pitch),
        # Rows count if they hold a fair part of the fullest's ink, so gaps between paragraphs do not.
        lines=float(np.sum(rows > 0.15 * rows.max()) / STANDARD_PITCH),
    )
