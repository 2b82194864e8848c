"""Builds graphs of log-odds from the ranked lists: one for each query, and one for the collection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gdask.arrays import offsets
from gdask.grouping.candidates import Candidates, candidates_of
from gdask.grouping.components import components
from gdask.grouping.groups import split_groups
from gdask.grouping.joins import partition
from gdask.grouping.listed_pairs import ABSENT, listed_pairs, once, repulsive_share
from gdask.grouping.look_up import Lists, link_scores, possible_components
from gdask.grouping.split_graphs import SplitGraphs
from gdask.grouping.symmetry import ROUNDING
from gdask.grouping.weights import KNOWN_LINK
from gdask.matching.calibration import Calibration
from gdask.matching.constraints import JOIN, Constraints
from gdask.matching.heads import Heads
from gdask.matching.ranking import NONE, Ranking

if TYPE_CHECKING:
    from gdask.matching.gallery import Gallery

# Up to this size, a cluster that involves shelfmarks of several leaves has its unlisted pairs scored.
MAX_RESCORED = 2000
QUERIES_AT_ONCE = 4096
# Queries are grouped in batches of at most so many links.
LINKS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class MatchGraph:
    """The links among a collection's leaves: their ranked lists, and the pairs that are constrained."""

    ranking: Ranking
    shelf: np.ndarray
    calibration: Calibration
    constraints: Constraints
    # Scores all pairs of some leaves afresh. A list names only the best leaf of each shelfmark.
    score_among: Callable[[np.ndarray], np.ndarray]
    heads: Heads

    @classmethod
    def of(cls, gallery: "Gallery", compare_paths: Sequence[str], calibration: Calibration) -> "MatchGraph":
        """The graph of a run's stored lists."""
        ranking, constraints = gallery.ranking(compare_paths), gallery.constraints(compare_paths)
        heads = gallery.heads(compare_paths, calibration)
        return cls(ranking, gallery.leaves.shelf, calibration, constraints, gallery.scores_among, heads)

    def groups(self, query: int, own: Ranking, least_score: float | None) -> tuple[np.ndarray, np.ndarray]:
        """A query's groups: a row of (group from 1, leaf) for each member of each, and its belief."""
        _, members, beliefs = self.groups_of(np.array([query]), own, least_score)
        return members, beliefs

    def groups_of(
        self, queries: np.ndarray, own: Ranking, least_score: float | None
    ) -> tuple[np.ndarray, ...]:
        """How many members each query's groups have, and then what `groups` gives, for each in turn."""
        leaves, graphs, to_query = self._split(queries, own, least_score)
        if (batches := min(int(graphs.link_starts[-1]) // LINKS_AT_ONCE + 1, len(queries))) > 1:
            parts = np.array_split(np.arange(len(queries)), batches)
            found = [self.groups_of(queries[some], own[some], least_score) for some in parts]
            return tuple(map(np.concatenate, zip(*found, strict=True)))
        numbers, members, beliefs = split_groups(graphs, self._log_odds(graphs, leaves, to_query))
        counts = np.bincount(graphs.graphs[members], minlength=len(queries))
        return counts, np.stack([numbers, leaves[members]], axis=1), beliefs

    def query_graphs(
        self, queries: np.ndarray, own: Ranking, least_score: float | None
    ) -> tuple[np.ndarray, SplitGraphs, np.ndarray]:
        """The leaf of each vertex, the queries' graphs, and each link's log-odds. A query may be NONE.

        Candidates that attract nothing are left out.
        """
        leaves, graphs, to_query = self._split(queries, own, least_score)
        return leaves, graphs, self._log_odds(graphs, leaves, to_query)

    def _split(
        self, queries: np.ndarray, own: Ranking, least_score: float | None
    ) -> tuple[np.ndarray, SplitGraphs, np.ndarray]:
        """As `query_graphs`, but with each vertex's log-odds with its query. No link is laid out yet."""
        candidates = candidates_of(queries, own, least_score, self.shelf, self.constraints)
        to_query = self.calibration.log_odds(candidates.scores)
        labels = self._components(candidates, to_query > 0)
        is_kept = np.bincount(labels)[labels] > 1
        is_kept[candidates.starts[:-1]] = True
        kept = np.flatnonzero(is_kept)
        leaves, labels = candidates.leaves[kept], labels[kept]
        graphs = SplitGraphs(
            np.searchsorted(kept, candidates.starts), np.unique(labels, return_inverse=True)[1]
        )
        return leaves, graphs, to_query[kept]

    def _components(self, candidates: Candidates, is_drawn: np.ndarray) -> np.ndarray:
        """Labels that are the same wherever attractive links may connect, also through the query."""
        leaves, starts = candidates.leaves, candidates.starts
        tied, joined = np.arange(len(leaves)), np.flatnonzero(self.constraints.join[leaves] >= 0)
        codes = (
            np.searchsorted(starts, joined, "right") * len(self.shelf) + self.constraints.join[leaves[joined]]
        )
        _, firsts, joins = np.unique(codes, True, True)
        tied[joined] = joined[firsts[joins]]
        least = -(self.calibration.intercept + ROUNDING) / self.calibration.slope
        return possible_components(leaves, starts, tied, is_drawn, least, *self._lists)

    def _log_odds(self, graphs: SplitGraphs, leaves: np.ndarray, to_query: np.ndarray) -> np.ndarray:
        scores, is_unlisted = link_scores(graphs, np.where(graphs.is_query, NONE, leaves), self._lists)
        later, earlier = graphs.ends
        log_odds = np.where(scores > -np.inf, self.calibration.log_odds(scores), np.float32(ABSENT))
        of_query = np.flatnonzero(graphs.is_query[earlier])
        log_odds[of_query], is_unlisted[of_query] = to_query[later[of_query]], False
        for links, vertices, ends in graphs.by_graph(np.flatnonzero(is_unlisted & (log_odds > 0))):
            fresh = self.calibration.log_odds(self.score_among(leaves[vertices]))
            log_odds[links] = np.minimum(log_odds[links], np.minimum(fresh, fresh.T)[tuple(ends)])
        is_involved = self.constraints.involves(leaves)
        some = np.flatnonzero(is_involved[later] & is_involved[earlier])
        flags = self.constraints.of(leaves[later[some]], leaves[earlier[some]])
        log_odds[some[flags > 0]] = _fixed(flags[flags > 0])
        return log_odds

    @cached_property
    def _lists(self) -> Lists:
        vertex_of = np.full(self.shelf[-1] + 1, NONE, np.int32)
        return Lists(*self.heads, self.ranking.leaves, self.ranking.scores, self.shelf, vertex_of)

    def joins(self) -> np.ndarray:
        """Each leaf's part of one consistent partition. A copy is in its original's."""
        count, share = len(self.shelf), repulsive_share(len(self.shelf))
        pairs, log_odds = self._with_known(*self.listed_pairs())
        first, second = pairs.T.copy()
        clusters = components(count, first, second, log_odds > 0)
        # No part spans two clusters, so the repulsive pairs between them, which are nearly all, are left out.
        pairs, log_odds = self._with_known(*self.listed_pairs(repulsive=share, within=clusters))
        more_pairs, more_odds = self._unlisted_pairs(clusters, share)
        pairs, log_odds = once([pairs, *more_pairs], [log_odds, *more_odds], count)
        parts = partition(count, pairs[:, 0], pairs[:, 1], log_odds, ABSENT)
        return np.unique(parts[self.constraints.original], return_inverse=True)[1].astype(parts.dtype)

    def listed_pairs(
        self, *, repulsive: int = 0, first: int = 0, within: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """See `listed_pairs`. Pairs that hold a copy are left out."""
        spans = (
            slice(start, start + QUERIES_AT_ONCE) for start in range(0, len(self.shelf), QUERIES_AT_ONCE)
        )
        blocks = (Ranking(self.ranking.leaves[span], self.ranking.scores[span]) for span in spans)
        pairs, scores = listed_pairs(
            blocks, self.calibration, repulsive=repulsive, first=first, within=within
        )
        kept = self.constraints.are_originals(pairs)
        return pairs.compress(kept, axis=0), scores[kept]

    def _with_known(self, pairs: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These pairs and the constrained ones, and their log-odds. What is known overrules a score."""
        fixed, flags = self.constraints.links()
        return once([fixed, pairs], [_fixed(flags), self.calibration.log_odds(scores)], len(self.shelf))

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
