"""The colours of the writing surface and of the ink as evidence.

The camera must not count, so each library's cast is taken out, and only pairs across libraries are compared.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdask.arrays import Arrays
from gdask.evidence.kind import UNKNOWN, Graded, Observed, graded, logs

# A library's cast is the median colour of its leaves, if it has this many.
LEAST_LEAVES = 10
# Exposure varies more than hue does, so lightness counts for this much.
LIGHTNESS_WEIGHT = 0.3
WORDS = ("the same", "nearly the same", "alike", "somewhat unlike", "unlike")


@dataclass
class Colour(Graded):
    """The colour of one thing on the leaf."""

    name: str
    bounds: tuple[float, ...]
    beside: str = ""  # another thing, relative to which it is measured
    expected = (0, 0, 0, 0, 0)

    def describe(self, records: Arrays) -> np.ndarray:
        colours = _log_colours(records, self.name) - (
            _log_colours(records, self.beside) if self.beside else 0
        )
        libraries = pd.factorize(records["library"])[0]
        by_library = pd.DataFrame(colours).groupby(libraries)
        colours = colours - by_library.transform("median").to_numpy()
        colours[(by_library[0].transform("count") < LEAST_LEAVES) | (records["library"] == "")] = np.nan
        colours -= (1 - LIGHTNESS_WEIGHT) * colours.mean(axis=1, keepdims=True)
        return np.column_stack([colours, libraries]).astype(np.float32)

    def levels(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        red, green, blue, library = np.moveaxis(first - second, -1, 0)
        return np.where(library, graded(np.sqrt(red**2 + green**2 + blue**2), self.bounds), np.int8(UNKNOWN))

    def observe(self, pair: Observed) -> str:
        return f"The {self.name}'s colour is {WORDS[pair.level]}"


SURFACE = Colour("surface", (0.02, 0.04, 0.07, 0.12))
INK = Colour("ink", (0.04, 0.08, 0.14, 0.24), beside="surface")


def _log_colours(records: Arrays, of: str) -> np.ndarray:
    return logs(records, *(f"{of}_{channel}" for channel in "rgb"))
