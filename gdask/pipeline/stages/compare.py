"""The compare stage: searches all new pairs by the hand, then ranks each query's best by all the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from gdask.annotations.known_joins import KnownJoins
from gdask.arrays import Arrays
from gdask.config import CompareSettings
from gdask.fingerprints import fingerprint
from gdask.handwriting.methods import method_for
from gdask.matching.calibration import Calibration
from gdask.matching.duplicates import find_duplicates
from gdask.matching.gallery import Gallery
from gdask.matching.indexed_search import indexed_search
from gdask.matching.rank_query import PairLists
from gdask.matching.search import Queries, search
from gdask.matching.updated_search import (
    EarlierSearch,
    Search,
    cleared_of_duplicates,
    updated_search,
    with_spare,
)
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.describe import Described
from gdask.pipeline.stages.index import ensure_index, pays
from gdask.pipeline.stages.learn import keep_records, kinds_left_out, learn_weights
from gdask.pipeline.stages.rank import Ranker
from gdask.pipeline.stages.train_on_joins import train_measure
from gdask.store.local_cache import LocalCache
from gdask.store.manifest import Paths
from gdask.store.segments import Segment

# A block's size depends on the number of leaves alone, since scores may differ in their last bits with it.
LEAST_BLOCK, MOST_BLOCK, LEAST_BLOCKS = 64, 1024, 16
MOST_MATRIX_BLOCK = 1 << 26  # scores
PASSES = 3  # Each query is searched, weighed and ranked.


@dataclass(frozen=True)
class Compared:
    """The compare stage's segments, and what is needed to go on from them."""

    key: str
    known: str  # the key of the known pairs, which the lists heed only after `amend_lists`
    gallery: Gallery
    blocks: list[range]
    search: list[str]
    weigh: list[str]  # none without rescoring with neighbours
    compare: list[str]
    calibration: Calibration
    index: str = ""
    before_fits: list[str] = field(default_factory=list)  # `compare` before it was amended, if it was

    @property
    def paths(self) -> dict[str, Any]:
        """Its fields of the run's Paths."""
        gallery = self.gallery
        return {
            "leaves": gallery.leaves_path,
            "measure": gallery.measure_path,
            "records": gallery.records_path,
            "learn": gallery.learned_path,
            "index": self.index,
            "search": self.search,
            "weigh": self.weigh,
            "compare": self.compare,
            "before_fits": self.before_fits,
            "block": len(self.blocks[0]),
        }


def compare_leaves(
    job: Job, described: Described, records: Arrays, known: KnownJoins, cache: LocalCache, earlier: Paths
) -> Compared:
    """Give every leaf its ranked list, computing only the blocks that the store lacks.

    `earlier` is the run before, if it had the same model. What it has searched is not searched again.
    """
    count, settings = len(described.leaves), job.config.compare
    kinds_left_out(job, records)  # A mistyped name is refused before the search.
    job.progress.begin("compare", (PASSES - (not settings.neighbours)) * count)
    measure, recorded = train_measure(job, described, known, earlier.measure), keep_records(job, records)
    method, blocks = method_for(job.config.method), _query_blocks(count, settings.keep_matrix)
    gallery = Gallery(job.location, method, described.leaves.segment.path, measure.path, cache, recorded.path)

    index = ensure_index(job, gallery, measure, described.key, earlier.index)
    used = [index] if index and pays(index) else []
    basis = job.key("search", measure.about["trained"], *(each.keys for each in used))
    key, searcher = (
        job.key("search", basis, described.key),
        partial(indexed_search, used[0].path) if used else search,
    )
    work = partial(_search, gallery, settings, basis, _earlier_search(job, earlier, basis), searcher)
    searched = for_each_block(job, "compare", "search", key, blocks, work)
    by_hand = dict(zip(blocks, _paths(searched), strict=True))

    inputs = fingerprint(key, recorded.keys)
    learned = learn_weights(job, gallery, records, _paths(searched), inputs, measure, earlier.learn)
    gallery, calibration = (
        replace(gallery, learned_path=learned.path),
        Calibration(*learned.about["calibration"]),
    )

    weighed, ranker = [], Ranker(replace(gallery, measure_path=""), by_hand)
    if settings.neighbours:
        weighed = for_each_block(
            job, "compare", "weigh", job.key("weigh", learned.keys), blocks, ranker.weigh
        )
        ranker = replace(ranker, pair_lists=PairLists(_paths(weighed), calibration))
    key = job.key("compare", learned.keys)
    ranked = for_each_block(job, "compare", "compare", key, blocks, ranker.rank)
    job.progress.finish(
        "compare", sum(each.cpu_seconds for each in (measure, *used, *searched, learned, *weighed, *ranked))
    )
    return Compared(
        key,
        measure.about["known"],
        gallery,
        blocks,
        _paths(searched),
        _paths(weighed),
        _paths(ranked),
        calibration,
        index.path if index else "",
    )


def _query_blocks(count: int, keep_matrix: bool) -> list[range]:
    size = min(max(ceil(count / LEAST_BLOCKS), LEAST_BLOCK), MOST_BLOCK)
    size = min(size, max(MOST_MATRIX_BLOCK // count, 1)) if keep_matrix else size
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _paths(segments: Sequence[Segment]) -> list[str]:
    return [segment.path for segment in segments]


def _earlier_search(job: Job, earlier: Paths, basis: str) -> EarlierSearch | None:
    segments = [job.inventory.segments.get(path) for path in earlier.search]
    is_whole = earlier.leaves in job.inventory.segments and not job.config.compare.keep_matrix
    if is_whole and all(each and each.about.get("basis") == basis for each in segments):
        return EarlierSearch(earlier.leaves, earlier.search, earlier.block)
    return None


def _search(
    gallery: Gallery,
    settings: CompareSettings,
    basis: str,
    earlier: EarlierSearch | None,
    search: Search,
    key: str,
    block: range,
) -> Output:
    top = settings.top
    matrix = np.empty((len(block), len(gallery.leaves)), np.float32) if settings.keep_matrix else None
    if earlier:
        best = updated_search(gallery, block, top, earlier, search)
        cleared = cleared_of_duplicates(gallery, block, earlier).tolist()
    else:
        best = search(
            gallery,
            Queries.of(gallery, block),
            with_spare(top),
            **({} if matrix is None else {"matrix": matrix}),
        )
        cleared = [[]] * len(block)
    thumbnails = gallery.thumbnails()
    duplicates = [
        (query, leaf)
        for query, listed, strangers in zip(block, best.leaves[:, :top], cleared, strict=True)
        for leaf in find_duplicates(thumbnails[query], listed, thumbnails, strangers)
    ]
    arrays = {"duplicates": np.reshape(duplicates, (-1, 2))} | ({} if matrix is None else {"matrix": matrix})
    for name, values in vars(best).items():
        arrays[name], arrays[f"spare_{name}"] = values[:, :top], values[:, top:]
    return Output([key], arrays, {"basis": basis})
