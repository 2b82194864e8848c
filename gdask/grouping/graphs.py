"""Builds graphs of log-odds from the ranked lists: one for each query, and one for the collection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gdask.grouping.components import components
from gdask.grouping.groups import query_groups
from gdask.grouping.joins import partition
from gdask.grouping.listed_pairs import ABSENT, listed_pairs, once, repulsive_share
from gdask.grouping.weights import KNOWN_LINK
from gdask.kernels import kernel
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import DUPLICATE, JOIN, Constraints
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.top_k import listed_count

if TYPE_CHECKING:
    from gdask.matching.gallery import Gallery

# Up to this size, a cluster that involves shelfmarks of several leaves has its unlisted pairs scored.
MAX_RESCORED = 2000
QUERIES_AT_ONCE = 4096
# A query's graph takes in at most so many of its known partners, those that it lists first.
MOST_PARTNERS = 200


@dataclass(frozen=True)
class MatchGraph:
    """The links among a collection's leaves: their ranked lists, and the pairs that are constrained."""

    ranking: Ranking
    shelf: np.ndarray
    calibration: Calibration
    constraints: Constraints
    # Scores all pairs of some leaves afresh. A list names only the best leaf of each shelfmark.
    score_among: Callable[[np.ndarray], np.ndarray]

    @classmethod
    def of(cls, gallery: "Gallery", compare_paths: Sequence[str], calibration: Calibration) -> "MatchGraph":
        """The graph of a run's stored lists."""
        ranking, constraints = gallery.ranking(compare_paths), gallery.constraints(compare_paths)
        return cls(ranking, gallery.leaves.shelf, calibration, constraints, gallery.scores_among)

    def groups(self, query: int, own: Ranking, least_score: float | None) -> tuple[np.ndarray, np.ndarray]:
        """A query's groups: a row of (group from 1, leaf) for each member of each, and its belief."""
        vertices, graph = self.query_graph(query, own, least_score)
        groups = query_groups(graph)
        if not groups:
            return np.zeros((0, 2), np.int32), np.zeros(0, np.float32)
        numbers = np.repeat(np.arange(1, len(groups) + 1), [len(group.members) for group in groups])
        leaves = vertices[np.concatenate([group.members for group in groups])]
        return np.stack([numbers, leaves], axis=1), np.concatenate([group.beliefs for group in groups])

    def query_graph(
        self, query: int, own: Ranking, least_score: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The vertices' leaves, the query (perhaps NONE) first, and their log-odds. `own` has one row."""
        chosen = own.scores[0] > (-np.inf if least_score is None else least_score)
        chosen &= self.constraints.of(np.full(len(chosen), query), own.leaves[0]) & DUPLICATE == 0
        candidates, scores = own.leaves[0, chosen], own.scores[0, chosen]
        if len(known := self.constraints.partners(query)):
            partners = known[np.unique(self.shelf[known], return_index=True)[1]]
            if len(partners) > MOST_PARTNERS:
                partners = partners[np.argsort(~np.isin(partners, candidates), kind="stable")[:MOST_PARTNERS]]
            others = ~np.isin(self.shelf[candidates], self.shelf[known])
            candidates = np.concatenate([partners, candidates[others]]).astype(np.int32)
            scores = np.concatenate([np.zeros(len(partners), np.float32), scores[others]])
        graph = np.zeros((len(candidates) + 1,) * 2, np.float32)
        graph[0, 1:] = graph[1:, 0] = scores
        graph[1:, 1:] = self._scores_among(candidates)
        graph = self.calibration.log_odds(graph)
        vertices = np.concatenate([[query], candidates])
        first, second, flags = self.constraints.among(vertices)
        graph[first, second] = _fixed(flags)
        return vertices, graph

    def _scores_among(self, leaves: np.ndarray) -> np.ndarray:
        scores, unlisted = _look_up(leaves, self.ranking.leaves, self.ranking.scores, self.shelf)
        doubtful = unlisted & (self.calibration.log_odds(scores) > 0)
        if len(some := np.flatnonzero(doubtful.any(axis=0))):
            block = np.ix_(some, some)
            fresh = np.minimum(scores[block], self.score_among(leaves[some]))
            scores[block] = np.where(doubtful[block], np.minimum(fresh, fresh.T), scores[block])
        return scores

    def joins(self) -> np.ndarray:
        """Each leaf's part of one consistent partition. A copy is in its original's."""
        count = len(self.shelf)
        share = repulsive_share(count)
        pairs, scores = self.listed_pairs(repulsive=share)
        log_odds = self.calibration.log_odds(scores)
        fixed, flags = self.constraints.links()
        # Of a pair's several values the first counts.
        pairs, log_odds = once([fixed, pairs], [_fixed(flags), log_odds], count)
        first, second = pairs.T.copy()
        more_pairs, more_odds = self._unlisted_pairs(components(count, first, second, log_odds > 0), share)
        pairs, log_odds = once([pairs, *more_pairs], [log_odds, *more_odds], count)
        parts = partition(count, pairs[:, 0], pairs[:, 1], log_odds, ABSENT)
        return np.unique(parts[self.constraints.original], return_inverse=True)[1].astype(parts.dtype)

    def listed_pairs(self, *, repulsive: int = 0, first: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """See `listed_pairs`. Pairs that hold a copy are left out."""
        starts = range(0, len(self.shelf), QUERIES_AT_ONCE)
        blocks = (self.ranking[start : start + QUERIES_AT_ONCE] for start in starts)
        pairs, scores = listed_pairs(blocks, self.calibration, repulsive=repulsive, first=first)
        kept = self.constraints.is_original[pairs].all(axis=1)
        return pairs[kept], scores[kept]

    def _unlisted_pairs(self, clusters: np.ndarray, share: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        several = np.bincount(self.shelf)[self.shelf] > 1
        pairs, log_odds = [], []
        for members in np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters))[:-1]):
            if 2 < len(members) <= MAX_RESCORED and several[members].any():
                graph = self.calibration.log_odds(self.score_among(members))
                first, second = _best_pairs(graph, share)
                pairs.append(np.stack([members[first], members[second]], axis=1).astype(np.int32))
                log_odds.append(graph[first, second])
        return pairs, log_odds


def _best_pairs(graph: np.ndarray, repulsive: int) -> tuple[np.ndarray, ...]:
    """The attractive pairs, and so many of each vertex's least repulsive."""
    least = np.sort(np.where(graph > 0, -np.inf, graph), axis=1)[:, -min(repulsive, len(graph))]
    return np.nonzero(np.triu(graph >= np.minimum.outer(least, least), 1))


def _fixed(flags: np.ndarray) -> np.ndarray:
    return np.where(flags & JOIN, np.float32(KNOWN_LINK), np.float32(-KNOWN_LINK))


@kernel()
def _look_up(
    vertices: np.ndarray, leaves: np.ndarray, scores: np.ndarray, shelf: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each pair, and whether neither lists the other; then it is the most that it can be."""
    count = len(vertices)
    vertex_of = np.full(shelf[-1] + 1, NONE, np.int16)
    for vertex in range(count):
        vertex_of[shelf[vertices[vertex]]] = vertex
    found, unlisted = np.empty((count, count), np.float32), np.ones((count, count), np.bool_)
    for vertex in range(count):
        its_leaves, its_scores = leaves[vertices[vertex]], scores[vertices[vertex]]
        length = listed_count(its_leaves)
        found[vertex] = its_scores[length - 1] if length else 0
        for rank in range(length):
            other = vertex_of[shelf[its_leaves[rank]]]
            if other != NONE:
                found[vertex, other] = its_scores[rank]
                unlisted[vertex, other] = vertices[other] != its_leaves[rank]
    for one in range(count):
        unlisted[one, one] = False
        for other in range(one):
            ours, theirs = found[one, other], found[other, one]
            if unlisted[one, other] == unlisted[other, one]:
                ours = min(ours, theirs) if unlisted[one, other] else (ours + theirs) / 2
            elif unlisted[one, other]:
                ours = theirs
            found[one, other] = found[other, one] = ours
            unlisted[one, other] = unlisted[other, one] = unlisted[one, other] and unlisted[other, one]
    return found, unlisted
