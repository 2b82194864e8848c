"""Looks up a table's rows by their group's number."""

import numpy as np

from gdask.arrays import offsets


class RowGroups:
    """The rows of each group. Rows numbered −1 are in no group."""

    def __init__(self, numbers: np.ndarray, count: int) -> None:
        self._order = np.argsort(numbers, kind="stable")
        self._starts = offsets(np.bincount(numbers + 1, minlength=count + 1))[1:]

    def __getitem__(self, number: int) -> list[int]:
        return self._order[self._starts[number] : self._starts[number + 1]].tolist()
