"""Constraints on pairs of leaves: known joins, known non-joins, known scribes and duplicates."""

import numpy as np
from scipy.sparse import csr_array

from gdask.arrays import Arrays

# SAME_SCRIBE comes with NO_JOIN: one scribe, but two manuscripts.
JOIN, NO_JOIN, DUPLICATE, SAME_SCRIBE = 1, 2, 4, 8
NO_PAIRS = np.zeros((0, 2), np.int32)


class Constraints:
    """The flags of any pair, in either order. A duplicate may also be known."""

    def __init__(
        self,
        leaves: int,
        joins: np.ndarray,
        no_joins: np.ndarray,
        duplicates: np.ndarray,
        same_scribe: np.ndarray = NO_PAIRS,
    ) -> None:
        self.flags = csr_array((leaves, leaves), dtype=np.int8)
        parted = np.concatenate([no_joins, same_scribe])
        for flag, pairs in {
            JOIN: joins,
            NO_JOIN: parted,
            DUPLICATE: duplicates,
            SAME_SCRIBE: same_scribe,
        }.items():
            stated = csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(leaves, leaves))
            self.flags += (stated + stated.T).astype(np.int8) * np.int8(flag)
        self._any = np.diff(self.flags.indptr) > 0

    @classmethod
    def known(cls, leaves: int, measure: Arrays, duplicates: np.ndarray = NO_PAIRS) -> "Constraints":
        """From the arrays of a run's `measure` segment. Format 1 knew no scribes."""
        same_scribe = measure.get("known_same_scribe", NO_PAIRS)
        return cls(leaves, measure["known_joins"], measure["known_no_joins"], duplicates, same_scribe)

    def involves(self, leaves: np.ndarray) -> np.ndarray:
        """Whether each leaf is in any constrained pair. A negative one is outside the collection."""
        return (leaves >= 0) & self._any[leaves]

    def of(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The flags of each pair. A negative `first` is a leaf outside the collection."""
        flags = np.zeros(len(first), np.int8)
        some = self.involves(first) & self.involves(second)
        if some.any():
            flags[some] = self.flags[first[some], second[some]]
        return flags

    def among(self, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions of each constrained pair among these leaves, in both orders, and its flags."""
        some = np.flatnonzero(self.involves(leaves))
        if len(some) < 2:
            return some[:0], some[:0], np.zeros(0, np.int8)
        pairs = self.flags[leaves[some]][:, leaves[some]].tocoo()
        return some[pairs.row], some[pairs.col], pairs.data

    def partners(self, leaf: int) -> np.ndarray:
        """The leaves that are known to join this one."""
        span = slice(*self.flags.indptr[leaf : leaf + 2]) if leaf >= 0 else slice(0)
        return self.flags.indices[span][self.flags.data[span] & JOIN > 0]
