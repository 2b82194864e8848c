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


def search(
    gallery: Gallery,
    queries: Queries,
    top: int,
    matrix: np.ndarray | None = None,
    among: np.ndarray | None = None,
    floors: np.ndarray | None = None,
) -> Ranking:
    """Each query's `top` other shelfmarks by the hand, each by its best leaf.

    If there is a `matrix`, the score of every pair goes into it. `among` limits the search to these leaves,
    which are whole shelfmarks' and rise. `floors` has the least score that each query lists.
    """
    shelf, measure = gallery.leaves.shelf, gallery.measure
    searched = shelf if among is None else shelf[among]
    best = TopK(np.where(queries.leaves == NONE, NONE, shelf[queries.leaves]), searched, top, floors)
    own = {name: np.array(values) for name, values in queries.rows.items()}
    for columns in column_blocks(searched):
        rows = take(gallery.rows(), columns if among is None else among[columns])
        scores = gallery.method.score(own, rows, measure)
        best.add(scores, columns)
        if matrix is not None:
            matrix[:, columns] = scores
    found = best.ranking()
    return found if among is None else Ranking(np.append(among, NONE)[found.leaves], found.scores)
