"""The tasks that rank the search's lists by all the evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gdask.arrays import Arrays
from gdask.matching.duplicates import without_copies
from gdask.matching.gallery import Gallery
from gdask.matching.rank_query import PairLists, rank_query
from gdask.matching.ranking import NONE, Ranking
from gdask.pipeline.execution.tasks import Output
from gdask.store.segments import Segment

# The path of each block's segment.
ByBlock = dict[range, str]


@dataclass(frozen=True)
class Ranker:
    """`weigh` and `rank` are tasks for a block of queries. It holds only paths, so it is cheap to send."""

    gallery: Gallery
    by_hand: ByBlock
    pair_lists: PairLists | None = None

    def weigh(self, key: str, block: range) -> Output:
        """The lists by the evidence on pairs alone."""
        queries, lists = self.searched(block)
        weighed = self.gallery.weigher.weigh(queries[:, None], lists.leaves, lists.scores)
        return Output([key], vars(Ranking(lists.leaves, weighed.scores).sorted()))

    def rank(self, key: str, block: range) -> Output:
        """The lists by all the evidence but the fits. They heed only the pairs that the gallery knows."""
        return Output([key], *self.ranked(np.array(block), self.searched(block)[1]))

    def searched(self, block: range) -> tuple[np.ndarray, Ranking]:
        """The original of each leaf of the block, and that one's list by the hand, without copies."""
        location, original, blocks = self.gallery.location, self.gallery.known.original, list(self.by_hand)
        queries, size = original[block.start : block.stop], len(blocks[0])
        lists = Ranking(*map(Segment.open(location, self.by_hand[block]).read, ("leaves", "scores")))
        for query in np.unique(queries[queries != np.array(block)]).tolist():
            segment, row = Segment.open(location, self.by_hand[blocks[query // size]]), query % size
            for name, values in vars(lists).items():
                values[queries == query] = segment.read(name, row, row + 1)
        return queries, without_copies(lists, queries, original, self.gallery.leaves.shelf)

    def ranked(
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
