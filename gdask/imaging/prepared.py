"""The results of preparing a photograph: its outlines and its writings."""

from dataclasses import dataclass

import numpy as np

# Ink is resampled so that lines of ordinary spacing lie this many pixels apart.
STANDARD_PITCH = 40
# Ink has four tones, this far apart. They describe a hand as well as 256, in a quarter of the space.
TONE_STEP = 85


@dataclass(frozen=True)
class Writing:
    """The writing of one size and direction on one piece, level and at the standard size.

    It may still be upside down: only the dictionary can tell.
    """

    ink: np.ndarray  # uint8 (height, width); 0 is bare ground and 255 full ink, in steps of TONE_STEP
    to_photograph: np.ndarray  # (2, 3) affine map from the ink's (x, y) to the photograph's
    angle: float  # degrees counter-clockwise by which the lines are turned in the photograph, in (-90, 90]
    line_pitch: float  # in the photograph's pixels
    lines: float
    piece: int = 0  # the index of its piece in `Prepared.outlines`
    letter_height: float = 0.0  # about that of a small letter, in the photograph's pixels; 0 if unknown


@dataclass(frozen=True)
class Prepared:
    """One photograph's pieces, largest first, and their writing, main first. A blank side has none."""

    outlines: tuple[np.ndarray, ...]  # for each piece, a polygon of (x, y) in the photograph's pixels
    writings: tuple[Writing, ...]
    reason: str = ""  # why there is no writing
    caution: str = ""  # why the preparation is in doubt, in a scholar's words; empty if it is not
    doubt: float = 0.0  # from 0 to 1, to sort the worst first; there is a caution from 0.5 up


@dataclass(frozen=True)
class Correction:
    """What a user says of a photograph, in the pixels that are prepared. It overrules what gdask finds."""

    angle: float | None = None  # of the main writing, in degrees counter-clockwise, modulo 180
    line_pitch: float | None = None  # of the main writing
    region: tuple[float, float, float, float] | None = None  # x, y, width, height: writing counts only here
    written: bool = False  # there is writing, even if none is found

    @property
    def insists(self) -> bool:
        """Whether the user says that there is writing, outright or by giving its angle or pitch."""
        return self.written or self.angle is not None or self.line_pitch is not None
