"""One finished run, by leaf number. It stays whole whatever later runs add to the store."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from gdask.catalogue.catalogue import NAMING_COLUMNS, RESULT_COLUMNS
from gdask.catalogue.names.shelfmarks import ShelfmarkIndex
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import Constraints
from gdask.matching.ranking import Ranking
from gdask.store.leaves import Leaves
from gdask.store.location import Location
from gdask.store.manifest import Manifest
from gdask.store.segments import Segment

OPEN_SEGMENTS = 1024
NO_PAIRS = np.zeros((0, 2), np.int32)


class RunReader:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.manifest = Manifest.require(location)
        self.run = self.manifest.run
        self.calibration = Calibration(*self.run.calibration)
        self.segment = lru_cache(OPEN_SEGMENTS)(lambda path: Segment.open(location, path))

    def load_names(self) -> None:
        """Read now what every query needs, so that the first is as quick as the rest."""
        _ = self.index, self.details, self.constraints
        if self.leaves:
            _ = self.leaves.of(""), self.leaves.leaf, self.leaves.letters

    @cached_property
    def leaves(self) -> Leaves | None:
        """None where no image has writing."""
        return Leaves(self.segment(self.run.paths.leaves)) if self.run.paths.leaves else None

    @cached_property
    def index(self) -> ShelfmarkIndex:
        return ShelfmarkIndex(self.manifest.column("shelfmark").unique().tolist())

    @cached_property
    def catalogue_columns(self) -> list[str]:
        """The library, and the user's own columns."""
        ours = (*NAMING_COLUMNS, *RESULT_COLUMNS)
        return ["library", *(name for name in self.run.columns if name not in ours and name[0] != "_")]

    @cached_property
    def details(self) -> pd.DataFrame:
        """A row for each leaf: its shelfmark, its name, and what the catalogue first says in each column."""
        numbers = self.manifest.column("_leaf").to_numpy()
        columns = {}
        for name in ("shelfmark", "leaf", *self.catalogue_columns):
            values = self.manifest.column(name)[numbers >= 0]
            columns[name] = values.where(values != "").groupby(numbers[numbers >= 0]).first().fillna("")
        return pd.DataFrame(columns).reset_index(drop=True)

    @cached_property
    def constraints(self) -> Constraints:
        if not self.leaves:
            return Constraints(1, NO_PAIRS, NO_PAIRS, NO_PAIRS)
        measure, duplicates = self.segment(self.run.paths.measure), self.joins("duplicates")
        return Constraints(
            len(self.leaves), measure.read("known_joins"), measure.read("known_no_joins"), duplicates
        )

    def joins(self, name: str) -> np.ndarray:
        """An array of the segment that holds the collection's joins."""
        return self.segment(self.run.paths.joins).read(name)

    def blocks(self) -> list[range]:
        """The queries that are stored together."""
        count, size = len(self.leaves or ()), self.run.paths.block
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def within_blocks(self, queries: range) -> list[range]:
        size = self.run.paths.block
        starts = range(queries.start // size * size, queries.stop, size)
        return [range(max(start, queries.start), min(start + size, queries.stop)) for start in starts]

    def ranking(self, queries: range) -> Ranking:
        """Of queries within one block."""
        block, start = divmod(queries.start, self.run.paths.block)
        segment = self.segment(self.run.paths.compare[block])
        return Ranking(*(segment.read(name, start, start + len(queries)) for name in ("leaves", "scores")))

    def groups(self, queries: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of queries within one block: for each member its query, its (group, leaf) and its belief."""
        block, start = divmod(queries.start, self.run.paths.block)
        segment = self.segment(self.run.paths.group[block])
        starts = segment.read("starts", start, start + len(queries) + 1)
        members, beliefs = (segment.read(name, starts[0], starts[-1]) for name in ("members", "beliefs"))
        return np.repeat(np.arange(queries.start, queries.stop), np.diff(starts)), members, beliefs
