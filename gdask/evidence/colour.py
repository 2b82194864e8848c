"""The colour of the writing surface as evidence.

The camera must not count, so each library's cast is taken out, and only pairs across libraries are compared.
The ink's colour is no kind, since it joins strangers.
"""

import numpy as np

from gdask.arrays import Arrays
from gdask.deferred import pd
from gdask.evidence.kind import UNKNOWN, Graded, Observed, graded, logs

# A library's cast is the median colour of its leaves, if it has this many.
LEAST_LEAVES = 10
# Exposure varies more than hue does, so lightness counts for this much.
LIGHTNESS_WEIGHT = 0.3
BOUNDS = (0.02, 0.04, 0.07, 0.12)
WORDS = ("the same", "nearly the same", "alike", "somewhat unlike", "unlike")


class Surface(Graded):
    """The colour of the parchment or paper."""

    name = "surface"
    expected = (0, 0, 0, 0, 0)

    def describe(self, records: Arrays) -> np.ndarray:
        colours = logs(records, "surface_r", "surface_g", "surface_b")
        libraries = pd.factorize(records["library"])[0]
        by_library = pd.DataFrame(colours).groupby(libraries)
        colours = colours - by_library.transform("median").to_numpy()
        colours[(by_library[0].transform("count") < LEAST_LEAVES) | (records["library"] == "")] = np.nan
        colours -= (1 - LIGHTNESS_WEIGHT) * colours.mean(axis=1, keepdims=True)
        return np.column_stack([colours, libraries]).astype(np.float32)

    def levels(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        red, green, blue, library = np.moveaxis(first - second, -1, 0)
        return np.where(library, graded(np.sqrt(red**2 + green**2 + blue**2), BOUNDS), np.int8(UNKNOWN))

    def observe(self, pair: Observed) -> str:
        return f"The surface's colour is {WORDS[pair.level]}"
