"""The stage that finds every query's groups, then the collection's joins and its best unknown pairs."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gdask.arrays import offsets
from gdask.fingerprints import fingerprint
from gdask.matching.constraints import DUPLICATE
from gdask.matching.scoring import grouped
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.compare import Compared
from gdask.store.segments import Segment

# Discoveries are drawn from the likely pairs and the first of each list, which leaves enough to filter.
DISCOVERIES_A_QUERY, MOST_DISCOVERIES = 20, 1_000_000


@dataclass(frozen=True)
class Grouped:
    group: list[str]
    joins: Segment


def group_leaves(job: Job, compared: Compared) -> Grouped:
    job.progress.begin("group", compared.blocks[-1].stop)
    least_score = job.config.group.least_score
    key = fingerprint("group", compared.key, least_score)
    work = partial(_group, compared, least_score)
    segments = for_each_block(job, "group", "group", key, compared.blocks, work)
    joins_key = fingerprint("joins", compared.key)
    joins = job.ensure("group", "joins", joins_key, partial(_joins, compared, joins_key))
    job.progress.finish("group", sum(segment.cpu_seconds for segment in (*segments, joins)))
    return Grouped([segment.path for segment in segments], joins)


def _group(compared: Compared, least_score: float | None, key: str, block: range) -> Output:
    links = compared.scorer.links(compared.compare, compared.calibration)
    found = [grouped(links, query, links.ranking[query : query + 1], least_score) for query in block]
    members, beliefs = zip(*found, strict=True)
    starts = offsets(np.array([len(each) for each in members]))
    return Output(
        [key], {"starts": starts, "members": np.concatenate(members), "beliefs": np.concatenate(beliefs)}
    )


def _joins(compared: Compared, key: str) -> Output:
    links = compared.scorer.links(compared.compare, compared.calibration)
    labels = links.joins()
    # Leaves of one shelfmark that resemble only each other are no news.
    shelfmarks = np.bincount(np.unique(np.stack([labels, links.shelf], axis=1), axis=0)[:, 0])
    labels = np.where(shelfmarks[labels] > 1, labels, -1)

    pairs, scores = links.listed_pairs(first=DISCOVERIES_A_QUERY)
    constraints = links.constraints.flags.tocoo()

    def shelfmark_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return links.shelf[first].astype(np.int64) * len(links.shelf) + links.shelf[second]

    codes = shelfmark_pairs(*pairs.T)
    best = np.sort(np.unique(codes, return_index=True)[1])
    best = best[~np.isin(codes[best], shelfmark_pairs(constraints.row, constraints.col))][:MOST_DISCOVERIES]
    about = {"joins": int((shelfmarks > 1).sum()), "leaves": int((labels >= 0).sum())}
    duplicates = np.stack([constraints.row, constraints.col], axis=1)[constraints.data & DUPLICATE > 0]
    arrays = {"labels": labels, "pairs": pairs[best], "scores": scores[best], "duplicates": duplicates}
    return Output([key], arrays, about)
