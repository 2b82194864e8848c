"""The search through an index: only the candidates that it proposes are scored in full."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from gdask.arrays import Arrays, take
from gdask.fingerprints import fingerprint
from gdask.handwriting.score import score_pairs
from gdask.matching.gallery import Gallery
from gdask.matching.index import Cells, Index
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.search import Queries
from gdask.store.location import Location
from gdask.store.segments import Segment

# So many leaves' rows are mapped at a time.
COLUMNS = 8192


def indexed_search(
    path: str,
    gallery: Gallery,
    queries: Queries,
    top: int,
    among: np.ndarray | None = None,
    floors: np.ndarray | None = None,
) -> Ranking:
    """As `search`, through the index at `path`. A list is shorter where there are too few candidates."""
    index, shelf, weights = _index(gallery.location, path), gallery.leaves.shelf, gallery.measure["weights"]
    own = {name: np.array(values) for name, values in queries.rows.items()}
    cells = Cells.of(_sketches(gallery, index, path), len(index.centres), among)
    pairs = index.candidates(index.sketch(own), cells, weights)
    pairs = pairs[
        shelf[pairs[:, 1]] != np.where(queries.leaves == NONE, NONE, shelf[queries.leaves])[pairs[:, 0]]
    ]

    scores = np.empty(len(pairs), np.float32)
    starts = np.arange(0, len(shelf) + COLUMNS, COLUMNS)
    ends = np.searchsorted(pairs[:, 1], starts)
    for start, some in zip(starts, map(slice, ends, ends[1:]), strict=False):
        rows = take(gallery.rows(), slice(start, start + COLUMNS))
        scores[some] = score_pairs(own, rows, pairs[some] - (0, start), weights)
    if floors is not None:
        reached = scores >= floors[pairs[:, 0]]
        pairs, scores = pairs[reached], scores[reached]
    return _best(pairs, scores, shelf, (len(queries.leaves), min(top, int(shelf[-1]) + 1)))


def _best(pairs: np.ndarray, scores: np.ndarray, shelf: np.ndarray, shape: tuple[int, int]) -> Ranking:
    """Each query's best shelfmarks, each by its best leaf. The pairs are in the order of their leaves."""
    order = np.argsort(pairs[:, 0].astype(np.min_scalar_type(shape[0])), kind="stable")
    (queries, leaves), scores = pairs[order].T, scores[order]
    is_first = np.diff(queries * len(shelf) + shelf[leaves], prepend=-1) != 0
    runs = np.cumsum(is_first) - 1
    best = np.flatnonzero(scores == np.maximum.reduceat(scores, np.flatnonzero(is_first))[runs])
    best = best[np.diff(runs[best], prepend=-1) != 0]
    counts = np.bincount(queries[best], minlength=shape[0])
    is_held = np.arange(max(counts.max(), shape[1])) < counts[:, None]
    lists = Ranking(np.full(is_held.shape, NONE, np.int32), np.full(is_held.shape, -np.inf, np.float32))
    lists.leaves[is_held], lists.scores[is_held] = leaves[best], scores[best]
    return lists.sorted(lists.order()[:, : shape[1]])


@lru_cache(maxsize=1)
def _index(location: Location, path: str) -> Index:
    return Index.of(Segment.open(location, path).read_all())


def _sketches(gallery: Gallery, index: Index, path: str) -> Arrays:
    """Every leaf's sketch. Each machine makes them once, beside its copy of the rows."""
    count = len(gallery.leaves)

    def blocks() -> Iterator[tuple[np.ndarray, Arrays]]:
        for start in range(0, count, COLUMNS):
            yield (
                np.arange(start, min(start + COLUMNS, count)),
                index.sketch(take(gallery.rows(), slice(start, start + COLUMNS))),
            )

    return gallery.cache.mapped(fingerprint(gallery.leaves_path, path), count, blocks)
