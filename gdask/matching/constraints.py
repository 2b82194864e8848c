"""Constraints on pairs of leaves: known joins, known non-joins, known scribes and duplicates."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gdask.arrays import Arrays, offsets

# SAME_SCRIBE comes with NO_JOIN: one scribe, but two manuscripts.
JOIN, NO_JOIN, DUPLICATE, SAME_SCRIBE = 1, 2, 4, 8
NO_PAIRS = np.zeros((0, 2), np.int32)


class Constraints:
    """The flags of any pair, in either order. A duplicate may also be known.

    Joins and duplicates are transitive, so memory grows with the stated pairs alone. Duplicates count as
    one leaf, their `original`: what is known of one is known of all. It is the second leaf of their pairs.
    """

    def __init__(
        self,
        leaves: int,
        joins: np.ndarray,
        no_joins: np.ndarray,
        duplicates: np.ndarray,
        same_scribe: np.ndarray = NO_PAIRS,
    ) -> None:
        stated = {JOIN: joins, NO_JOIN: np.concatenate([no_joins, same_scribe]), SAME_SCRIBE: same_scribe}
        self.flags = _flag_matrix(leaves, stated | {DUPLICATE: duplicates})  # as they were stated
        copies, heads = linked_sets(leaves, duplicates), np.full(leaves, -1, np.int32)
        heads[copies[duplicates[:, 1]]] = duplicates[:, 1]
        self.original = np.where(heads[copies] < 0, np.arange(leaves, dtype=np.int32), heads[copies])
        self.is_original = self.original == np.arange(leaves)
        self._of_originals = _flag_matrix(
            leaves, {flag: self.original[pairs] for flag, pairs in stated.items()}
        )
        self._any = (np.diff(self._of_originals.indptr) > 0)[self.original] | (heads[copies] >= 0)
        joined = np.unique(self.original[joins])
        join = np.full(leaves, -1)
        join[joined] = linked_sets(leaves, self.original[joins])[joined]
        self.join = join[self.original]  # a number for each known join, and −1 for a leaf in none
        self._members = joined[np.argsort(join[joined], kind="stable")]
        self._starts = offsets(np.bincount(join[joined]))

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
        some = self.involves(first) & self.involves(second) & (first != second)
        if some.any():
            first, second = self.original[first[some]], self.original[second[some]]
            flags[some] = self._of_originals[first, second] | self._implied(first, second)
        return flags

    def among(self, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions of each constrained pair among these leaves, in both orders, and its flags."""
        some = np.flatnonzero(self.involves(leaves))
        if len(some) < 2:
            return some[:0], some[:0], np.zeros(0, np.int8)
        originals = self.original[leaves[some]]
        flags = self._of_originals[originals][:, originals].toarray()
        flags |= self._implied(originals[:, None], originals)
        np.fill_diagonal(flags, 0)
        first, second = np.nonzero(flags)
        return some[first], some[second], flags[first, second]

    def partners(self, leaf: int) -> np.ndarray:
        """The originals that are known to join this leaf, rising."""
        if leaf < 0 or (join := self.join[leaf]) < 0:
            return self._members[:0]
        members = self._members[slice(*self._starts[join : join + 2])]
        return members[members != self.original[leaf]]

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """The stated pairs of two originals, in both orders, and their flags."""
        stated = self._of_originals.tocoo()
        apart = stated.row != stated.col
        return np.stack([stated.row, stated.col], axis=1)[apart], stated.data[apart]

    def _implied(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        joined = (self.join[first] == self.join[second]) & (self.join[first] >= 0)
        return joined * np.int8(JOIN) | (first == second) * np.int8(DUPLICATE)


def linked_sets(leaves: int, pairs: np.ndarray) -> np.ndarray:
    """A label for each leaf, shared by those that a chain of pairs links."""
    return connected_components(_flag_matrix(leaves, {1: pairs}), directed=False)[1]


def _flag_matrix(leaves: int, stated: dict[int, np.ndarray]) -> csr_array:
    flags = csr_array((leaves, leaves), dtype=np.int8)
    for flag, pairs in stated.items():
        pattern = csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(leaves, leaves))
        flags += (pattern + pattern.T).astype(np.int8) * np.int8(flag)
    return flags
