"""Ranked lists: each query's best matches, with their scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

NONE = -1
# Each kind's evidence is kept for so many of a query's matches.
EXPLAINED = 20


@dataclass(frozen=True)
class Ranking:
    """A row for each query, best first. Past the end of a list, the leaf is NONE and the score −∞."""

    leaves: np.ndarray
    scores: np.ndarray

    def order(self) -> np.ndarray:
        """For each row, the positions that would put it best first."""
        # Floats sort as their bits do, once those of the negative ones are inverted. One key is far quicker.
        bits = (0 - self.scores.astype(np.float32)).view(np.int32)
        keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | self.leaves + 1
        return np.argsort(keys, axis=1, kind="stable")

    def sorted(self, order: np.ndarray | None = None) -> "Ranking":
        """Best first, by the `order` if it is at hand."""
        order = self.order() if order is None else order
        return Ranking(np.take_along_axis(self.leaves, order, 1), np.take_along_axis(self.scores, order, 1))

    def __getitem__(self, queries: slice | np.ndarray) -> "Ranking":
        return Ranking(np.array(self.leaves[queries]), np.array(self.scores[queries]))


class ListedEvidence(NamedTuple):
    """Each kind's evidence on the first matches of some queries. The arrays are (queries, ranks, kinds)."""

    kinds: list[str]
    weights: np.ndarray
    levels: np.ndarray  # 0 for a kind that is not graded
