"""Ranked lists: each query's best matches, with their scores."""

from dataclasses import dataclass

import numpy as np

NONE = -1


@dataclass(frozen=True)
class Ranking:
    """A row for each query, best first. Past the end of a list, the leaf is NONE and the score −∞."""

    leaves: np.ndarray
    scores: np.ndarray

    def order(self) -> np.ndarray:
        """For each row, the positions that would put it best first."""
        return np.lexsort((self.leaves, -self.scores))

    def sorted(self) -> "Ranking":
        order = self.order()
        return Ranking(np.take_along_axis(self.leaves, order, 1), np.take_along_axis(self.scores, order, 1))

    def __getitem__(self, queries: slice | np.ndarray) -> "Ranking":
        return Ranking(np.array(self.leaves[queries]), np.array(self.scores[queries]))
