"""The stage that scores all pairs in blocks, keeps each query's best, and turns scores into probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from gdask.annotations.known_joins import KnownJoins
from gdask.arrays import take
from gdask.fingerprints import fingerprint
from gdask.handwriting.methods import method_for
from gdask.matching.calibration import Calibration, calibrate, histogram
from gdask.matching.neighbours import with_neighbours
from gdask.matching.scoring import Scorer, duplicates
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.describe import Described
from gdask.pipeline.stages.train import train_measure
from gdask.store.local_cache import LocalCache
from gdask.store.segments import Segment

# A block's size depends on the number of leaves alone, since scores may differ in their last bits with it.
LEAST_BLOCK, MOST_BLOCK, LEAST_BLOCKS = 64, 1024, 16
MOST_MATRIX_BLOCK = 1 << 26  # scores


@dataclass(frozen=True)
class Compared:
    key: str
    scorer: Scorer
    blocks: list[range]
    search: list[str]
    compare: list[str]
    search_calibration: Calibration
    calibration: Calibration


def compare_leaves(job: Job, described: Described, known: KnownJoins, copies: LocalCache) -> Compared:
    count, settings = len(described.leaves), job.config.compare
    job.progress.begin("compare", 2 * count)  # Each query is searched, then refined.
    measure = train_measure(job, described, known)
    scorer = Scorer(
        job.location, method_for(job.config.method), described.leaves.segment.path, measure.path, copies
    )
    to_evidence = Calibration(*measure.read("to_evidence").tolist())
    size = min(max(ceil(count / LEAST_BLOCKS), LEAST_BLOCK), MOST_BLOCK)
    size = min(size, max(MOST_MATRIX_BLOCK // count, 1)) if settings.keep_matrix else size
    blocks = [range(start, min(start + size, count)) for start in range(0, count, size)]

    def calibration(segments: Sequence[Segment]) -> Calibration:
        return calibrate(np.sum([each.about["histogram"] for each in segments], axis=0), count, to_evidence)

    key = fingerprint("search", measure.keys, settings.top, settings.keep_matrix)
    search = partial(_search, scorer, settings.top, settings.keep_matrix, to_evidence)
    searched = for_each_block(job, "compare", "search", key, blocks, search)
    search_paths, search_calibration = [segment.path for segment in searched], calibration(searched)

    key = fingerprint("compare", key, settings.neighbours)
    refine = partial(
        _refine, scorer, search_paths, search_calibration if settings.neighbours else None, to_evidence
    )
    refined = for_each_block(job, "compare", "compare", key, blocks, refine)
    job.progress.finish("compare", sum(segment.cpu_seconds for segment in (measure, *searched, *refined)))
    paths = [segment.path for segment in refined]
    return Compared(key, scorer, blocks, search_paths, paths, search_calibration, calibration(refined))


def _search(
    scorer: Scorer, top: int, keep_matrix: bool, to_evidence: Calibration, key: str, block: range
) -> Output:
    queries = np.array(block)
    matrix = np.empty((len(block), len(scorer.leaves)), np.float32) if keep_matrix else None
    best = scorer.search(take(scorer.rows(), queries), scorer.leaves.shelf[queries], top, matrix)
    arrays = {"leaves": best.leaves, "scores": best.scores} | ({} if matrix is None else {"matrix": matrix})
    return Output([key], arrays, {"histogram": histogram(best.scores, to_evidence)})


def _refine(
    scorer: Scorer,
    search: list[str],
    neighbours: Calibration | None,
    to_evidence: Calibration,
    key: str,
    block: range,
) -> Output:
    queries = np.array(block)
    everyone = scorer.copies.ranking(scorer.leaves, search)
    best = everyone[queries]
    thumbnails = scorer.thumbnails()
    copies = [duplicates(thumbnails[query], best.leaves[row], thumbnails) for row, query in enumerate(block)]
    pairs = [(query, leaf) for query, leaves in zip(block, copies, strict=True) for leaf in leaves]
    if neighbours:
        best = with_neighbours(queries, best, everyone, scorer.leaves.shelf, neighbours, copies)
    arrays = {"leaves": best.leaves, "scores": best.scores, "duplicates": np.reshape(pairs, (-1, 2))}
    return Output([key], arrays, {"histogram": histogram(best.scores, to_evidence)})
