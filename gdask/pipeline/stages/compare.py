"""The compare stage: searches all pairs in blocks, ranks each query's best, and stores their log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from gdask.annotations.known_joins import KnownJoins
from gdask.evidence.combined import evidence_for
from gdask.matching.calibration import Calibration, calibrate, histogram
from gdask.matching.gallery import Gallery
from gdask.matching.rank_query import FirstPass, rank_query
from gdask.matching.search import Queries, search
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.describe import Described
from gdask.pipeline.stages.train_on_joins import train_measure
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import Segment

# A block's size depends on the number of leaves alone, since scores may differ in their last bits with it.
LEAST_BLOCK, MOST_BLOCK, LEAST_BLOCKS = 64, 1024, 16
MOST_MATRIX_BLOCK = 1 << 26  # scores
PASSES = 3  # Each query is searched, ranked and calibrated.


@dataclass(frozen=True)
class Compared:
    """The compare stage's segments, and what is needed to go on from them."""

    key: str
    gallery: Gallery
    blocks: list[range]
    first_pass: FirstPass
    compare: list[str]
    calibrate: list[str]
    calibration: Calibration


def compare_leaves(job: Job, described: Described, known: KnownJoins, cache: LocalCache) -> Compared:
    """Give every leaf its ranked list, computing only the blocks that the store lacks."""
    count, settings = len(described.leaves), job.config.compare
    job.progress.begin("compare", PASSES * count)
    measure = train_measure(job, described, known)
    evidence = evidence_for(job.config.method)
    gallery = Gallery(job.location, evidence, described.leaves.segment.path, measure.path, cache)
    to_evidence = Calibration(*measure.read("to_evidence").tolist())
    blocks = _query_blocks(count, settings.keep_matrix)

    def calibration_of(segments: Sequence[Segment]) -> Calibration:
        return calibrate(np.sum([each.about["histogram"] for each in segments], axis=0), count, to_evidence)

    key = job.key("search", measure.keys)
    work = partial(_search, gallery, settings.top, settings.keep_matrix, to_evidence)
    searched = for_each_block(job, "compare", "search", key, blocks, work)
    first_pass = FirstPass(_paths(searched), calibration_of(searched), settings.top, settings.neighbours)

    key = job.key("compare", key)
    work = partial(_rank, gallery, first_pass, to_evidence)
    ranked = for_each_block(job, "compare", "compare", key, blocks, work)
    calibration = calibration_of(ranked)

    key = job.key("calibrate", key)
    work = partial(_calibrate, job.location, dict(zip(blocks, _paths(ranked), strict=True)), calibration)
    calibrated = for_each_block(job, "compare", "calibrate", key, blocks, work)
    job.progress.finish(
        "compare", sum(each.cpu_seconds for each in (measure, *searched, *ranked, *calibrated))
    )
    return Compared(key, gallery, blocks, first_pass, _paths(ranked), _paths(calibrated), calibration)


def _query_blocks(count: int, keep_matrix: bool) -> list[range]:
    size = min(max(ceil(count / LEAST_BLOCKS), LEAST_BLOCK), MOST_BLOCK)
    size = min(size, max(MOST_MATRIX_BLOCK // count, 1)) if keep_matrix else size
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _paths(segments: Sequence[Segment]) -> list[str]:
    return [segment.path for segment in segments]


def _search(
    gallery: Gallery, top: int, keep_matrix: bool, to_evidence: Calibration, key: str, block: range
) -> Output:
    matrix = np.empty((len(block), len(gallery.leaves)), np.float32) if keep_matrix else None
    best = search(gallery, Queries.of(gallery, block), top, matrix)
    arrays = {"leaves": best.leaves, "scores": best.scores} | ({} if matrix is None else {"matrix": matrix})
    return Output([key], arrays, {"histogram": histogram(best.scores, to_evidence)})


def _rank(
    gallery: Gallery, first_pass: FirstPass, to_evidence: Calibration, key: str, block: range
) -> Output:
    best, duplicates = rank_query(gallery, first_pass, Queries.of(gallery, block))
    pairs = [(query, leaf) for query, leaves in zip(block, duplicates, strict=True) for leaf in leaves]
    arrays = {"leaves": best.leaves, "scores": best.scores, "duplicates": np.reshape(pairs, (-1, 2))}
    return Output([key], arrays, {"histogram": histogram(best.scores, to_evidence)})


def _calibrate(
    location: Location, ranked: dict[range, str], calibration: Calibration, key: str, block: range
) -> Output:
    return Output(
        [key], {"log_odds": calibration.log_odds(Segment.open(location, ranked[block]).read("scores"))}
    )
