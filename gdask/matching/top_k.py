"""Keeps the top k of each row of a score matrix that is never held whole, with one leaf a shelfmark."""

from collections.abc import Iterator

import numpy as np

from gdask.kernels import inner, kernel
from gdask.matching.ranking import NONE, Ranking

COLUMNS = 2048


def column_blocks(shelf: np.ndarray, size: int = COLUMNS) -> Iterator[slice]:
    """Blocks of about `size` leaves that split no shelfmark."""
    start = 0
    while start < len(shelf):
        stop = int(np.searchsorted(shelf, shelf[min(start + size, len(shelf)) - 1], side="right"))
        yield slice(start, stop)
        start = stop


class TopK:
    """The best matches of a block of queries, fed with their scores a block of columns at a time.

    A match that scores below its query's floor is passed over.
    """

    def __init__(
        self, query_shelves: np.ndarray, shelf: np.ndarray, top: int, floors: np.ndarray | None = None
    ) -> None:
        self._query_shelves, self._shelf = query_shelves, shelf
        shape = len(query_shelves), min(top, int(shelf[-1]) + 1)
        # Each row is a heap with its worst entry first.
        self._leaves, self._scores = np.full(shape, NONE, np.int32), np.full(shape, -np.inf, np.float32)
        if floors is not None:
            self._scores[:] = np.nextafter(floors.astype(np.float32), -np.inf)[:, None]

    def add(self, scores: np.ndarray, columns: slice) -> None:
        """Take in the scores of these columns. A query's own shelfmark is passed over."""
        _push(scores, self._query_shelves, self._shelf[columns], columns.start, self._leaves, self._scores)

    def ranking(self) -> Ranking:
        """The lists so far, best first."""
        return Ranking(self._leaves, np.where(self._leaves == NONE, -np.inf, self._scores)).sorted()


@kernel()
def _push(
    scores: np.ndarray,
    query_shelves: np.ndarray,
    shelves: np.ndarray,
    first: int,
    heap_leaves: np.ndarray,
    heap_scores: np.ndarray,
) -> None:
    size = heap_scores.shape[1]
    for query in range(len(scores)):
        row, leaves, kept = scores[query], heap_leaves[query], heap_scores[query]
        column = 0
        while column < len(row):
            if not row[column] > kept[0] or shelves[column] == query_shelves[query]:
                column += 1
                continue
            best = column
            while column < len(row) and shelves[column] == shelves[best]:
                if row[column] > row[best]:
                    best = column
                column += 1
            hole = 0
            while 2 * hole + 1 < size:
                child = 2 * hole + 1
                if child + 1 < size and kept[child + 1] < kept[child]:
                    child += 1
                if kept[child] >= row[best]:
                    break
                kept[hole], leaves[hole] = kept[child], leaves[child]
                hole = child
            kept[hole], leaves[hole] = row[best], first + best


@inner()
def listed_count(leaves: np.ndarray) -> int:
    """The length of one sorted list, without the NONEs at its end."""
    count = len(leaves)
    while count and leaves[count - 1] == NONE:
        count -= 1
    return count
