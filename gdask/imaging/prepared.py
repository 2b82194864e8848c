"""The results of preparing a photograph: its outlines and its writings."""

from dataclasses import dataclass

import numpy as np

# Ink is resampled so that its lines lie this many pixels apart.
STANDARD_PITCH = 40


@dataclass(frozen=True)
class Writing:
    """A stretch of writing that runs in one direction, level and at the standard pitch.

    It may still be upside down: only the dictionary can tell.
    """

    ink: np.ndarray  # uint8 (height, width); 0 is bare ground and 255 full ink
    to_photograph: np.ndarray  # (2, 3) affine map from the ink's (x, y) to the photograph's
    angle: float  # degrees counter-clockwise by which the lines are turned in the photograph, in (-90, 90]
    line_pitch: float  # in the photograph's pixels
    lines: float


@dataclass(frozen=True)
class Prepared:
    """One photograph's pieces and their writing, each largest first. A blank side has no writing."""

    outlines: tuple[np.ndarray, ...]  # for each piece, a polygon of (x, y) in the photograph's pixels
    writings: tuple[Writing, ...]
    reason: str = ""  # why there is no writing
