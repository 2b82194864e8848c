"""An index of the leaves, which proposes few candidates for each query and needs no pass over all pairs.

Sketches are clustered into cells. A query is scored with the sketches in its nearest cells, and those that
pass its threshold are its candidates. The threshold comes from pivots, a sample of the leaves as they were
when the index was built. So whether a pair is tried depends on nothing but its two leaves and the index,
and a search can be brought up to date exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gdask.arrays import Arrays, offsets, take
from gdask.handwriting.int8_matmul import matmul_int8
from gdask.handwriting.score import score
from gdask.handwriting.sketches import directions, sketched

CELL = "cell"
PIVOT = "pivot_"


@dataclass(frozen=True)
class Cells:
    """Some sketches, and which lie in each cell."""

    sketches: Arrays
    members: np.ndarray  # by cell
    starts: np.ndarray

    @classmethod
    def of(cls, sketches: Arrays, count: int, among: np.ndarray | None = None) -> "Cells":
        """All the sketches in so many cells, or only those `among`."""
        among = np.arange(len(sketches[CELL])) if among is None else among
        cells = sketches[CELL][among]
        return cls(
            sketches, among[np.argsort(cells, kind="stable")], offsets(np.bincount(cells, None, count))
        )

    def scores(
        self, queries: Arrays, probes: np.ndarray, weights: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each cell: the queries that probe it, its members, and their scores."""
        for cell in np.flatnonzero(probes.any(axis=0) & (np.diff(self.starts) > 0)):
            rows, members = (
                np.flatnonzero(probes[:, cell]),
                self.members[self.starts[cell] : self.starts[cell + 1]],
            )
            yield rows, members, score(take(queries, rows), take(self.sketches, members), weights)


@dataclass(frozen=True)
class Index:
    """The index of one model's rows."""

    basis: np.ndarray
    centres: np.ndarray  # int8, of the cells
    pivots: Arrays  # sketches
    # A query probes cells until they hold so many pivots, and its threshold is that pivot's of this rank.
    reach: int = 1
    rank: int = 1

    @classmethod
    def of(cls, arrays: Arrays) -> "Index":
        """From its `arrays`."""
        pivots = {name.removeprefix(PIVOT): each for name, each in arrays.items() if name.startswith(PIVOT)}
        return cls(arrays["basis"], arrays["centres"], pivots, *arrays["depths"].tolist())

    @property
    def arrays(self) -> Arrays:
        """What is stored."""
        own = {"basis": self.basis, "centres": self.centres, "depths": np.array([self.reach, self.rank])}
        return own | {PIVOT + name: values for name, values in self.pivots.items()}

    def sketch(self, rows: Arrays) -> Arrays:
        """The rows' sketches, each with its CELL."""
        sketches = sketched(rows, self.basis)
        return sketches | {CELL: self._closeness(sketches).argmax(axis=1).astype(np.int32)}

    def with_pivots(self, sketches: Arrays) -> "Index":
        """The same with these pivots, in the cells that they are nearest to."""
        return replace(
            self, pivots=sketches | {CELL: self._closeness(sketches).argmax(axis=1).astype(np.int32)}
        )

    def depths(self, queries: Arrays) -> np.ndarray:
        """For each query and cell, how many pivots lie in nearer cells."""
        order = np.argsort(-self._closeness(queries), axis=1, kind="stable")
        sizes, depths = np.diff(self._pivot_cells.starts)[order], np.empty(order.shape, np.int32)
        np.put_along_axis(depths, order, np.cumsum(sizes, axis=1) - sizes, axis=1)
        return depths

    def pivot_scores(self, queries: Arrays, depths: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each query's scores with the pivots within its reach, in any order and padded with −∞."""
        cells = self._pivot_cells
        found = np.full((len(depths), self.reach + np.diff(cells.starts).max()), -np.inf, np.float32)
        for rows, members, scores in cells.scores(queries, depths < self.reach, weights):
            starts = depths[rows, self.pivots[CELL][members[0]]]
            found[rows[:, None], starts[:, None] + np.arange(len(members))] = scores
        return found

    def candidates(self, queries: Arrays, cells: Cells, weights: np.ndarray) -> np.ndarray:
        """A pair (query, leaf) for each candidate among the `cells`, in the order of the leaves."""
        depths = self.depths(queries)
        thresholds = np.partition(self.pivot_scores(queries, depths, weights), -self.rank)[:, -self.rank]
        codes = [np.zeros(0, np.int64)]
        for rows, members, scores in cells.scores(queries, depths < self.reach, weights):
            row, column = np.nonzero(scores >= thresholds[rows, None])
            codes.append(members[column] * len(depths) + rows[row])
        return np.stack(np.divmod(np.sort(np.concatenate(codes)), len(depths))[::-1], axis=1)

    def _closeness(self, sketches: Arrays) -> np.ndarray:
        return matmul_int8(directions(sketches), self.centres)

    @cached_property
    def _pivot_cells(self) -> Cells:
        return Cells.of(self.pivots, len(self.centres))
