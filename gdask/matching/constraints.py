"""Constraints on pairs of leaves: known joins, known non-joins and duplicates."""

import numpy as np
from scipy.sparse import csr_array

JOIN, NO_JOIN, DUPLICATE = 1, 2, 4


class Constraints:
    """The flags of any pair, in either order. A duplicate may also be known."""

    def __init__(self, leaves: int, joins: np.ndarray, no_joins: np.ndarray, duplicates: np.ndarray) -> None:
        self.flags = csr_array((leaves, leaves), dtype=np.int8)
        for flag, pairs in ((JOIN, joins), (NO_JOIN, no_joins), (DUPLICATE, duplicates)):
            both = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0)
            self.flags += csr_array(
                (np.full(len(both), flag, np.int8), tuple(both.T)), shape=(leaves, leaves)
            )
        self._any = np.diff(self.flags.indptr) > 0

    def of(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The flags of each pair. A negative `first` is a leaf outside the collection."""
        flags = np.zeros(len(first), np.int8)
        some = (first >= 0) & self._any[first] & self._any[second]
        if some.any():
            flags[some] = self.flags[first[some], second[some]]
        return flags

    def among(self, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions of each constrained pair among these leaves, in both orders, and its flags."""
        some = np.flatnonzero((leaves >= 0) & self._any[leaves])
        if len(some) < 2:
            return some[:0], some[:0], np.zeros(0, np.int8)
        pairs = self.flags[leaves[some]][:, leaves[some]].tocoo()
        return some[pairs.row], some[pairs.col], pairs.data

    def partners(self, leaf: int) -> np.ndarray:
        """The leaves that are known to join this one."""
        span = slice(*self.flags.indptr[leaf : leaf + 2]) if leaf >= 0 else slice(0)
        return self.flags.indices[span][self.flags.data[span] & JOIN > 0]
