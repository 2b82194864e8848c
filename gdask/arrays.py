"""Named arrays: the form in which models and rows pass between the methods, the stages and the store."""

from collections.abc import Sequence

import numpy as np

Arrays = dict[str, np.ndarray]


def take(rows: Arrays, which: slice | np.ndarray | list[int]) -> Arrays:
    """The same rows of every array."""
    return {name: values[which] for name, values in rows.items()}


def stack(rows: Sequence[Arrays]) -> Arrays:
    """One row from each of several dictionaries with the same names."""
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def concatenate(blocks: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def offsets(counts: np.ndarray) -> np.ndarray:
    """Where each of several runs of these lengths starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
