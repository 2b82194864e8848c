"""The search: each query against every leaf of the gallery, keeping its best matches."""

from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays, take
from gdask.matching.gallery import Gallery
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.top_k import TopK, column_blocks


@dataclass(frozen=True)
class Queries:
    """A block of leaves to rank the gallery for."""

    leaves: np.ndarray  # each one's number in the gallery, or NONE for a new photograph
    rows: Arrays

    @classmethod
    def of(cls, gallery: Gallery, block: range) -> "Queries":
        """Some of the gallery's own leaves. Their arrays are read only when they are used."""
        return cls(np.array(block), take(gallery.rows(), slice(block.start, block.stop)))


def search(gallery: Gallery, queries: Queries, top: int, matrix: np.ndarray | None = None) -> Ranking:
    """Each query's `top` other shelfmarks by the hand, each by its best leaf.

    If there is a `matrix`, the score of every pair goes into it.
    """
    shelf, measure = gallery.leaves.shelf, gallery.measure
    best = TopK(np.where(queries.leaves == NONE, NONE, shelf[queries.leaves]), shelf, top)
    own = {name: np.array(values) for name, values in queries.rows.items()}
    for columns in column_blocks(shelf):
        scores = gallery.method.score(own, take(gallery.rows(), columns), measure)
        best.add(scores, columns)
        if matrix is not None:
            matrix[:, columns] = scores
    return best.ranking()
