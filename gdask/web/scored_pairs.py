"""A list of leaf pairs with their scores, from which every view is made."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ScoredPairs:
    """Pairs of leaf numbers with their scores and ranks, as parallel arrays.

    The leaf NONE is an uploaded photograph. Where a pair is not stored, it is UNSCORED and its rank is 0.
    """

    first: np.ndarray
    second: np.ndarray
    scored: np.ndarray  # of SCORED
    ranks: np.ndarray

    @classmethod
    def ranked(cls, first: np.ndarray, second: np.ndarray, scored: np.ndarray) -> "ScoredPairs":
        """Pairs that are already in order, ranked from 1."""
        return cls(first, second, scored, np.arange(1, len(first) + 1))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: slice | np.ndarray | list[int]) -> "ScoredPairs":
        return ScoredPairs(*(values[which] for values in vars(self).values()))
