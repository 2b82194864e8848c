"""Scores and groups from a run's stored rows: for the stages, and for a photograph that is new."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gdask.arrays import Arrays, take
from gdask.grouping.graphs import MatchGraph
from gdask.grouping.groups import query_groups
from gdask.handwriting.protocol import Method
from gdask.handwriting.thumbnails import SAME_WRITING, likeness
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import Constraints
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.top_k import TopK, column_blocks
from gdask.store.leaves import THUMBNAILS, Leaves
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import Segment, arrays_of

# The same writing outscores any other, so only the head of a list is looked at, and on while it holds copies.
DUPLICATE_RANKS = 2


@dataclass(frozen=True)
class Scorer:
    """Small enough to travel with every task. What it reads is kept by each process."""

    location: Location
    method: Method
    leaves_path: str
    measure_path: str
    copies: LocalCache

    @property
    def leaves(self) -> Leaves:
        return _leaves(self.location, self.leaves_path)

    def rows(self) -> Arrays:
        return self.copies.rows(self.leaves)

    def thumbnails(self) -> np.ndarray:
        return self.copies.rows(self.leaves, [THUMBNAILS])[THUMBNAILS]

    def search(
        self, queries: Arrays, query_shelves: np.ndarray, top: int, matrix: np.ndarray | None = None
    ) -> Ranking:
        """The best of all leaves for each query. Every score goes into `matrix`, if there is one."""
        measure, best = (
            arrays_of(self.location, self.measure_path),
            TopK(query_shelves, self.leaves.shelf, top),
        )
        for columns in column_blocks(self.leaves.shelf):
            # Mapped anew each time, so that the pages already read do not count against the worker.
            scores = self.method.score(queries, take(self.rows(), columns), measure)
            best.add(scores, columns)
            if matrix is not None:
                matrix[:, columns] = scores
        return best.ranking()

    def links(self, compare_paths: Sequence[str], calibration: Calibration) -> MatchGraph:
        rows, measure = self.rows(), arrays_of(self.location, self.measure_path)

        def score_among(leaves: np.ndarray) -> np.ndarray:
            some = take(rows, leaves)
            return self.method.score(some, some, measure)

        constraints = _constraints(self.location, len(self.leaves), self.measure_path, tuple(compare_paths))
        ranking = self.copies.ranking(self.leaves, compare_paths)
        return MatchGraph(ranking, self.leaves.shelf, calibration, constraints, score_among)


def duplicates(own: np.ndarray, ranked: np.ndarray, thumbnails: np.ndarray) -> list[int]:
    """Those of a query's ranked leaves that show the writing of its `own` thumbnails."""
    found: list[int] = []
    for rank, leaf in enumerate(ranked.tolist()):
        if leaf == NONE or rank >= DUPLICATE_RANKS + len(found):
            break
        if likeness(own, thumbnails[leaf]) > SAME_WRITING:
            found.append(leaf)
    return found


def grouped(
    links: MatchGraph, query: int, own: Ranking, least_score: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """A row of (group from 1, leaf) for each member of each group, and its belief."""
    vertices, graph = links.query_graph(query, own, least_score)
    groups = query_groups(graph)
    if not groups:
        return np.zeros((0, 2), np.int32), np.zeros(0, np.float32)
    numbers = np.repeat(np.arange(1, len(groups) + 1), [len(group.members) for group in groups])
    leaves = vertices[np.concatenate([group.members for group in groups])]
    return np.stack([numbers, leaves], axis=1), np.concatenate([group.beliefs for group in groups])


@lru_cache(maxsize=2)
def _leaves(location: Location, path: str) -> Leaves:
    return Leaves(Segment.open(location, path))


@lru_cache(maxsize=2)
def _constraints(
    location: Location, leaves: int, measure_path: str, compare_paths: tuple[str, ...]
) -> Constraints:
    measure = arrays_of(location, measure_path)
    copies = np.concatenate([Segment.open(location, path).read("duplicates") for path in compare_paths])
    return Constraints(leaves, measure["known_joins"], measure["known_no_joins"], copies)
