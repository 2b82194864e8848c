"""Cuts a block of writing out of the photograph, level and at a given scale."""

from dataclasses import dataclass

import numpy as np

from gdask.imaging.lines.blocks import Block
from gdask.imaging.pyramid import Level, resample
from gdask.imaging.rasters import as_bytes, frame_around, sample, scaling, shift, shrunk, square, turn

# The outline is uncertain by about this share of a pitch, and a torn edge is dark.
RIM = 0.075


@dataclass(frozen=True)
class Piece:
    """A piece's mask, and the 3 × 3 map from the photograph to it."""

    mask: np.ndarray
    from_photograph: np.ndarray

    def seen_in(self, to_photograph: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The mask in a picture of `shape` that a map places in the photograph."""
        # The margin keeps interpolation from fading the mask where the piece runs off the photograph.
        soft = np.pad(as_bytes(self.mask) * np.uint8(255), 1, mode="edge")
        return sample(soft, shift(1, 1) @ self.from_photograph @ to_photograph, shape) > 127


@dataclass(frozen=True)
class Cutting:
    """A block of the photograph in grey, level."""

    grey: np.ndarray
    mask: np.ndarray  # where it is safely inside the piece
    written: np.ndarray  # the part of that which the block covers
    to_photograph: np.ndarray  # 3 × 3


def cut_out(levels: list[Level], block: Block, piece: Piece, zoom: float, most_side: int) -> Cutting:
    """Resample a block at `zoom` of the photograph's pixels to one. Of a large block the middle is kept."""
    turned = np.linalg.inv(block.to_photograph) @ turn(block.angle) @ scaling(zoom, zoom)
    to_region, (height, width) = frame_around(block.region, turned)
    shape = min(height, most_side), min(width, most_side)
    to_region = to_region @ shift((width - shape[1]) // 2, (height - shape[0]) // 2)
    to_photograph = block.to_photograph @ to_region
    grey = resample(levels, to_photograph, shape)
    mask = shrunk(piece.seen_in(to_photograph, shape), square(2 * RIM * min(block.pitch / zoom, 40)))
    written = sample(as_bytes(block.region) * np.uint8(255), to_region, shape) > 127
    return Cutting(grey, mask, written & mask, to_photograph)
