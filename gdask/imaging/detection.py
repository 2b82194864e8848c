"""Finds a photograph's writing before anything else is known of it: where, how large, and whether pale."""

from dataclasses import dataclass, replace

import numpy as np

from gdask.imaging.detector.search import WritingMap, map_writing, second_look
from gdask.imaging.extraction import SPACING
from gdask.imaging.prepared import STANDARD_PITCH
from gdask.imaging.pyramid import Level, pyramid
from gdask.imaging.rasters import scaling

# This share of the letters may be smaller than those that count: accents, a folio number.
SMALLEST_SHARE = 0.1


@dataclass(frozen=True)
class Detection:
    """What the detector finds in a photograph."""

    found: WritingMap
    is_negative: bool  # whether the map is of the photograph's inverse

    @property
    def zoom(self) -> float:
        """The photograph's pixels to one of the ink of its smaller writing; infinite if it has none."""
        letters = self.found.letters
        if not letters.any():
            return np.inf
        heights, counts = self.found.log_height[letters > 0], letters[letters > 0]
        small = np.quantile(heights, SMALLEST_SHARE, weights=counts, method="inverted_cdf")
        return float(np.exp(small)) * SPACING / STANDARD_PITCH

    def enlarged(self, factor: float) -> "Detection":
        """The same for a copy of the photograph that is `factor` times as large."""
        found, longer = self.found, np.float32(np.log(factor))
        lengths = {"log_height": found.log_height + longer, "log_pitch": found.log_pitch + longer}
        moved = replace(found, to_photograph=scaling(factor, factor) @ found.to_photograph, **lengths)
        return replace(self, found=moved)


def detect(levels: list[Level]) -> Detection:
    """Map the writing in a photograph's pyramid, as it is or inverted."""
    found = map_writing(levels)
    if found.may_be_negative:  # Or the marks are fibres of tissue, stars in a picture or a chart's numerals.
        inverse = inverted(levels)
        if (found_inverted := map_writing(inverse)).outdoes(found):
            return Detection(second_look(inverse, found_inverted), True)
    return Detection(second_look(levels, found), False)


def inverted(levels: list[Level]) -> list[Level]:
    """The pyramid of the negative."""
    return pyramid(~levels[0].grey, levels[0].to_photograph)
