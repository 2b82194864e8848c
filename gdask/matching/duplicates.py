"""Finds duplicates, other photographs of the very same writing, and makes each set count as one leaf."""

from collections.abc import Container

import numpy as np

from gdask.handwriting.thumbnails import SAME_WRITING, likeness
from gdask.matching.constraints import linked_sets
from gdask.matching.ranking import NONE, Ranking

# The same writing outscores any other, so only the head of a list is looked at, and on while it holds copies.
DUPLICATE_RANKS = 2


def find_duplicates(
    own: np.ndarray, ranked: np.ndarray, thumbnails: np.ndarray, cleared: Container[int] = ()
) -> list[int]:
    """Those of the `ranked` leaves whose `thumbnails` show the writing of the query's `own`.

    The `cleared` leaves are already known not to.
    """
    found: list[int] = []
    for rank, leaf in enumerate(map(int, ranked)):
        if leaf == NONE or rank >= DUPLICATE_RANKS + len(found):
            break
        if leaf in cleared:
            continue
        is_repeat = bool(found) and np.array_equal(thumbnails[leaf], thumbnails[found[-1]])
        if is_repeat or likeness(own, thumbnails[leaf]) > SAME_WRITING:
            found.append(leaf)
    return found


def with_originals(duplicates: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """A pair (copy, original) for each copy. Of a set of duplicates, the original shows most `letters`."""
    sets, best_first = linked_sets(len(letters), duplicates), np.argsort(-letters, kind="stable")
    originals = best_first[np.unique(sets[best_first], return_index=True)[1]][sets]
    copies = np.flatnonzero(originals != np.arange(len(letters)))
    return np.stack([copies, originals[copies]], axis=1)


def without_copies(lists: Ranking, queries: np.ndarray, original: np.ndarray, shelf: np.ndarray) -> Ranking:
    """The lists with each set of duplicates once: as its original, with the best of their scores.

    The first duplicate of the query itself stays as it is. A query outside the collection is NONE.
    """
    leaves, scores = lists.leaves.copy(), lists.scores.copy()
    named = np.where(leaves == NONE, NONE, original[leaves])
    for row in np.flatnonzero((named != leaves).any(axis=1)):
        query, listed = queries[row], named[row, named[row] != NONE]
        is_own = listed == (NONE if query == NONE else original[query])
        kept = np.sort(np.unique(shelf[listed], return_index=True)[1])
        kept = kept[is_own[kept] | (shelf[listed[kept]] != (NONE if query == NONE else shelf[query]))]
        leaves[row], scores[row] = NONE, -np.inf
        leaves[row, : len(kept)] = np.where(is_own[kept], lists.leaves[row, kept], listed[kept])
        scores[row, : len(kept)] = lists.scores[row, kept]
    return Ranking(leaves, scores)
