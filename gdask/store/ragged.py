"""Stores ragged arrays, of another length for each item, as values and counts."""

from collections.abc import Sequence

import numpy as np

from gdask.arrays import Arrays, concatenate, offsets

COUNTS = "_counts"


def pack(items: Sequence[Arrays]) -> Arrays:
    """Each array of all items end to end, with its counts."""
    counts = {name + COUNTS: np.array([len(item[name]) for item in items]) for name in items[0]}
    return concatenate(items) | counts


def unpack(packed: Arrays) -> list[Arrays]:
    """The items again."""
    names = [name for name in packed if name + COUNTS in packed]
    columns = [np.split(packed[name], offsets(packed[name + COUNTS])[1:-1]) for name in names]
    return [dict(zip(names, item, strict=True)) for item in zip(*columns, strict=True)]
