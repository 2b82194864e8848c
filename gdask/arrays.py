"""Named arrays: the form in which models and rows pass between the methods, the stages and the store."""

from collections.abc import Sequence

import numpy as np

Arrays = dict[str, np.ndarray]


def take(rows: Arrays, which: slice | np.ndarray | list[int]) -> Arrays:
    """Selects the same rows of every array."""
    return {name: values[which] for name, values in rows.items()}


def stack(rows: Sequence[Arrays]) -> Arrays:
    """Stacks single rows, which have the same names, along a new first axis."""
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def concatenate(blocks: Sequence[Arrays]) -> Arrays:
    """Joins blocks of rows, which have the same names, along their first axis."""
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def offsets(counts: np.ndarray) -> np.ndarray:
    """The start of each run of these lengths when laid end to end, then the total. Shape (n + 1,)."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers from each start, so many of each, laid end to end."""
    places = offsets(lengths)
    return np.arange(places[-1]) + (starts - places[:-1]).repeat(lengths)
