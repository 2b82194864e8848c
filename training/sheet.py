"""A labelled picture, from which training crops are cut."""

from dataclasses import dataclass, field

import cv2
import numpy as np

# Values of `Sheet.owner`. A decoy looks like writing and is not. Values in between index the blocks.
NOTHING, UNKNOWN, FIRST_BLOCK, DECOY = 0, 1, 2, 254
# A line's label reaches this many letter heights either side of its middle.
BAND = 1.3


@dataclass
class Sheet:
    """A grey picture, and which block of writing lies at each pixel."""

    grey: np.ndarray  # uint8
    owner: np.ndarray  # uint8
    # Each block's letter height, line pitch and angle, in pixels and degrees.
    blocks: list[tuple[float, float, float]] = field(default_factory=list)

    def add(self, height: float, pitch: float, angle: float) -> int:
        """Record a block, and return the value that marks it in `owner`."""
        self.blocks.append((height, pitch, angle))
        return FIRST_BLOCK + len(self.blocks) - 1


def letter_height(ink: np.ndarray, pitch: float) -> float:
    """The height of the band that level lines of ink mostly fill: about that of a small letter.

    It is the width at half height of the autocorrelation of the strokes' profile. Only edges met going
    along the line count, or a headline or a joined baseline would pass for the whole letter.
    """
    edges = np.abs(cv2.Sobel(ink.astype(np.float32), -1, 1, 0))
    strips = cv2.resize(
        edges, (max(1, round(ink.shape[1] / 3 / pitch)), len(ink)), interpolation=cv2.INTER_AREA
    )
    lags = np.arange(min(round(0.7 * pitch), len(ink) - 1))
    likeness = np.array([np.vdot(strips[lag:], strips[: len(strips) - lag]) for lag in lags])
    falling = np.minimum.accumulate(likeness)
    return 2 * float(np.interp(-(falling[0] + falling[-1]) / 2, -falling, lags))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A number whose logarithm is spread evenly between those of the bounds."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
