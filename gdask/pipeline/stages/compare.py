"""The compare stage: searches all new pairs by the hand, then ranks each query's best by all the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from gdask.matching.duplicates import find_duplicates, without_copies
from gdask.matching.gallery import Gallery
from gdask.matching.indexed_search import indexed_search
from gdask.matching.rank_query import PairLists, rank_query
from gdask.matching.ranking import NONE, Ranking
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
from gdask.pipeline.stages.train_on_joins import train_measure
from gdask.store.local_cache import Blocks, LocalCache
from gdask.store.manifest import Paths
from gdask.store.segments import Segment, arrays_of

# A block's size depends on the number of leaves alone, since scores may differ in their last bits with it.
LEAST_BLOCK, MOST_BLOCK, LEAST_BLOCKS = 64, 1024, 16
MOST_MATRIX_BLOCK = 1 << 26  # scores
PASSES = 3  # Each query is searched, weighed and ranked.


@dataclass(frozen=True)
class Compared:
    """The compare stage's segments, and what is needed to go on from them."""

    key: str
    gallery: Gallery
    blocks: list[range]
    search: list[str]
    weigh: list[str]  # none without rescoring with neighbours
    compare: list[str]
    calibration: Calibration
    index: str = ""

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
            "block": len(self.blocks[0]),
        }


@dataclass(frozen=True)
class EarlierLists:
    """The final lists of a run that differs from this one only in which pairs it knew."""

    measure: str  # the segment with its known pairs
    lists: dict[range, str]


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

    weighed, pair_lists = [], None
    if settings.neighbours:
        weighed = for_each_block(
            job, "compare", "weigh", job.key("weigh", learned.keys), blocks, partial(_weigh, gallery, by_hand)
        )
        pair_lists = PairLists(_paths(weighed), calibration)
    key = job.key("compare", learned.keys, measure.about["known"])
    before = _earlier_lists(job, earlier, learned, blocks)
    work = (
        partial(_rank_again, before, gallery, by_hand, pair_lists)
        if before
        else partial(_rank, gallery, by_hand, pair_lists, "")
    )
    ranked = for_each_block(job, "compare", "compare", key, blocks, work)
    job.progress.finish(
        "compare", sum(each.cpu_seconds for each in (measure, *used, *searched, learned, *weighed, *ranked))
    )
    return Compared(
        key,
        gallery,
        blocks,
        _paths(searched),
        _paths(weighed),
        _paths(ranked),
        calibration,
        index.path if index else "",
    )


def rank_with_fits(job: Job, stage: str, compared: Compared, fits: Segment) -> Compared:
    """The same lists, ranked again with the evidence of these fits."""
    key, by_hand = (
        job.key("compare", compared.key, fits.keys),
        dict(zip(compared.blocks, compared.search, strict=True)),
    )
    pair_lists = PairLists(compared.weigh, compared.calibration) if compared.weigh else None
    work = partial(_rank, compared.gallery, by_hand, pair_lists, fits.path)
    return replace(
        compared, key=key, compare=_paths(for_each_block(job, stage, "compare", key, compared.blocks, work))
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


def _earlier_lists(job: Job, earlier: Paths, learned: Segment, blocks: list[range]) -> EarlierLists | None:
    measure = job.inventory.segments.get(earlier.measure)
    if earlier.learn != learned.path or not measure:
        return None
    key = job.key("compare", learned.keys, measure.about["known"])
    keys = {block: fingerprint(key, block.start, block.stop) for block in blocks}
    if not all(each in job.inventory for each in keys.values()):
        return None
    return EarlierLists(measure.path, {block: job.inventory[each].segment for block, each in keys.items()})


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


def _searched(gallery: Gallery, by_hand: dict[range, str], block: range) -> tuple[np.ndarray, Ranking]:
    """The original of each leaf of the block, and that one's list by the hand, without copies."""
    original, size = gallery.known.original, len(next(iter(by_hand)))
    queries, blocks = original[block.start : block.stop], list(by_hand)
    lists = Ranking(*map(Segment.open(gallery.location, by_hand[block]).read, ("leaves", "scores")))
    for query in np.unique(queries[queries != np.array(block)]).tolist():
        segment, row = Segment.open(gallery.location, by_hand[blocks[query // size]]), query % size
        for name, values in vars(lists).items():
            values[queries == query] = segment.read(name, row, row + 1)
    return queries, without_copies(lists, queries, original, gallery.leaves.shelf)


def _weigh(gallery: Gallery, by_hand: dict[range, str], key: str, block: range) -> Output:
    queries, lists = _searched(gallery, by_hand, block)
    weighed = gallery.weigher.weigh(queries[:, None], lists.leaves, lists.scores)
    return Output([key], vars(Ranking(lists.leaves, weighed.scores).sorted()))


def _rank(
    gallery: Gallery,
    by_hand: dict[range, str],
    pair_lists: PairLists | None,
    fits: str,
    key: str,
    block: range,
) -> Output:
    queries, lists = _searched(gallery, by_hand, block)
    return Output([key], *_ranked(gallery, pair_lists, fits, queries, lists, queries != np.array(block)))


def _rank_again(
    earlier: EarlierLists,
    gallery: Gallery,
    by_hand: dict[range, str],
    pair_lists: PairLists | None,
    key: str,
    block: range,
) -> Output:
    """What `_rank` gives without fits, but ranking only the lists that the new known pairs can change.

    Known pairs act on a list only through the neighbourhoods of its query and of the leaves that it names.
    """
    stored = Segment.open(gallery.location, earlier.lists[block])
    arrays = stored.read_all()
    if pair_lists:
        queries, lists = _searched(gallery, by_hand, block)
        changed = _changed_neighbourhoods(gallery, earlier.measure, pair_lists)
        if len(rows := np.flatnonzero(changed[queries] | changed[lists.leaves].any(axis=1))):
            is_copy = queries[rows] != block.start + rows
            again, _ = _ranked(gallery, pair_lists, "", queries[rows], lists[rows], is_copy)
            for name, values in again.items():
                arrays[name][rows] = values
    return Output([key], arrays, stored.about)


def _changed_neighbourhoods(gallery: Gallery, earlier_measure: str, pair_lists: PairLists) -> np.ndarray:
    """Whether each leaf had another neighbourhood under the earlier known pairs. Found once a machine."""

    def blocks() -> Blocks:
        then, now = (
            each.neighbourhoods(pair_lists.paths, pair_lists.calibration)
            for each in (replace(gallery, measure_path=earlier_measure), gallery)
        )
        differs = (then.leaves != now.leaves) | (then.weights != now.weights)
        yield np.arange(len(differs)), {"changed": differs.any(axis=1)}

    key = fingerprint(earlier_measure, gallery.measure_path, pair_lists.paths)
    return gallery.cache.mapped(key, len(gallery.leaves), blocks)["changed"]


def _ranked(
    gallery: Gallery,
    pair_lists: PairLists | None,
    fits: str,
    queries: np.ndarray,
    lists: Ranking,
    is_copy: np.ndarray,
) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and the `about` of some final lists. The query of a copy is its original."""
    original = gallery.known.original

    def are_duplicates(leaves: np.ndarray) -> np.ndarray:
        return (leaves != NONE) & (original[leaves] == queries[:, None])

    found = arrays_of(gallery.location, fits) if fits else None
    ranked = rank_query(
        gallery, gallery.weigher, queries, lists, are_duplicates(lists.leaves), pair_lists, found
    )
    # Where an original's list names a copy, a copy's names the original.
    leaves = ranked.ranking.leaves
    arrays = {
        "leaves": np.where(are_duplicates(leaves) & is_copy[:, None], queries[:, None], leaves),
        "scores": ranked.ranking.scores,
        "scribe_odds": ranked.scribe_odds,
        "weights": ranked.evidence.weights,
        "levels": ranked.evidence.levels,
    }
    return arrays, {"kinds": ranked.evidence.kinds}
