"""An image pyramid of one piece: grey copies at every halving of the resolution."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gdask.imaging.rasters import as_bytes, halve, sample, scaling, shift, square

# Where lines lie 24 to 48 pixels apart, this closing bridges a broad pen's stroke.
STROKE_WIDTH = 9
# A level larger than this is costly, and is needed only for a page of some 200 lines.
LARGE_LEVEL = 1_500_000
# Below this size a level cannot hold two lines.
LEAST_SIDE = 12


@dataclass(frozen=True)
class Level:
    """One level of the pyramid, with its maps to the photograph and to the mask."""

    grey: np.ndarray
    to_photograph: np.ndarray  # 3 × 3
    piece: np.ndarray  # the piece's mask, over the whole photograph at any size
    photograph_to_piece: np.ndarray
    finer: tuple["Level", ...]  # the levels before this one, finest first

    @property
    def scale(self) -> float:
        """The photograph's pixels to one of this level."""
        return float(self.to_photograph[0, 0])

    @cached_property
    def mask(self) -> np.ndarray:
        """The piece's mask at this level's size."""
        return sample(self.piece, self.photograph_to_piece @ self.to_photograph, self.grey.shape) > 200

    @cached_property
    def ink(self) -> np.ndarray:
        """The strokes of two levels finer, averaged. At this level, a stain would pass for a line."""
        affordable = [level for level in self.finer[-2:] if level.grey.size <= LARGE_LEVEL]
        ink = (affordable[0] if affordable else self).strokes
        for _ in affordable:
            ink = halve(ink)
        return ink * as_bytes(self.mask)

    @cached_property
    def strokes(self) -> np.ndarray:
        """How much darker than its surroundings each pixel is, in 255ths of them."""
        # With black outside it, the piece's edge is a step, to which a closing does not respond.
        grey = self.grey * as_bytes(self.mask)
        ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(STROKE_WIDTH))
        return cv2.divide(ground - grey, cv2.max(ground, 32), scale=255) * as_bytes(self.mask)


def pyramid(grey: np.ndarray, piece: np.ndarray) -> list[Level]:
    """The levels of the part of `grey` that the piece covers, finest first."""
    x_scale, y_scale = piece.shape[1] / grey.shape[1], piece.shape[0] / grey.shape[0]
    x, y, width, height = cv2.boundingRect(as_bytes(piece))
    left, top = int(x / x_scale), int(y / y_scale)
    grey = grey[top : round((y + height) / y_scale), left : round((x + width) / x_scale)]
    # The margin keeps interpolation from fading the mask where the piece runs off the photograph.
    soft = np.pad(as_bytes(piece) * np.uint8(255), 1, mode="edge")
    to_piece, to_photograph = shift(1, 1) @ scaling(x_scale, y_scale), shift(left, top)
    levels: list[Level] = []
    while min(grey.shape) >= LEAST_SIDE:
        levels.append(Level(grey, to_photograph, soft, to_piece, tuple(levels)))
        grey, to_photograph = halve(grey), to_photograph @ scaling(2, 2)
    return levels


def level_for(levels: list[Level], scale: float) -> Level:
    """The coarsest level that is at least as fine as `scale`, or else the finest there is."""
    return next((level for level in reversed(levels) if level.scale <= scale), levels[0])
