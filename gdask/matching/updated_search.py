"""Brings the lists of an earlier search up to date, scoring only the pairs that have a new leaf.

A shelfmark whose leaves have changed in any way counts as removed, and added anew.
"""

from collections.abc import Callable, Sequence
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
        parts = [Ranking(now[old.leaves], old.scores)]
        if len(added := np.flatnonzero(before == NONE)):
            parts.append(search(gallery, _queries(gallery, queries[kept]), shape[1], among=added))
        merged = _merged(parts, floors)
        width = min(shape[1], merged.leaves.shape[1])
        found.leaves[kept, :width] = merged.leaves[:, :width]
        found.scores[kept, :width] = merged.scores[:, :width]

    if len(short := np.flatnonzero(np.count_nonzero(found.leaves != NONE, axis=1) < min(top, shelves - 1))):
        fresh = search(gallery, _queries(gallery, queries[short]), shape[1])
        found.leaves[short], found.scores[short] = fresh.leaves, fresh.scores
    return found


def cleared_of_duplicates(
    gallery: Gallery, block: range, lists: Ranking, earlier: EarlierSearch
) -> np.ndarray:
    """Whether each list begins as it did earlier, when its leaf was found to have no duplicate."""
    before, now, _ = _renumbering(gallery.location, earlier.leaves, gallery.leaves_path)
    (blocks, rows), cleared = np.divmod(before[block], earlier.block), np.zeros(len(block), bool)
    for number in np.unique(blocks[blocks >= 0]).tolist():
        segment, own = Segment.open(gallery.location, earlier.lists[number]), blocks == number
        old = now[segment.read("leaves")[rows[own], :DUPLICATE_RANKS]]
        new = lists.leaves[own, :DUPLICATE_RANKS]
        had_copies = np.isin(before[block][own], segment.read("duplicates")[:, 0])
        cleared[own] = old.shape == new.shape and (old == new).all(axis=1) & ~had_copies
    return cleared


def _queries(gallery: Gallery, leaves: np.ndarray) -> Queries:
    return Queries(leaves, take(gallery.rows(), leaves))


def _merged(parts: Sequence[Ranking], floors: np.ndarray) -> Ranking:
    leaves, scores = np.hstack([each.leaves for each in parts]), np.hstack([each.scores for each in parts])
    is_void = (leaves == NONE) | (scores < floors[:, None])
    leaves[is_void], scores[is_void] = NONE, -np.inf
    return Ranking(leaves, scores).sorted()


def _stored_lists(location: Location, earlier: EarlierSearch, queries: np.ndarray) -> Ranking:
    """The lists of these earlier leaves, each with its spare."""
    blocks, rows = np.divmod(queries, earlier.block)
    back = np.argsort(np.argsort(blocks, kind="stable"))
    segments = {block: Segment.open(location, earlier.lists[block]) for block in np.unique(blocks).tolist()}

    def read(name: str) -> np.ndarray:
        parts = [segment.read(name)[rows[blocks == block]] for block, segment in segments.items()]
        return np.vstack(parts)[back]

    return Ranking(*(np.hstack([read(name), read(f"spare_{name}")]) for name in ("leaves", "scores")))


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
