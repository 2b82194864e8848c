"""Ranked lists: each query's best matches, with their scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

NONE = -1
# Each kind's evidence is kept for so many of a query's matches.
EXPLAINED = 20
LOW_HALF = (1 << 32) - 1


@dataclass(frozen=True)
class Ranking:
    """A row for each query, best first. Past the end of a list, the leaf is NONE and the score −∞."""

    leaves: np.ndarray
    scores: np.ndarray

    def order(self) -> np.ndarray:
        """For each row, the positions that would put it best first. Of equal scores, the lower leaf leads."""
        # Sorting values is several times quicker than `argsort`, so each position rides in its score's key.
        keys = np.sort(_keys(self.scores, np.arange(self.scores.shape[1])), axis=1)
        order = keys & LOW_HALF
        tied = np.flatnonzero(
            (keys[:, 1:] ^ keys[:, :-1]).view(np.uint64).min(axis=1, initial=1 << 32) <= LOW_HALF
        )
        order[tied] = np.argsort(_keys(self.scores[tied], self.leaves[tied] + 1), axis=1, kind="stable")
        return order

    def sorted(self, order: np.ndarray | None = None) -> "Ranking":
        """Best first, by the `order` if it is at hand."""
        if order is None:
            keys = np.sort(_keys(self.scores, self.leaves + 1), axis=1)
            negated = _sortable((keys >> 32).astype(np.int32)).view(np.float32)
            return Ranking(keys.astype(np.int32) - 1, 0 - negated)
        places = order + np.arange(len(order))[:, None] * self.scores.shape[1]
        return Ranking(self.leaves.take(places), self.scores.take(places))

    def only(self, is_kept: np.ndarray) -> "Ranking":
        """The lists of these matches alone, no wider than they need."""
        counts = np.count_nonzero(is_kept, axis=1)
        is_filled = np.arange(counts.max()) < counts[:, None]
        kept = Ranking(
            np.full(is_filled.shape, NONE, np.int32), np.full(is_filled.shape, -np.inf, np.float32)
        )
        kept.leaves[is_filled], kept.scores[is_filled] = self.leaves[is_kept], self.scores[is_kept]
        return kept

    def __getitem__(self, queries: slice | np.ndarray) -> "Ranking":
        return Ranking(np.array(self.leaves[queries]), np.array(self.scores[queries]))


class ListedEvidence(NamedTuple):
    """Each kind's evidence on the first matches of some queries. The arrays are (queries, ranks, kinds)."""

    kinds: list[str]
    weights: np.ndarray
    levels: np.ndarray  # 0 for a kind that is not graded


def falling_keys(scores: np.ndarray) -> np.ndarray:
    """Signed 32-bit numbers, held in int64, that rise as the scores fall."""
    return _sortable((0 - scores.astype(np.float32, copy=False)).view(np.int32)).astype(np.int64)


def _keys(scores: np.ndarray, low_half: np.ndarray) -> np.ndarray:
    """Integers that rise as the scores fall, and among equal scores as `low_half` rises."""
    keys = falling_keys(scores)
    keys <<= 32
    keys |= low_half
    return keys


def _sortable(bits: np.ndarray) -> np.ndarray:
    """Floats sort as their bits do, once those of the negative ones are inverted. This is its own inverse."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)
