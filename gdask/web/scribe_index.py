"""Looks up a run's scribes, and the manuscripts of each."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from gdask.matching.ranking import NONE
from gdask.results.partitions import part_id, scribe_labels
from gdask.results.reader import RunReader
from gdask.web.row_groups import RowGroups
from gdask.web.selection import NotFoundError


class ScribeIndex:
    """Scribes go by number. Most wrote one leaf, so ids are worked out only when they are asked for."""

    def __init__(self, reader: RunReader, join_of: np.ndarray) -> None:
        self._reader, self._of_leaf = reader, pd.factorize(scribe_labels(reader))[0]
        self._named = reader.details[["shelfmark", "leaf"]].to_numpy()
        shelves = reader.details["shelfmark"].factorize()[0]
        self._book_of = np.where(join_of == NONE, len(join_of) + shelves, join_of)
        self._books = pd.Series(self._book_of).groupby(self._of_leaf).nunique().to_numpy()
        self._leaves = RowGroups(self._of_leaf, len(self._books))
        # Those with several manuscripts, most first.
        self.prolific = np.argsort(-self._books, kind="stable")[: np.count_nonzero(self._books > 1)]
        self.id = lru_cache(lambda scribe: part_id("S", self._named[self._leaves[scribe]]))

    def of_leaf(self, leaf: int) -> str | None:
        """The id of a leaf's scribe, if that scribe wrote other manuscripts."""
        return self.id(self._of_leaf[leaf]) if leaf != NONE and self._books[self._of_leaf[leaf]] > 1 else None

    def find(self, name: str) -> int:
        """The number of the scribe with this id."""
        if name not in self._numbers:
            raise NotFoundError(
                f'Run {self._reader.run.id} has no scribe "{name}". A scribe is named after the leaves '
                "in that hand, so the name changes when they do. Search for one of them."
            )
        return self._numbers[name]

    def manuscripts(self, scribe: int) -> list[np.ndarray]:
        """The leaves of each of a scribe's manuscripts, largest first."""
        leaves = np.array(self._leaves[scribe])
        books = pd.Series(leaves).groupby(self._book_of[leaves], sort=False).indices
        return sorted((leaves[rows] for rows in books.values()), key=len, reverse=True)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {self.id(scribe): scribe for scribe in range(len(self._books))}
