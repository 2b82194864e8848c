"""The group stage: finds every query's groups, then the collection's joins and its best unknown pairs."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gdask.arrays import offsets
from gdask.grouping.graphs import MatchGraph
from gdask.matching.constraints import DUPLICATE
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.compare import Compared
from gdask.store.segments import Segment

# Discoveries are drawn from the likely pairs and the first of each list, which leaves enough to filter.
DISCOVERIES_A_QUERY, MOST_DISCOVERIES = 20, 1_000_000


@dataclass(frozen=True)
class Grouped:
    """The group stage's segments."""

    group: list[str]
    joins: Segment


def group_leaves(job: Job, compared: Compared) -> Grouped:
    """Group the blocks of queries that the store lacks, and partition the collection."""
    job.progress.begin("group", compared.blocks[-1].stop)
    least_score = job.config.group.least_score
    key = job.key("group", compared.key)
    work = partial(_group, compared, least_score)
    segments = for_each_block(job, "group", "group", key, compared.blocks, work)
    joins_key = job.key("joins", compared.key)
    joins = job.ensure("group", "joins", joins_key, partial(_joins, compared, joins_key))
    job.progress.finish("group", sum(segment.cpu_seconds for segment in (*segments, joins)))
    return Grouped([segment.path for segment in segments], joins)


def _group(compared: Compared, least_score: float | None, key: str, block: range) -> Output:
    graph = MatchGraph.of(compared.gallery, compared.compare, compared.calibration)
    found = [graph.groups(query, graph.ranking[query : query + 1], least_score) for query in block]
    members, beliefs = zip(*found, strict=True)
    starts = offsets(np.array([len(each) for each in members]))
    return Output(
        [key], {"starts": starts, "members": np.concatenate(members), "beliefs": np.concatenate(beliefs)}
    )


def _joins(compared: Compared, key: str) -> Output:
    graph = MatchGraph.of(compared.gallery, compared.compare, compared.calibration)
    labels = graph.joins()
    # Leaves of one shelfmark that resemble only each other are no news.
    shelfmarks = np.bincount(np.unique(np.stack([labels, graph.shelf], axis=1), axis=0)[:, 0])
    labels = np.where(shelfmarks[labels] > 1, labels, -1)

    pairs, scores = graph.listed_pairs(first=DISCOVERIES_A_QUERY)
    constraints = graph.constraints.flags.tocoo()

    def shelfmark_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return graph.shelf[first].astype(np.int64) * len(graph.shelf) + graph.shelf[second]

    codes = shelfmark_pairs(*pairs.T)
    best = np.sort(np.unique(codes, return_index=True)[1])
    best = best[~np.isin(codes[best], shelfmark_pairs(constraints.row, constraints.col))][:MOST_DISCOVERIES]
    about = {"joins": int((shelfmarks > 1).sum()), "leaves": int((labels >= 0).sum())}
    duplicates = np.stack([constraints.row, constraints.col], axis=1)[constraints.data & DUPLICATE > 0]
    arrays = {
        "labels": labels,
        "pairs": pairs[best],
        "scores": scores[best],
        "log_odds": compared.calibration.log_odds(scores[best]),
        "duplicates": duplicates,
    }
    return Output([key], arrays, about)
