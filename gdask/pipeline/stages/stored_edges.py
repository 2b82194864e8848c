"""Reads the edges that a run has stored, by the number of their leaf."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gdask.arrays import offsets
from gdask.evidence.edges.description import Edges
from gdask.evidence.edges.packing import unpack_edges
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import Segment

# Partners lie all over the store. With a pair to try for so many leaves, it is cheaper to copy all edges.
LEAVES_A_PAIR = 4
OPEN_SEGMENTS = 1024


class EdgeReader:
    """The edges that a segment of `trials` names."""

    def __init__(self, trials: Segment, cache: LocalCache) -> None:
        self._location, self._paths, self._cache = trials.location, trials.about["edges"], cache
        self._places, self._scales = trials.read("place"), trials.read("pixels_per_mm")
        self._is_copied = LEAVES_A_PAIR * trials.about["untried"] >= len(self._places)

    def read(self, leaf: int) -> Edges | None:
        index, row = self._places[leaf].tolist()
        if self._is_copied:
            stored = self._cache.segment(self._location, self._paths[index])
            frames = stored["frames"]
            points = stored["points"][slice(*_span(frames, row))]
        else:
            segment, frames = _opened(self._location, self._paths[index])
            points = segment.read("points", *_span(frames, row))
        # The frame is copied, or each edge in memory would hold a file open.
        return unpack_edges(points, frames[row].copy(), float(self._scales[leaf]))


class Outlines(Mapping[int, Edges]):
    """The edges of some leaves that have one, each read when it is first wanted: a lone fit needs none.

    They lack their profiles, since those of many leaves would fill a worker.
    """

    def __init__(self, reader: EdgeReader, leaves: list[int]) -> None:
        self._reader, self._edges = reader, dict[int, Edges | None].fromkeys(leaves)

    def __getitem__(self, leaf: int) -> Edges:
        if not (edges := self._edges[leaf]):
            whole = self._reader.read(leaf)
            assert whole
            edges = self._edges[leaf] = replace(whole, profiles=np.zeros(0))
        return edges

    def __iter__(self) -> Iterator[int]:
        return iter(self._edges)

    def __len__(self) -> int:
        return len(self._edges)


def _span(frames: np.ndarray, row: int) -> list[int]:
    return offsets(frames[:, 0].astype(int))[row : row + 2].tolist()


@lru_cache(OPEN_SEGMENTS)
def _opened(location: Location, path: str) -> tuple[Segment, np.ndarray]:
    segment = Segment.open(location, path)
    return segment, segment.read("frames")
