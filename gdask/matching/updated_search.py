"""Brings the lists of an earlier search up to date, scoring only the pairs that have a new leaf.

A shelfmark whose leaves have changed in any way counts as removed, and added anew.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from gdask.arrays import take
from gdask.matching.duplicates import DUPLICATE_RANKS
from gdask.matching.gallery import Gallery
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.search import Queries, search
from gdask.store.leaves import Leaves
from gdask.store.location import Location
from gdask.store.segments import Segment

# A stored list runs on for this share of its length, so that it can lose some leaves and still be whole.
SPARE = 1 / 8

# `search`, or `indexed_search` with its index.
Search = Callable[..., Ranking]


@dataclass(frozen=True)
class EarlierSearch:
    """The segments of a search with the same measure and settings."""

    leaves: str
    lists: Sequence[str]
    block: int  # queries in each


def with_spare(top: int) -> int:
    """How many matches are searched for, so as to list `top`."""
    return top + int(np.ceil(SPARE * top))


def updated_search(
    gallery: Gallery, block: range, top: int, earlier: EarlierSearch, search: Search = search
) -> Ranking:
    """What `search` gives for a block of the gallery's leaves: the same up to `top`, and some to spare."""
    before, now, shelves_before = _renumbering(gallery.location, earlier.leaves, gallery.leaves_path)
    queries, shelves = np.array(block), int(gallery.leaves.shelf[-1]) + 1
    shape = len(queries), min(with_spare(top), shelves)
    found = Ranking(np.full(shape, NONE, np.int32), np.full(shape, -np.inf, np.float32))

    if len(kept := np.flatnonzero(before[queries] != NONE)):
        old = _stored_lists(gallery.location, earlier, before[queries[kept]])
        lengths = np.count_nonzero(old.leaves != NONE, axis=1)
        # Below the end of a list that was cut, some unlisted leaf may come first.
        floors = np.where(
            lengths == shelves_before - 1, -np.inf, old.scores[np.arange(len(kept)), lengths - 1]
        )
        leaves = now[old.leaves]
        merged = Ranking(leaves, np.where(leaves == NONE, -np.inf, old.scores))
        if len(added := np.flatnonzero(before == NONE)):
            new = search(gallery, _queries(gallery, queries[kept]), shape[1], among=added, floors=floors)
            used = slice(np.count_nonzero(new.leaves != NONE, axis=1).max())
            merged = Ranking(
                np.hstack([leaves, new.leaves[:, used]]), np.hstack([merged.scores, new.scores[:, used]])
            )
        merged = merged.sorted()
        width = min(shape[1], merged.leaves.shape[1])
        found.leaves[kept, :width] = merged.leaves[:, :width]
        found.scores[kept, :width] = merged.scores[:, :width]

    if len(short := np.flatnonzero(np.count_nonzero(found.leaves != NONE, axis=1) < min(top, shelves - 1))):
        fresh = search(gallery, _queries(gallery, queries[short]), shape[1])
        found.leaves[short], found.scores[short] = fresh.leaves, fresh.scores
    return found


def cleared_of_duplicates(gallery: Gallery, block: range, earlier: EarlierSearch) -> np.ndarray:
    """For each leaf of the block, the leaves that were found not to be its duplicates, padded with NONE."""
    before, now, _ = _renumbering(gallery.location, earlier.leaves, gallery.leaves_path)
    cleared = np.full((len(block), DUPLICATE_RANKS), NONE)
    for segment, positions, rows in _stored_rows(gallery.location, earlier, before[block]):
        had_copies = np.isin(before[block][positions], segment.read("duplicates")[:, 0])
        heads = now[_read(segment, "leaves", rows)[~had_copies, :DUPLICATE_RANKS]]
        cleared[positions[~had_copies], : heads.shape[1]] = heads
    return cleared


def _queries(gallery: Gallery, leaves: np.ndarray) -> Queries:
    # A slice spares a copy of the rows, which the search copies again.
    is_run = leaves[-1] - leaves[0] == len(leaves) - 1
    return Queries(leaves, take(gallery.rows(), slice(leaves[0], leaves[-1] + 1) if is_run else leaves))


def _stored_lists(location: Location, earlier: EarlierSearch, queries: np.ndarray) -> Ranking:
    """The lists of these earlier leaves, each with its spare."""
    stored = list(_stored_rows(location, earlier, queries))
    back = np.argsort(np.concatenate([positions for _, positions, _ in stored]))

    def read(name: str) -> np.ndarray:
        return np.vstack([_read(segment, name, rows) for segment, _, rows in stored])[back]

    return Ranking(*(np.hstack([read(name), read(f"spare_{name}")]) for name in ("leaves", "scores")))


def _stored_rows(
    location: Location, earlier: EarlierSearch, queries: np.ndarray
) -> Iterator[tuple[Segment, np.ndarray, np.ndarray]]:
    """Each segment that holds some of these earlier leaves, their positions in `queries`, and their rows."""
    blocks, rows = np.divmod(queries, earlier.block)
    for block in np.unique(blocks[queries != NONE]).tolist():
        positions = np.flatnonzero(blocks == block)
        yield Segment.open(location, earlier.lists[block]), positions, rows[positions]


def _read(segment: Segment, name: str, rows: np.ndarray) -> np.ndarray:
    return segment.read(name, rows.min(), rows.max() + 1)[rows - rows.min()]


@lru_cache(maxsize=1)
def _renumbering(location: Location, earlier: str, present: str) -> tuple[np.ndarray, np.ndarray, int]:
    """Each present leaf's earlier number, each earlier one's present number, and the earlier shelfmarks.

    A leaf that only one of them has gets NONE, and so does NONE itself.
    """
    old, new = (Leaves(Segment.open(location, path)) for path in (earlier, present))
    numbers, before, now = _by_content(old), np.full(len(new), NONE), np.full(len(old) + 1, NONE, np.int32)
    for content, own in _by_content(new).items():
        if content in numbers:
            before[own], now[numbers[content]] = numbers[content], own
    return before, now, len(numbers)


def _by_content(leaves: Leaves) -> dict[tuple[object, ...], list[int]]:
    """The numbers of each shelfmark's leaves, by its name and where their rows are stored."""
    places, found = leaves.places(), {}
    for shelfmark, group in groupby(range(len(leaves)), leaves.shelfmark.__getitem__):
        numbers = list(group)
        found[(shelfmark, *(places[number] for number in numbers))] = numbers
    return found
