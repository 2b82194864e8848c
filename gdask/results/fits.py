"""The stored fits of a run: a quick look-up, and the `fits` table."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdask.evidence.fit import LIKELY
from gdask.results.columns import as_frame
from gdask.results.reader import RunReader
from gdask.results.rows import names
from gdask.results.scored import PROBABILITY_DIGITS

LeafName = tuple[str, str]  # a shelfmark, and the name of one of its leaves


@dataclass(frozen=True, eq=False)
class Placement:
    """One way in which a leaf b lies against a leaf a."""

    probability: float
    seam: float  # its length, in line pitches
    # 2 × 3, from the full-size pixels of b's recto photograph, or its only one, to a's. A negative
    # determinant says that b is to be turned over.
    transform: np.ndarray

    def reversed(self) -> "Placement":
        """How a lies against b."""
        return Placement(
            self.probability, self.seam, np.linalg.inv(np.vstack([self.transform, (0, 0, 1)]))[:2]
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """Two leaves, and how the second lies against the first."""

    a: LeafName
    b: LeafName
    placement: Placement


def fits_among(reader: RunReader, leaves: Iterable[LeafName], least: float = LIKELY) -> list[Fit]:
    """The stored fits of at least this probability between any two of these leaves, best first."""
    fits, held = reader.fits, reader.leaves
    if not held:
        return []
    is_among = np.isin(fits["pairs"], [number for leaf in leaves for number in held.of(*leaf)]).all(axis=1)
    found = []
    for row in np.flatnonzero(is_among & (fits["probabilities"] >= least)):
        a, b = ((held.shelfmark[each], held.leaf[each]) for each in fits["pairs"][row])
        placement = Placement(
            float(fits["probabilities"][row]), float(fits["seams"][row]), fits["transforms"][row]
        )
        found.append(Fit(a, b, placement))
    return found


def fits_table(reader: RunReader, top: int | None) -> pd.DataFrame:
    """The `fits` table, best first."""
    fits = {name: values[:top] for name, values in reader.fits.items()}
    first, second = fits["pairs"].T
    spelled = [" ".join(f"{value:.7g}" for value in each.ravel()) for each in fits["transforms"]]
    # A leading minus would be taken for a formula, and a CSV file would guard it with an apostrophe.
    spelled = [" " * each.startswith("-") + each for each in spelled]
    columns = {
        "probability": fits["probabilities"].astype(float).round(PROBABILITY_DIGITS),
        "seam": fits["seams"].astype(float).round(1),
        "transform": pd.array(spelled, "str"),
    }
    return as_frame(reader, names(first, "_a") | names(second, "_b") | columns)
