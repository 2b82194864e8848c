"""The gallery: the stored rows and ranked lists of the leaves that queries are matched against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gdask.arrays import Arrays, take
from gdask.evidence.combined import Evidence
from gdask.matching.constraints import Constraints
from gdask.matching.ranking import Ranking
from gdask.store.leaves import THUMBNAILS, Leaves
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import Segment, arrays_of


@dataclass(frozen=True)
class Gallery:
    """A run's leaves, with the evidence and the trained measure that score them.

    Holds only paths, so it is cheap to send with a task; each worker caches the arrays that it opens.
    """

    location: Location
    evidence: Evidence
    leaves_path: str
    measure_path: str
    cache: LocalCache

    @property
    def leaves(self) -> Leaves:
        return _leaves(self.location, self.leaves_path)

    @property
    def measure(self) -> Arrays:
        return arrays_of(self.location, self.measure_path)

    def rows(self) -> Arrays:
        """Every leaf's row, newly mapped, so that pages already read do not count against the worker."""
        return self.cache.rows(self.leaves)

    def thumbnails(self) -> np.ndarray:
        """Every leaf's thumbnails, by which duplicates are recognised."""
        return self.cache.rows(self.leaves, [THUMBNAILS])[THUMBNAILS]

    def ranking(self, paths: Sequence[str]) -> Ranking:
        """Every leaf's list, from the segments of `search` or of `compare`."""
        return Ranking(**self.cache.lists(self.leaves, paths))

    def scores_among(self, leaves: np.ndarray) -> np.ndarray:
        """The score of every pair of these leaves, by all kinds of evidence."""
        rows = take(self.rows(), leaves)
        return self.evidence.scores(rows, rows, self.measure)

    def constraints(self, compare_paths: Sequence[str]) -> Constraints:
        """The known joins and non-joins, and the duplicates that these segments list."""
        return _constraints(self.location, len(self.leaves), self.measure_path, tuple(compare_paths))


@lru_cache(maxsize=2)
def _leaves(location: Location, path: str) -> Leaves:
    return Leaves(Segment.open(location, path))


@lru_cache(maxsize=2)
def _constraints(location: Location, leaves: int, measure_path: str, paths: tuple[str, ...]) -> Constraints:
    measure = arrays_of(location, measure_path)
    duplicates = np.concatenate([Segment.open(location, path).read("duplicates") for path in paths])
    return Constraints(leaves, measure["known_joins"], measure["known_no_joins"], duplicates)
