"""Reads a run's numbered leaves: their names and their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdask.arrays import Arrays
from gdask.store.segments import Segment

# What describing adds to a method's row, for recognising duplicates.
THUMBNAILS = "thumbnails"


@dataclass(frozen=True)
class Leaves:
    """The leaves that have writing, numbered in natural order, so that a shelfmark's are adjacent."""

    segment: Segment

    def __len__(self) -> int:
        return self.segment.about["count"]

    @cached_property
    def shelfmark(self) -> np.ndarray:
        return self.segment.read("shelfmark")

    @cached_property
    def leaf(self) -> np.ndarray:
        return self.segment.read("leaf")

    @cached_property
    def shelf(self) -> np.ndarray:
        """Each leaf's shelfmark as a number, rising from 0."""
        return self.segment.read("shelf")

    @cached_property
    def letters(self) -> np.ndarray:
        """About how many letters each leaf holds."""
        return self.segment.read("letters")

    @cached_property
    def main(self) -> np.ndarray:
        """The number of the leaf that each was split off, or else its own. Format 1 split none."""
        return self.segment.read("main") if "main" in self.segment.names else np.arange(len(self))

    @cached_property
    def _spans(self) -> dict[str, range]:
        starts = [*np.flatnonzero(np.diff(self.shelf, prepend=-1)).tolist(), len(self)]
        return dict(zip(self.shelfmark[starts[:-1]], map(range, starts, starts[1:]), strict=True))

    def of(self, shelfmark: str, leaf: str = "") -> list[int]:
        """The numbers of a shelfmark's leaves, or of the one with that name."""
        return [number for number in self._spans.get(shelfmark, ()) if leaf in ("", self.leaf[number])]

    @cached_property
    def row_names(self) -> list[str]:
        """The arrays of a row that the evidence compares."""
        names = Segment.open(self.segment.location, self.segment.about["describe"][0]).names
        return [name for name in names if name != THUMBNAILS]

    def row_blocks(self, names: Sequence[str], which: np.ndarray) -> Iterator[tuple[np.ndarray, Arrays]]:
        """These leaves' rows, a segment at a time, with their positions in `which`."""
        segments, rows = self._places[which].T
        for index in np.unique(segments):
            segment = Segment.open(self.segment.location, self.segment.about["describe"][index])
            positions = np.flatnonzero(segments == index)
            wanted = rows[positions]
            start, stop = int(wanted.min()), int(wanted.max()) + 1
            yield positions, {name: segment.read(name, start, stop)[wanted - start] for name in names}

    def rows(self, which: Sequence[int] | np.ndarray, names: Sequence[str] | None = None) -> Arrays:
        """These leaves' rows, in the order given."""
        gathered: Arrays = {}
        for positions, block in self.row_blocks(names or self.row_names, np.asarray(which)):
            for name, values in block.items():
                if name not in gathered:
                    gathered[name] = np.empty((len(which), *values.shape[1:]), values.dtype)
                gathered[name][positions] = values
        return gathered

    def places(self) -> list[tuple[str, int]]:
        """The segment and the row at which each leaf is described."""
        paths = self.segment.about["describe"]
        return [(paths[segment], row) for segment, row in self._places.tolist()]

    @cached_property
    def _places(self) -> np.ndarray:
        return self.segment.read("place")
