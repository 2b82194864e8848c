"""Builds graphs of log-odds from the ranked lists: one for each query, and one for the collection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gdask.arrays import offsets
from gdask.grouping.components import components
from gdask.grouping.groups import query_groups
from gdask.grouping.joins import partition
from gdask.grouping.listed_pairs import ABSENT, listed_pairs, once, repulsive_share
from gdask.grouping.look_up import look_up, possible_components
from gdask.grouping.symmetry import ROUNDING
from gdask.grouping.weights import KNOWN_LINK
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import DUPLICATE, JOIN, Constraints
from gdask.matching.ranking import NONE, Ranking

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
        numbers, members, beliefs = query_groups(graph)
        return np.stack([numbers, vertices[members]], axis=1), beliefs

    def query_graph(
        self, query: int, own: Ranking, least_score: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The vertices' leaves, the query (perhaps NONE) first, and their log-odds. `own` has one row.

        Candidates that attract nothing are left out, and pairs that no attractive links connect are ABSENT.
        """
        candidates, scores, is_partner = self._candidates(query, own, least_score)
        to_query = self.calibration.log_odds(scores)
        is_drawn = is_partner | (to_query > 0)
        labels = self._components(candidates, is_drawn)
        kept = is_drawn | (np.bincount(labels)[labels] > 1)
        vertices = np.concatenate([[query], candidates[kept]])
        graph = np.zeros((len(vertices),) * 2, np.float32)
        graph[0, 1:] = graph[1:, 0] = to_query[kept]
        graph[1:, 1:] = self._log_odds_among(candidates[kept], labels[kept])
        first, second, flags = self.constraints.among(vertices)
        graph[first, second] = _fixed(flags)
        return vertices, graph

    def _candidates(self, query: int, own: Ranking, least_score: float | None) -> tuple[np.ndarray, ...]:
        """A leaf for each shelfmark, its score, and whether it is a known partner. Those come first."""
        chosen = own.scores[0] > (-np.inf if least_score is None else least_score)
        chosen &= self.constraints.of(np.full(len(chosen), query), own.leaves[0]) & DUPLICATE == 0
        candidates, scores = own.leaves[0, chosen], own.scores[0, chosen]
        partners = known = self.constraints.partners(query)
        if len(known):
            partners = known[np.unique(self.shelf[known], return_index=True)[1]]
            if len(partners) > MOST_PARTNERS:
                partners = partners[np.argsort(~np.isin(partners, candidates), kind="stable")[:MOST_PARTNERS]]
            others = ~np.isin(self.shelf[candidates], self.shelf[known])
            candidates = np.concatenate([partners, candidates[others]]).astype(np.int32)
            scores = np.concatenate([np.zeros(len(partners), np.float32), scores[others]])
        return candidates, scores, np.arange(len(candidates)) < len(partners)

    def _components(self, candidates: np.ndarray, is_drawn: np.ndarray) -> np.ndarray:
        """Labels that are the same wherever attractive links may connect, also through the query."""
        tied = np.arange(len(candidates))
        if self.constraints.involves(candidates).any():
            _, firsts, joins = np.unique(self.constraints.join[candidates], True, True)
            tied = np.where(self.constraints.join[candidates] < 0, tied, firsts[joins])
        drawn = tied[is_drawn]
        tied[drawn] = drawn[:1]
        least = -(self.calibration.intercept + ROUNDING) / self.calibration.slope
        return possible_components(candidates, tied, least, *self._lists)

    def _log_odds_among(self, leaves: np.ndarray, labels: np.ndarray) -> np.ndarray:
        scores, unlisted = look_up(leaves, labels, *self._lists)
        log_odds = np.where(scores > -np.inf, self.calibration.log_odds(scores), np.float32(ABSENT))
        if (doubtful := unlisted & (log_odds > 0)).any():
            some = np.flatnonzero(doubtful.any(axis=0))
            block = np.ix_(some, some)
            fresh = np.minimum(log_odds[block], self.calibration.log_odds(self.score_among(leaves[some])))
            log_odds[block] = np.where(doubtful[block], np.minimum(fresh, fresh.T), log_odds[block])
        return log_odds

    @cached_property
    def _lists(self) -> tuple[np.ndarray, ...]:
        """The last arguments of the kernels that look into the lists."""
        vertex_of = np.full(self.shelf[-1] + 1, NONE, np.int16)
        return self.ranking.leaves, self.ranking.scores, self.shelf, vertex_of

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
        sizes = np.bincount(clusters)
        order, starts = np.argsort(clusters, kind="stable"), offsets(sizes)
        for cluster in np.unique(clusters[several]):
            if 2 < sizes[cluster] <= MAX_RESCORED:
                members = order[starts[cluster] : starts[cluster + 1]]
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
