"""The tasks that turn the search's lists into final ones, and that redo only the lists that can change."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.fit import LIKELY, EdgeFit
from gdask.fingerprints import fingerprint
from gdask.matching.duplicates import without_copies
from gdask.matching.gallery import Gallery
from gdask.matching.rank_query import PairLists, rank_query
from gdask.matching.ranking import NONE, Ranking
from gdask.pipeline.execution.tasks import Output
from gdask.store.local_cache import Blocks
from gdask.store.segments import Segment, arrays_of

# The path of each block's segment.
ByBlock = dict[range, str]


@dataclass(frozen=True)
class EarlierLists:
    """The final lists of a run that differs from this one only in which pairs it knew."""

    measure: str  # the segment with its known pairs
    lists: ByBlock


@dataclass(frozen=True)
class Ranker:
    """Each public method is a task for a block of queries. It holds only paths, so it is cheap to send."""

    gallery: Gallery
    by_hand: ByBlock
    pair_lists: PairLists | None = None

    def weigh(self, key: str, block: range) -> Output:
        """The lists by the evidence on pairs alone."""
        queries, lists = self._searched(block)
        weighed = self.gallery.weigher.weigh(queries[:, None], lists.leaves, lists.scores)
        return Output([key], vars(Ranking(lists.leaves, weighed.scores).sorted()))

    def rank(self, key: str, block: range) -> Output:
        """The lists by all the evidence but the fits."""
        return Output([key], *self._ranked(np.array(block), self._searched(block)[1]))

    def rank_after_verdicts(self, earlier: EarlierLists, key: str, block: range) -> Output:
        """What `rank` gives, but ranking only the lists that the new known pairs can change.

        They act on a list only through the neighbourhoods of its query and of the leaves that it names.
        """
        stored = Segment.open(self.gallery.location, earlier.lists[block])
        arrays = stored.read_all()
        if self.pair_lists:
            queries, lists = self._searched(block)
            changed = _changed_neighbourhoods(self.gallery, earlier.measure, self.pair_lists)
            self._redo(arrays, block, lists, changed[queries] | changed[lists.leaves].any(axis=1))
        return Output([key], arrays, stored.about)

    def rank_with_fits(self, before: ByBlock, fits: str, key: str, block: range) -> Output:
        """The lists `before` with the fits' evidence, which changes only those of leaves that fit."""
        stored, found = (
            Segment.open(self.gallery.location, before[block]),
            arrays_of(self.gallery.location, fits),
        )
        arrays, (queries, lists) = stored.read_all(), self._searched(block)
        for name in ("weights", "levels"):
            arrays[name] = np.pad(arrays[name], ((0, 0), (0, 0), (0, 1)))
        self._redo(
            arrays, block, lists, np.isin(queries, found["pairs"][found["probabilities"] >= LIKELY]), found
        )
        return Output([key], arrays, {"kinds": [*stored.about["kinds"], EdgeFit.name]})

    def _searched(self, block: range) -> tuple[np.ndarray, Ranking]:
        """The original of each leaf of the block, and that one's list by the hand, without copies."""
        location, original, blocks = self.gallery.location, self.gallery.known.original, list(self.by_hand)
        queries, size = original[block.start : block.stop], len(blocks[0])
        lists = Ranking(*map(Segment.open(location, self.by_hand[block]).read, ("leaves", "scores")))
        for query in np.unique(queries[queries != np.array(block)]).tolist():
            segment, row = Segment.open(location, self.by_hand[blocks[query // size]]), query % size
            for name, values in vars(lists).items():
                values[queries == query] = segment.read(name, row, row + 1)
        return queries, without_copies(lists, queries, original, self.gallery.leaves.shelf)

    def _redo(
        self, arrays: Arrays, block: range, lists: Ranking, is_stale: np.ndarray, fits: Arrays | None = None
    ) -> None:
        """Rank some rows of a block's `arrays` again, in place."""
        if len(rows := np.flatnonzero(is_stale)):
            again, _ = self._ranked(block.start + rows, lists[rows], fits)
            for name, values in again.items():
                arrays[name][rows] = values

    def _ranked(
        self, owners: np.ndarray, lists: Ranking, fits: Arrays | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """The arrays and the `about` of these leaves' final lists. The query of a copy is its original."""
        gallery, original = self.gallery, self.gallery.known.original
        queries = original[owners]

        def are_duplicates(leaves: np.ndarray) -> np.ndarray:
            return (leaves != NONE) & (original[leaves] == queries[:, None])

        ranked = rank_query(
            gallery, gallery.weigher, queries, lists, are_duplicates(lists.leaves), self.pair_lists, fits
        )
        # Where an original's list names a copy, a copy's names the original.
        leaves, is_copy = ranked.ranking.leaves, queries != owners
        arrays = {
            "leaves": np.where(are_duplicates(leaves) & is_copy[:, None], queries[:, None], leaves),
            "scores": ranked.ranking.scores,
            "scribe_odds": ranked.scribe_odds,
            "weights": ranked.evidence.weights,
            "levels": ranked.evidence.levels,
        }
        return arrays, {"kinds": ranked.evidence.kinds}


def _changed_neighbourhoods(gallery: Gallery, earlier_measure: str, pair_lists: PairLists) -> np.ndarray:
    """Whether each leaf had another neighbourhood under the earlier known pairs. Found once a machine."""

    def blocks() -> Blocks:
        then, now = (
            each.neighbourhoods(pair_lists.paths, pair_lists.calibration)
            for each in (replace(gallery, measure_path=earlier_measure), gallery)
        )
        differs = (then.leaves != now.leaves) | (then.weights != now.weights)
        yield np.arange(len(differs)), {"changed": differs.any(axis=1)}

    key = fingerprint(earlier_measure, gallery.measure_path, pair_lists.paths)
    return gallery.cache.mapped(key, len(gallery.leaves), blocks)["changed"]
