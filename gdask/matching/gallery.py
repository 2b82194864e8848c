"""The gallery: the stored rows and ranked lists of the leaves that queries are matched against."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from gdask.arrays import Arrays, take
from gdask.handwriting.protocol import Method
from gdask.matching.calibration import AS_IT_IS, Calibration
from gdask.matching.constraints import NO_PAIRS, Constraints
from gdask.matching.heads import Heads
from gdask.matching.neighbours import Neighbourhoods, neighbourhoods
from gdask.matching.ranking import Ranking
from gdask.matching.weighing import Learned, Weigher
from gdask.store.leaves import THUMBNAILS, Leaves
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.records import read_records
from gdask.store.segments import Segment, arrays_of

HEADS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Gallery:
    """A run's leaves, with the method, its trained measure and the learned weights that score them.

    Holds only paths, so it is cheap to send with a task; each worker caches the arrays that it opens.
    """

    location: Location
    method: Method = field(compare=False)
    leaves_path: str
    measure_path: str  # without it, no pair is known and none can be scored
    cache: LocalCache = field(compare=False)
    # Format 1 has neither, and a run has them only once it has searched.
    records_path: str = ""
    learned_path: str = ""

    @property
    def leaves(self) -> Leaves:
        return _leaves(self.location, self.leaves_path)

    @property
    def measure(self) -> Arrays:
        return arrays_of(self.location, self.measure_path)

    @property
    def weigher(self) -> Weigher:
        return _weigher(self.location, self.records_path, self.learned_path)

    @property
    def known(self) -> Constraints:
        """The pairs that are known to join, or not to, and the duplicates once they are found."""
        return self.constraints(())

    def rows(self) -> Arrays:
        """Every leaf's row, newly mapped, so that pages already read do not count against the worker."""
        return self.cache.rows(self.leaves)

    def rows_at(self, leaves: np.ndarray) -> Arrays:
        """The rows of some leaves that lie far apart."""
        return self.cache.rows_at(self.leaves, leaves)

    def thumbnails(self) -> np.ndarray:
        """Every leaf's thumbnails, by which duplicates are recognised."""
        return self.cache.rows(self.leaves, [THUMBNAILS])[THUMBNAILS]

    def ranking(self, paths: Sequence[str]) -> Ranking:
        """Every leaf's list, from the segments of `search`, `weigh` or `compare`."""
        return Ranking(**self.cache.lists(self.leaves, paths))

    def heads(self, paths: Sequence[str], calibration: Calibration) -> Heads:
        """The heads of the lists in `ranking`."""

        def find() -> Arrays:
            spans = (slice(at, at + HEADS_AT_ONCE) for at in range(0, len(self.leaves), HEADS_AT_ONCE))
            blocks = (Ranking(**take(vars(self.ranking(paths)), span)) for span in spans)
            return Heads.of(blocks, calibration)._asdict()

        return Heads(**self.cache.once((paths, calibration), find))

    def neighbourhoods(self, paths: Sequence[str], calibration: Calibration) -> Neighbourhoods:
        """Every leaf's likeliest partners, by the lists in these segments."""
        place = self.location, self.leaves_path, self.measure_path, self.learned_path, self.cache.owner
        return _neighbourhoods(*place, tuple(paths), calibration)

    def scores_among(self, leaves: np.ndarray) -> np.ndarray:
        """The score of every pair of these leaves, by all the evidence but that of their groups."""
        rows = take(self.rows(), leaves)
        return self.weigher.weigh(leaves[:, None], leaves, self.method.score(rows, rows, self.measure)).scores

    def constraints(self, compare_paths: Sequence[str]) -> Constraints:
        """As `known`. Format 1 listed its duplicates in the segments of `compare`."""
        paths = tuple(filter(None, (self.learned_path, *compare_paths)))
        return _constraints(self.location, len(self.leaves), self.measure_path, paths)


@lru_cache(maxsize=2)
def _leaves(location: Location, path: str) -> Leaves:
    return Leaves(Segment.open(location, path))


@lru_cache(maxsize=4)
def _constraints(location: Location, leaves: int, measure_path: str, paths: tuple[str, ...]) -> Constraints:
    segments = (Segment.open(location, path) for path in paths)
    duplicates = np.concatenate(
        [NO_PAIRS, *(each.read("duplicates") for each in segments if "duplicates" in each.names)]
    )
    if not measure_path:
        return Constraints(leaves, NO_PAIRS, NO_PAIRS, duplicates)
    return Constraints.known(leaves, arrays_of(location, measure_path), duplicates)


@lru_cache(maxsize=2)
def _weigher(location: Location, records_path: str, learned_path: str) -> Weigher:
    if not learned_path:
        return Weigher(Learned(calibration=AS_IT_IS), {})
    learned = Segment.open(location, learned_path)
    records = read_records(Segment.open(location, records_path))
    return Weigher(Learned.model_validate(learned.about), records, learned.read_all().get("crowding"))


@lru_cache(maxsize=2)
def _neighbourhoods(
    location: Location,
    leaves_path: str,
    measure_path: str,
    learned_path: str,
    owner: str,
    paths: tuple[str, ...],
    calibration: Calibration,
) -> Neighbourhoods:
    # A gallery as the key would keep its cache claimed after its run.
    leaves = _leaves(location, leaves_path)
    ranking = Ranking(**LocalCache(owner).lists(leaves, paths))
    known = _constraints(location, len(leaves), measure_path, (learned_path,) if learned_path else ())
    return neighbourhoods(np.arange(len(leaves)), ranking, calibration, known)
