"""Catalogue data as evidence: the material, the language, and any column that the user names."""

from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays
from gdask.deferred import pd
from gdask.evidence.kind import UNKNOWN, Graded, Observed

# In a record, a field's name starts with this, and its terms are parted by that.
PREFIX, SEPARATOR = "catalogue ", "; "
MOST_TERMS = 3
# A value that fewer than this share of the leaves have is rare, and to agree on it says more.
RARE = 0.1
SAME_AND_RARE, SAME, OVERLAPPING, DIFFERENT = range(4)


@dataclass
class Catalogued(Graded):
    """One field of the catalogue. A cell may hold several terms, as "Hebrew; Aramaic" does."""

    name: str
    expected = (0, 0, -0.7, -3)

    def describe(self, records: Arrays) -> np.ndarray:
        """The number of each leaf's value, whether that is rare, and the numbers of its terms."""
        numbers, values = pd.factorize(pd.Series(records[PREFIX + self.name]).str.casefold())
        counts, known = np.bincount(numbers), values != ""
        rows = np.full((len(values), 2 + MOST_TERMS), np.nan, np.float32)
        terms: dict[str, int] = {}
        for number in np.flatnonzero(known):
            own = [
                terms.setdefault(each, len(terms)) for each in values[number].split(SEPARATOR)[:MOST_TERMS]
            ]
            rows[number, 0], rows[number, 2 : 2 + len(own)] = number, own
        rows[:, 1] = counts < RARE * counts[known].sum()
        return rows[numbers]

    def levels(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        terms = range(2, 2 + MOST_TERMS)
        overlap = np.any([first[..., one] == second[..., other] for one in terms for other in terms], axis=0)
        difference = first[..., 0] - second[..., 0]
        cases = np.isnan(difference), (difference == 0) & (first[..., 1] > 0), difference == 0, overlap
        return np.select(cases, (UNKNOWN, SAME_AND_RARE, SAME, OVERLAPPING), DIFFERENT).astype(np.int8)

    def observe(self, pair: Observed) -> str:
        one, other = (each[PREFIX + self.name] for each in (pair.first, pair.second))
        return (
            f"Both are catalogued as {one}" if pair.level <= SAME else f"Catalogued as {one}, and as {other}"
        )
