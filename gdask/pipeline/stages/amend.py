"""Amends the compare stage's lists by the known pairs and the fits, ranking only those that they can change.

Both come last, so that a new verdict leaves the first lists, and the edges that they had tried, as they are.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.fit import EdgeFit
from gdask.matching.fits import likely_pairs
from gdask.matching.gallery import Gallery
from gdask.matching.rank_query import PairLists
from gdask.matching.ranking import EXPLAINED, NONE, Ranking
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.compare import Compared
from gdask.pipeline.stages.rank import ByBlock, Ranker
from gdask.store.manifest import Paths
from gdask.store.segments import Segment, arrays_of


@dataclass(frozen=True)
class _Start:
    """The lists that are amended: the first ones, or an earlier run's amendment of the same."""

    lists: ByBlock
    measure: str = ""  # the segment with the known pairs that they heed
    fits: str = ""  # and that with their fits


def amend_lists(job: Job, stage: str, compared: Compared, fits: str, earlier: Paths) -> Compared:
    """The final lists. `fits` is that step's segment, if edges were tried."""
    segments, gallery = job.inventory.segments, compared.gallery
    fits = fits if fits and segments[fits].about["likely"] else ""
    key = job.key("compare", compared.key, compared.known, segments[fits].keys if fits else [])
    if not fits and not (compared.weigh and len(gallery.known.links()[0])):
        return replace(compared, key=key)
    pair_lists = PairLists(compared.weigh, compared.calibration) if compared.weigh else None
    ranker = Ranker(gallery, dict(zip(compared.blocks, compared.search, strict=True)), pair_lists)
    work = partial(_amend, ranker, _start(job, compared, bool(fits), earlier), fits)
    amended = for_each_block(job, stage, "compare", key, compared.blocks, work, counts=False)
    return replace(compared, key=key, compare=[each.path for each in amended], before_fits=compared.compare)


def _start(job: Job, compared: Compared, has_fits: bool, earlier: Paths) -> _Start:
    segments = job.inventory.segments
    needed = filter(None, (*earlier.compare, earlier.measure, earlier.fits))
    if earlier.before_fits == compared.compare and all(path in segments for path in needed):
        had_fits = EdgeFit.name in segments[earlier.compare[0]].about["kinds"]
        if has_fits or not had_fits:
            lists = dict(zip(compared.blocks, earlier.compare, strict=True))
            return _Start(lists, earlier.measure, earlier.fits if had_fits else "")
    return _Start(dict(zip(compared.blocks, compared.compare, strict=True)))


def _amend(ranker: Ranker, start: _Start, fits: str, key: str, block: range) -> Output:
    """Known pairs act on a list only through the neighbourhoods of its query and of the leaves in it.

    A list is ranked whole if that of its query or of an explained match has changed, and otherwise in part.
    """
    location = ranker.gallery.location
    stored, (queries, lists) = Segment.open(location, start.lists[block]), ranker.searched(block)
    arrays, kinds, is_stale = stored.read_all(), stored.about["kinds"], np.zeros(len(block), bool)
    if fits and not start.fits:
        kinds = [*kinds, EdgeFit.name]
        for name in ("weights", "levels"):
            arrays[name] = np.pad(arrays[name], ((0, 0), (0, 0), (0, 1)))
    for path in filter(None, (start.fits, fits)):
        is_stale |= np.isin(queries, likely_pairs(arrays_of(location, path)))
    if ranker.pair_lists:
        changed = _changed_neighbourhoods(ranker.gallery, start.measure, ranker.pair_lists)
        is_stale |= changed[queries] | changed[arrays["leaves"][:, :EXPLAINED]].any(axis=1)
        is_changed, is_copy = changed[lists.leaves] & (lists.leaves != NONE), queries != np.array(block)
        is_stale |= is_copy & is_changed.any(axis=1)
        if len(rows := np.flatnonzero(is_changed.any(axis=1) & ~is_stale)):
            again, _ = ranker.ranked(block.start + rows, lists[rows].only(is_changed[rows]))
            _replace_matches(arrays, rows, changed, again)
            is_stale |= changed[arrays["leaves"][:, :EXPLAINED]].any(axis=1)
    if len(rows := np.flatnonzero(is_stale)):
        again, _ = ranker.ranked(block.start + rows, lists[rows], arrays_of(location, fits) if fits else None)
        for name, values in again.items():
            arrays[name][rows] = values
    return Output([key], arrays, {"kinds": kinds})


def _replace_matches(arrays: Arrays, rows: np.ndarray, changed: np.ndarray, again: Arrays) -> None:
    """In these rows, put the matches ranked `again` for the `changed` leaves. The evidence stays as it is."""
    lists = {name: arrays[name][rows] for name in ("leaves", "scores", "scribe_odds")}
    is_replaced = changed[lists["leaves"]] & (lists["leaves"] != NONE)
    for name, values in lists.items():
        values[is_replaced] = again[name][again["leaves"] != NONE]
    order = Ranking(lists["leaves"], lists["scores"]).order()
    for name, values in lists.items():
        arrays[name][rows] = np.take_along_axis(values, order, 1)


def _changed_neighbourhoods(gallery: Gallery, earlier_measure: str, pair_lists: PairLists) -> np.ndarray:
    """Whether each leaf had another neighbourhood under the earlier known pairs. Found once a machine."""

    def find() -> Arrays:
        then, now = (
            each.neighbourhoods(pair_lists.paths, pair_lists.calibration)
            for each in (replace(gallery, measure_path=earlier_measure), gallery)
        )
        return {"changed": ((then.leaves != now.leaves) | (then.weights != now.weights)).any(axis=1)}

    return gallery.cache.once((earlier_measure, gallery.measure_path, pair_lists.paths), find)["changed"]
