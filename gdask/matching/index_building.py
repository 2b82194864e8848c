"""Builds the index, and tunes it against the exact search of some of the collection's own leaves."""

from dataclasses import replace
from math import ceil, isqrt

import numpy as np
from scipy.sparse import csr_array

from gdask.arrays import Arrays, concatenate, take
from gdask.handwriting.score import score_pairs
from gdask.handwriting.sketches import directions, fit_basis, sketched
from gdask.handwriting.vlad import unit
from gdask.matching.gallery import Gallery
from gdask.matching.index import CELL, Index
from gdask.matching.ranking import NONE, Ranking

BASIS_LEAVES = 4096
PIVOT_SHARE, LEAST_PIVOTS = 1 / 16, 4096
LEAST_PIVOTS_A_CELL, ROUNDS = 16, 6
CENTRE_LENGTH = 500
AT_ONCE = 4096  # rows
# Of the first matches of the exact search, the cells and the threshold may each lose this share.
FIRST_MATCHES, LOST = 20, 0.003
# Thresholds are only estimates, so a query gets this many candidates for each place in its list.
SURPLUS = 1.25
# What scoring a sketch and a candidate cost, against a pair of the exact search.
SKETCH_COST, CANDIDATE_COST = 0.12, 4


def build_index(gallery: Gallery) -> Index:
    """Fit the sketches and the cells to a sample of the leaves."""
    count = len(gallery.leaves)
    drawn = np.random.default_rng(0).permutation(count)[: max(int(PIVOT_SHARE * count), LEAST_PIVOTS)]
    basis = fit_basis(gallery.rows()["vector"][np.sort(drawn[:BASIS_LEAVES])])
    blocks = np.array_split(np.sort(drawn), ceil(len(drawn) / AT_ONCE))
    pivots = concatenate([sketched(take(gallery.rows(), block), basis) for block in blocks])
    cells = max(min(2 * isqrt(count), len(drawn) // LEAST_PIVOTS_A_CELL), 1)
    return Index(basis, _centres(directions(pivots), cells), {}).with_pivots(pivots)


def tuned(index: Index, gallery: Gallery, queries: np.ndarray, exact: Ranking, top: int) -> Index:
    """The index with the least reach and rank that find the `exact` first matches, and fill `top` places."""
    weights, pivots = gallery.measure["weights"], len(index.pivots[CELL])
    rows, ranks = np.nonzero(exact.leaves[:, :FIRST_MATCHES] != NONE)
    own, matches = (_sketches(index, gallery, each) for each in (queries, exact.leaves[rows, ranks]))
    depths, least = index.depths(own), min(ceil(SURPLUS * top * pivots / len(gallery.leaves)), pivots)
    index = replace(index, reach=max(_enough(depths[rows, matches[CELL]]), least))

    rough = score_pairs(own, matches, np.stack([rows, np.arange(len(rows))], axis=1), weights)
    rivals = index.pivot_scores(own, depths, weights)
    ahead = [np.count_nonzero(rivals[row] > each) for row, each in zip(rows, rough, strict=True)]
    return replace(index, rank=max(_enough(np.array(ahead)), least))


def relative_cost(index: Index) -> float:
    """About what a search with the index costs, as a share of the exact one's."""
    return (SKETCH_COST * index.reach + CANDIDATE_COST * index.rank) / len(index.pivots[CELL])


def _enough(depths: np.ndarray) -> int:
    return int(np.quantile(depths, 1 - LOST, method="higher")) + 1 if len(depths) else 1


def _sketches(index: Index, gallery: Gallery, leaves: np.ndarray) -> Arrays:
    blocks = np.array_split(leaves, len(leaves) // AT_ONCE + 1)
    return concatenate([index.sketch(take(gallery.rows(), block)) for block in blocks])


def _centres(points: np.ndarray, count: int) -> np.ndarray:
    """Spherical k-means, from seeded random points."""
    points = unit(points.astype(np.float32))
    centres = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    for _ in range(ROUNDS):
        blocks = np.array_split(points, len(points) // AT_ONCE + 1)
        nearest = np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])
        members = csr_array(
            (np.ones(len(points), np.float32), (nearest, np.arange(len(points)))), (count, len(points))
        )
        centres = unit(members @ points + centres / 100)  # An empty cell stays where it is.
    return np.clip(np.rint(CENTRE_LENGTH * centres), -127, 127).astype(np.int8)
