"""Constraints on pairs of leaves: known joins, known non-joins, known scribes and duplicates."""

import numpy as np

from gdask.arrays import Arrays, offsets

# SAME_SCRIBE comes with NO_JOIN: one scribe, but two manuscripts.
JOIN, NO_JOIN, DUPLICATE, SAME_SCRIBE = 1, 2, 4, 8
NO_PAIRS = np.zeros((0, 2), np.int32)


class FlaggedPairs:
    """Some pairs of leaves, each in both orders, and their flags."""

    def __init__(self, leaves: int, stated: dict[int, np.ndarray]) -> None:
        ends = np.concatenate([NO_PAIRS, *stated.values()]).astype(np.int64)
        flags = np.repeat(list(stated), [len(each) for each in stated.values()])
        self._leaves = leaves
        self._codes, places = np.unique(
            np.append(ends @ (leaves, 1), ends @ (1, leaves)), return_inverse=True
        )
        self.pairs = np.stack(np.divmod(self._codes, leaves), axis=1).astype(np.int32)
        self.flags = np.zeros(len(self._codes), np.int8)
        np.bitwise_or.at(self.flags, places, np.tile(flags, 2).astype(np.int8))

    def of(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The flags of the pairs of these arrays, which broadcast together."""
        codes = first.astype(np.int64) * self._leaves + second
        if not len(self._codes):
            return np.zeros(codes.shape, np.int8)
        places = np.searchsorted(self._codes[:-1], codes)
        return self.flags[places] * (self._codes[places] == codes)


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
        self.stated = FlaggedPairs(leaves, stated | {DUPLICATE: duplicates})
        copies, heads = linked_sets(leaves, duplicates), np.full(leaves, -1, np.int32)
        heads[copies[duplicates[:, 1]]] = duplicates[:, 1]
        self.original = np.where(heads[copies] < 0, np.arange(leaves, dtype=np.int32), heads[copies])
        self.is_original = self.original == np.arange(leaves)
        self._of_originals = FlaggedPairs(
            leaves, {flag: self.original[pairs] for flag, pairs in stated.items()}
        )
        self._any = np.isin(self.original, self._of_originals.pairs) | (heads[copies] >= 0)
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

    def are_originals(self, pairs: np.ndarray) -> np.ndarray:
        """Whether neither leaf of each pair is a copy."""
        return self.is_original[pairs[:, 0]] & self.is_original[pairs[:, 1]]

    def of(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The flags of each pair. A negative `first` is a leaf outside the collection."""
        flags = np.zeros(len(first), np.int8)
        some = self.involves(first) & self.involves(second) & (first != second)
        if some.any():
            first, second = self.original[first[some]], self.original[second[some]]
            flags[some] = self._of_originals.of(first, second) | self._implied(first, second)
        return flags

    def partners(self, leaf: int) -> np.ndarray:
        """The originals that are known to join this leaf, rising."""
        if leaf < 0 or (join := self.join[leaf]) < 0:
            return self._members[:0]
        members = self._members[slice(*self._starts[join : join + 2])]
        return members[members != self.original[leaf]]

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """The stated pairs of two originals, in both orders, and their flags."""
        pairs, flags = self._of_originals.pairs, self._of_originals.flags
        apart = pairs[:, 0] != pairs[:, 1]
        return pairs[apart], flags[apart]

    def _implied(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        joined = (self.join[first] == self.join[second]) & (self.join[first] >= 0)
        return joined * np.int8(JOIN) | (first == second) * np.int8(DUPLICATE)


def linked_sets(leaves: int, pairs: np.ndarray) -> np.ndarray:
    """A label for each leaf, shared by those that a chain of pairs links."""
    # By hooking and pointer jumping, since importing SciPy's graphs would slow a query.
    labels = np.arange(leaves)
    while np.diff(ends := labels[pairs]).any():
        np.minimum.at(labels, ends.max(axis=1), ends.min(axis=1))
        while (labels[labels] != labels).any():
            labels = labels[labels]
    return np.unique(labels, return_inverse=True)[1]
