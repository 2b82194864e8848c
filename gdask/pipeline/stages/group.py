"""The group stage: finds every query's groups, then the collection's joins, scribes and discoveries."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from gdask.arrays import offsets
from gdask.grouping.graphs import MatchGraph
from gdask.grouping.listed_pairs import pair_codes, pairs_by_code, repulsive_share
from gdask.grouping.scribes import scribes_of
from gdask.grouping.sorting import first_mentions
from gdask.matching.calibration import AS_IT_IS
from gdask.matching.constraints import JOIN
from gdask.matching.ranking import Ranking
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.amend import amend_lists
from gdask.pipeline.stages.compare import Compared
from gdask.store.manifest import Paths
from gdask.store.segments import Segment

# Discoveries are drawn from the likely pairs and the first of each list, which leaves enough to filter.
DISCOVERIES_A_QUERY, MOST_DISCOVERIES = 20, 1_000_000
# A pair is proposed from this probability.
PROPOSED = 0.5


@dataclass(frozen=True)
class Grouped:
    """The group stage's segments."""

    compared: Compared  # with the final lists
    group: list[str]
    joins: Segment


def group_leaves(job: Job, first: Compared, fits: str, earlier: Paths) -> Grouped:
    """Amend the `first` lists, find the groups that the store lacks, and partition the collection."""
    job.progress.begin("group", first.blocks[-1].stop)
    compared = amend_lists(job, "group", first, fits, earlier)
    amended = [job.inventory.segments[path] for path in compared.compare if compared.before_fits]
    key = job.key("group", compared.key)
    work = partial(_group, compared, job.config.group.least_score)
    segments = for_each_block(job, "group", "group", key, compared.blocks, work)
    joins_key = job.key("joins", compared.key)
    joins = job.ensure("group", "joins", joins_key, partial(_joins, compared, joins_key))
    job.progress.finish("group", sum(segment.cpu_seconds for segment in (*amended, *segments, joins)))
    return Grouped(compared, [segment.path for segment in segments], joins)


def _group(compared: Compared, least_score: float | None, key: str, block: range) -> Output:
    graph = MatchGraph.of(compared.gallery, compared.compare, compared.calibration)
    own = graph.ranking[block.start : block.stop]
    counts, members, beliefs = graph.groups_of(np.array(block), own, least_score)
    return Output([key], {"starts": offsets(counts), "members": members, "beliefs": beliefs})


def _joins(compared: Compared, key: str) -> Output:
    graph = MatchGraph.of(compared.gallery, compared.compare, compared.calibration)
    parts, count = graph.joins(), len(graph.shelf)
    # Leaves of one shelfmark that resemble only each other are no news, nor are copies, unless known to join.
    known, leaves = graph.constraints, np.arange(count)
    counted = known.is_original | (known.of(leaves, known.original) & JOIN > 0)
    held = np.stack([parts, graph.shelf], axis=1)[counted]
    shelfmarks = np.bincount(held[first_mentions(pair_codes(held, count)), 0])
    labels = np.where(shelfmarks[parts] > 1, parts, -1)
    pairs, scores = _discoveries(graph)
    in_one_hand, scribe_odds = pairs_by_code(
        _scribe_lists(compared), AS_IT_IS, repulsive=repulsive_share(count), first=DISCOVERIES_A_QUERY
    )
    kept = slice(MOST_DISCOVERIES)
    places = np.searchsorted(pair_codes(in_one_hand, count), pair_codes(pairs[kept], count))
    arrays = {
        "labels": labels,
        "scribes": scribes_of(parts, in_one_hand, scribe_odds, graph.constraints),
        "pairs": pairs[kept],
        "scores": scores[kept],
        "scribe_odds": scribe_odds[places],
        "duplicates": np.stack([leaves, known.original], axis=1)[~known.is_original],
    }
    probabilities = compared.calibration.probability(scores)
    proposed = probabilities[probabilities >= PROPOSED]
    about = {
        "joins": int((shelfmarks > 1).sum()),
        "leaves": int((labels >= 0).sum()),
        "proposed_pairs": len(proposed),
        "expected_false": round(float(np.sum(1 - proposed, dtype=float)), 1),
    }
    return Output([key], arrays, about)


def _discoveries(graph: MatchGraph) -> tuple[np.ndarray, np.ndarray]:
    """The best pair of each two shelfmarks of which nothing is known, and its score; best first."""
    pairs, scores = graph.listed_pairs(first=DISCOVERIES_A_QUERY)
    stated = np.concatenate([graph.constraints.links()[0], pairs[graph.constraints.of(*pairs.T) > 0]])
    best = first_mentions(pair_codes(graph.shelf[np.concatenate([stated, pairs])], len(graph.shelf)))
    best = best[best >= len(stated)] - len(stated)
    return pairs.take(best, axis=0), scores[best]


def _scribe_lists(compared: Compared) -> Iterator[Ranking]:
    for path in compared.compare:
        yield Ranking(*map(Segment.open(compared.gallery.location, path).read, ("leaves", "scribe_odds")))
