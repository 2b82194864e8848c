"""Indexes a run's changes by kind and by leaf."""

import numpy as np
import pandas as pd

from gdask.results.changes import KINDS, Changes
from gdask.results.reader import RunReader


class ChangeIndex(Changes):
    """The stored changes, with the leaves that each concerns: those of its earlier and its present join."""

    def __init__(self, reader: RunReader, join_ids: list[str], join_leaves: list[np.ndarray]) -> None:
        super().__init__(reader)
        self.kinds = pd.Index(KINDS).get_indexer(pd.Index(self.table["change"]))
        joins = pd.Index(join_ids, dtype="str").get_indexer(pd.Index(self.table["join"]))
        rows = np.flatnonzero(joins >= 0)
        members = [join_leaves[join] for join in joins[rows]]
        earlier_rows, earlier_leaves = self.earlier_leaves()
        self.rows = np.concatenate([earlier_rows, np.repeat(rows, np.array(list(map(len, members)), int))])
        self.leaves = np.concatenate([earlier_leaves, *members])
