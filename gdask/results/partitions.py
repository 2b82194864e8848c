"""The collection's two partitions, into joins and into scribes, with ids that last while their leaves do."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gdask.fingerprints import fingerprint
from gdask.results.columns import Texts, as_frame
from gdask.results.reader import RunReader
from gdask.results.rows import names, with_details

ID_DIGITS = 10
NO_LEAVES = np.zeros(0, np.int32)


class Parts(NamedTuple):
    """Each part's id and leaves, in the order of their first leaves."""

    ids: list[str]
    members: list[np.ndarray]

    def table(self, reader: RunReader, column: str) -> pd.DataFrame:
        """A row for each leaf, with its part's id in the column of this name."""
        leaves = np.concatenate([NO_LEAVES, *self.members])
        ids = Texts(self.ids, np.arange(len(self.ids)).repeat([len(each) for each in self.members]))
        return as_frame(reader, with_details(reader, {column: ids} | names(leaves), leaves))


def join_members(reader: RunReader) -> Parts:
    """The proposed joins."""
    return _parts(reader, reader.joins("labels") if reader.leaves else NO_LEAVES, "J")


def scribe_members(reader: RunReader) -> Parts:
    """The scribes. Every leaf has one."""
    return _parts(reader, scribe_labels(reader), "S")


def scribe_labels(reader: RunReader) -> np.ndarray:
    """Each leaf's scribe as a number. Format 1 knew no more than that a join has one."""
    if not reader.leaves:
        return NO_LEAVES
    if "scribes" in reader.segment(reader.run.paths.joins).names:
        return reader.joins("scribes")
    joins = reader.joins("labels")
    return np.where(joins >= 0, joins, len(joins) + np.arange(len(joins)))


def part_id(letter: str, named: np.ndarray) -> str:
    """The id of the part whose leaves have these rows of shelfmark and name."""
    # The letter keeps a spreadsheet from reading an id such as 12e4 as a number.
    return letter + fingerprint(sorted(named.tolist()))[:ID_DIGITS]


def _parts(reader: RunReader, labels: np.ndarray, letter: str) -> Parts:
    return labelled_parts(labels, reader.details[["shelfmark", "leaf"]].to_numpy(), letter)


def labelled_parts(labels: np.ndarray, named: np.ndarray, letter: str) -> Parts:
    """The parts of leaves with these labels, and these rows of shelfmark and name. −1 is in no part."""
    leaves = np.flatnonzero(labels >= 0)
    if not len(leaves):
        return Parts([], [])
    numbers = pd.factorize(labels[leaves])[0]
    members = np.split(leaves[np.argsort(numbers, kind="stable")], np.cumsum(np.bincount(numbers))[:-1])
    return Parts([part_id(letter, named[each]) for each in members], members)
