"""Reads one finished run by leaf number. It stays whole whatever later runs add to the store."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from gdask.arrays import Arrays
from gdask.catalogue.names.shelfmarks import ShelfmarkIndex
from gdask.deferred import pd
from gdask.evidence.hand import Hand
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import Constraints
from gdask.matching.ranking import EXPLAINED, ListedEvidence
from gdask.results.scored import NO_SCORED, scored_pairs
from gdask.store.leaves import Leaves
from gdask.store.location import Location
from gdask.store.manifest import Manifest
from gdask.store.records import read_records
from gdask.store.segments import Segment

OPEN_SEGMENTS, RECENT_LISTS = 1024, 256
NO_PAIRS, NO_SCORES = np.zeros((0, 2), np.int32), np.zeros(0, np.float32)
NO_FITS: Arrays = {
    "pairs": NO_PAIRS,
    "probabilities": NO_SCORES,
    "seams": NO_SCORES,
    "transforms": np.zeros((0, 2, 3)),
}


class StoredLists(NamedTuple):
    """Some queries' lists, a row for each, best first. Past the end of a list, the leaf is NONE."""

    leaves: np.ndarray
    scored: np.ndarray  # of SCORED


class RunReader:
    """The run that was current when the store was opened."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.manifest = Manifest.require(location)
        self.run = self.manifest.run
        self.segment = lru_cache(OPEN_SEGMENTS)(lambda path: Segment.open(location, path))
        self._recent_ranking = lru_cache(RECENT_LISTS)(self._ranking)

    def load_names(self) -> None:
        """Read now what every query needs, so that the first is as quick as the rest."""
        _ = self.index, self.details, self.constraints, self.records
        if self.leaves:
            _ = self.leaves.of(""), self.leaves.leaf, self.leaves.letters

    @cached_property
    def leaves(self) -> Leaves | None:
        """The numbered leaves, or None where no image has writing."""
        return Leaves(self.segment(self.run.paths.leaves)) if self.run.paths.leaves else None

    @cached_property
    def index(self) -> ShelfmarkIndex:
        """Finds the run's shelfmarks as people type them."""
        return ShelfmarkIndex(list(dict.fromkeys(self.manifest.values("shelfmark"))))

    @cached_property
    def catalogue_columns(self) -> list[str]:
        """The library, and the user's own columns."""
        return ["library", *self.manifest.metadata_names]

    @cached_property
    def details(self) -> pd.DataFrame:
        """A row for each leaf: its shelfmark, its name, and what the catalogue first says in each column."""
        names = ("shelfmark", "leaf", *self.catalogue_columns)
        return pd.DataFrame({name: pd.array(self.detail(name), dtype="str") for name in names})

    def detail(self, name: str) -> np.ndarray:
        """One column of `details`, read afresh and without pandas."""
        if not self.leaves:
            return np.zeros(0, object)
        if name in ("shelfmark", "leaf"):
            return getattr(self.leaves, name)
        numbers, values = self.manifest.values("leaf_number"), self.manifest.values(name, is_catalogued=True)
        stated, found = np.flatnonzero((numbers >= 0) & (values != "")), np.full(len(self.leaves), "", object)
        leaves, firsts = np.unique(numbers[stated], return_index=True)
        found[leaves] = values[stated[firsts]]
        return found[self.leaves.main]

    @cached_property
    def detail_lengths(self) -> np.ndarray:
        """The characters in each leaf's row of `details`."""
        return np.array([column.str.len() for _, column in self.details.items()], np.int64).sum(axis=0)

    @cached_property
    def constraints(self) -> Constraints:
        """The known joins, known non-joins and duplicates."""
        if not self.leaves:
            return Constraints(1, NO_PAIRS, NO_PAIRS, NO_PAIRS)
        return Constraints.known(len(self.leaves), self.measure, self.joins("duplicates"))

    @cached_property
    def measure(self) -> Arrays:
        """What the method learned from known joins, and the known pairs."""
        return self.segment(self.run.paths.measure).read_all()

    @cached_property
    def records(self) -> Arrays:
        """What the graded kinds of evidence compare. Format 1 has none."""
        return read_records(self.segment(self.run.paths.records)) if self.run.paths.records else {}

    @cached_property
    def fits(self) -> Arrays:
        """The arrays of the step `fits`, best first. They are empty if the run fitted no edges."""
        return self.segment(self.run.paths.fits).read_all() if self.run.paths.fits else NO_FITS

    def joins(self, name: str) -> np.ndarray:
        """An array of the segment that holds the collection's joins."""
        return self.segment(self.run.paths.joins).read(name)

    def blocks(self) -> list[range]:
        """The queries that are stored together."""
        count, size = len(self.leaves or ()), self.run.paths.block
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def within_blocks(self, queries: range) -> list[range]:
        """These queries, cut where the blocks end."""
        size = self.run.paths.block
        starts = range(queries.start // size * size, queries.stop, size)
        return [range(max(start, queries.start), min(start + size, queries.stop)) for start in starts]

    def ranking(self, queries: range) -> StoredLists:
        """The lists of queries within one block. They must not be changed."""
        return self._recent_ranking(queries) if len(queries) == 1 else self._ranking(queries)

    def _ranking(self, queries: range) -> StoredLists:
        segment, rows = self._compared(queries)
        return StoredLists(segment.read("leaves", *rows).copy(), self._scored(segment, *rows))

    def evidence(self, queries: range) -> ListedEvidence:
        """Each kind's evidence on the first matches of queries within one block. Format 1 had one kind."""
        segment, rows = self._compared(queries)
        if "kinds" in segment.about:
            return ListedEvidence(
                segment.about["kinds"], segment.read("weights", *rows), segment.read("levels", *rows)
            )
        weights = segment.read("scores", *rows)[:, :EXPLAINED, None]
        return ListedEvidence([Hand.name], weights, np.zeros(weights.shape, np.int8))

    def discoveries(self) -> tuple[np.ndarray, np.ndarray]:
        """The best pairs that are not known, best first, and each one's SCORED."""
        if not self.leaves:
            return NO_PAIRS, NO_SCORED
        return self.joins("pairs"), self._scored(self.segment(self.run.paths.joins))

    def _compared(self, queries: range) -> tuple[Segment, tuple[int, int]]:
        block, start = divmod(queries.start, self.run.paths.block)
        return self.segment(self.run.paths.compare[block]), (start, start + len(queries))

    def _scored(self, segment: Segment, *rows: int) -> np.ndarray:
        scribe_odds = segment.read("scribe_odds", *rows) if "scribe_odds" in segment.names else None
        return scored_pairs(segment.read("scores", *rows), Calibration(*self.run.calibration), scribe_odds)

    def groups(self, queries: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The groups of queries within one block: each member's query, (group, leaf) and belief."""
        block, start = divmod(queries.start, self.run.paths.block)
        segment = self.segment(self.run.paths.group[block])
        starts = segment.read("starts", start, start + len(queries) + 1)
        members, beliefs = (segment.read(name, starts[0], starts[-1]) for name in ("members", "beliefs"))
        return np.repeat(np.arange(queries.start, queries.stop), np.diff(starts)), members, beliefs
