"""The edges stage: tries each leaf's best matches and its join's members for a fit, and weighs it."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from gdask.arrays import offsets
from gdask.catalogue.images_table import by_leaf
from gdask.evidence.edges.judge import place
from gdask.evidence.edges.packing import pack_edges
from gdask.evidence.edges.tables import Tabled
from gdask.fingerprints import array_digests, fingerprint
from gdask.grouping.graphs import MatchGraph
from gdask.matching.fits import pairs_to_try, with_known
from gdask.matching.leaf_edges import LeafPhotographs, LeafSides, packed_edges
from gdask.matching.ranking import NONE, Ranking
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.compare import Compared
from gdask.pipeline.stages.earlier_seams import PLACEMENT, carried_over, no_placements
from gdask.pipeline.stages.prepare import PreparedCollection
from gdask.pipeline.stages.settle import settle_fits
from gdask.pipeline.stages.stored_edges import EdgeReader
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.manifest import Paths
from gdask.store.segments import Segment
from gdask.store.steps import STEPS

# A leaf is tried against at most so many members of its join.
MEMBERS = 24
# Below these log-odds of one manuscript only a plain fit could be believed, so a glance is enough.
UNLIKELY = -2
PASSES = 2  # Each leaf is described, and tried.
# So many leaves' edges stay in a task's memory.
OPEN_EDGES = 512
PAIRS_AT_ONCE = 1024
# Most pairs to try stand among so many first matches.
HEAD_RANKS = 16
# Trying fewer pairs would take less time than starting a task.
LEAST_PAIRS = 32


@dataclass(frozen=True, slots=True)
class _Item:
    key: str
    leaf: LeafPhotographs


def fit_edges(
    job: Job, prepared: PreparedCollection, images: pd.DataFrame, compared: Compared, earlier: Paths
) -> dict[str, Any]:
    """Find the fits, and return the stage's fields of the run's Paths.

    Pairs that the `earlier` run has tried are not tried again.
    """
    leaves, cache, settings = compared.gallery.leaves, compared.gallery.cache, job.config.edges
    if not settings.fit:
        return {}
    job.progress.begin("edges", PASSES * len(leaves))
    sides = LeafSides(by_leaf(images, leaves.leaf), prepared.segments)
    shown = sides.names.get_indexer(
        pd.MultiIndex.from_arrays([leaves.shelfmark.tolist(), leaves.leaf.tolist()])
    )
    torn, scales = np.flatnonzero(~sides.is_whole[shown]), sides.pixels_per_mm[shown]
    keys, places = _described(job, prepared, sides, shown[torn]), np.full((len(leaves), 2), NONE)
    stored = [job.inventory[key] for key in keys]
    places[torn, 0], paths = pd.factorize(np.array([each.segment for each in stored], object), sort=True)
    places[torn, 1] = [each.row for each in stored]

    # Only the list of trials says where the edges lie, so that a run's id does not depend on that.
    key = job.key("seams", compared.key, compared.known, torn.tolist(), keys, str(scales.tolist()))
    listing = job.key("trials", key, paths.tolist(), array_digests({"places": places}))
    work = partial(
        _list_trials,
        listing,
        compared,
        settings.matches,
        paths.tolist(),
        places,
        scales,
        _tried(job, earlier),
    )
    trials = job.ensure("edges", "trials", listing, work)
    blocks = _blocks(compared.blocks, trials.about["untried"])
    seams = for_each_block(
        job, "edges", "seams", key, blocks, partial(_try, job.location, cache, trials.path)
    )
    key, tried = job.key("fits", key), [each.path for each in seams]
    fits = job.ensure(
        "edges", "fits", key, partial(settle_fits, key, job.location, cache, trials.path, tried)
    )

    spent = sum(each.cpu_seconds for each in (trials, *seams, fits))
    job.progress.finish("edges", spent + job.inventory.cpu_seconds(keys))
    return {"edges": paths.tolist(), "trials": trials.path, "seams": tried, "fits": fits.path}


def _described(job: Job, prepared: PreparedCollection, sides: LeafSides, positions: np.ndarray) -> list[str]:
    """The keys of these leaves' edges, once the store has them all."""
    step, contents = job.key("edges", prepared.fingerprint), sides.contents()
    keys = [fingerprint(step, contents[position]) for position in positions.tolist()]
    items = [
        _Item(key, sides.photographs(position))
        for key, position in zip(keys, positions.tolist(), strict=True)
        if key not in job.inventory
    ]
    job.progress.advance("edges", len(keys) - len(items), 0)
    for item in job.ensure_items("edges", "edges", items, partial(_describe, job.location), keys):
        job.keep("edges", Output([item.key], pack_edges([None])))  # It crashes its worker, and fits nothing.
    return keys


def _blocks(blocks: list[range], untried: int) -> list[range]:
    """These blocks of leaves, or fewer where each would have little to try."""
    count, size = blocks[-1].stop, len(blocks[0])
    size *= max(len(blocks) * LEAST_PAIRS // max(untried, LEAST_PAIRS), 1)
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _describe(location: Location, items: list[_Item]) -> Output:
    return Output([item.key for item in items], packed_edges(location, [item.leaf for item in items]))


def _tried(job: Job, earlier: Paths) -> tuple[Segment, list[str]] | None:
    """The earlier run's trials and seams, if they are whole and were made as this version makes them."""
    trials = job.inventory.segments.get(earlier.trials)
    is_whole = all(path in job.inventory.segments for path in earlier.seams)
    is_alike = trials and trials.about.get("seams_version") == STEPS["seams"].version
    return (trials, earlier.seams) if trials and is_whole and is_alike else None


def _list_trials(
    key: str,
    compared: Compared,
    matches: int,
    paths: list[str],
    places: np.ndarray,
    scales: np.ndarray,
    tried: tuple[Segment, list[str]] | None,
) -> Output:
    graph = MatchGraph.of(compared.gallery, compared.compare, compared.calibration)
    lists, log_odds = graph.ranking, compared.calibration.log_odds
    pairs = pairs_to_try(lists.leaves, graph.joins(), matches, MEMBERS)
    pairs = pairs[(np.diff(graph.shelf[pairs])[:, 0] != 0) & (places[pairs, 0] != NONE).all(axis=1)]
    pairs = pairs[graph.constraints.are_originals(pairs)]
    odds = with_known(pairs, log_odds(_listed_scores(lists, pairs)), graph.constraints)
    pairs, odds = pairs[~np.isnan(odds)], odds[~np.isnan(odds)]
    # Pairs name their lower leaf first, so early blocks would get most of the work.
    is_odd = pairs.sum(axis=1) % 2 == 1
    owners = np.where(is_odd, pairs[:, 0], pairs[:, 1])
    order, starts = np.argsort(owners, kind="stable"), offsets(np.bincount(owners, minlength=len(places)))
    arrays = {
        "pairs": pairs[order],
        "join_odds": odds[order],
        "is_glance": odds[order] < UNLIKELY,
        "starts": starts,
        "place": places,
        "pixels_per_mm": scales,
    }
    arrays |= carried_over(arrays, paths, *tried) if tried else no_placements(len(pairs))
    untried = int(np.isnan(arrays["seams"]).sum())
    return Output(
        [key], arrays, {"edges": paths, "seams_version": STEPS["seams"].version, "untried": untried}
    )


def _listed_scores(lists: Ranking, pairs: np.ndarray) -> np.ndarray:
    """The better of each pair's scores in its two leaves' lists; −∞ if neither names the other."""
    scores = np.full(len(pairs), -np.inf)
    heads = Ranking(lists.leaves[:, :HEAD_RANKS].copy(), lists.scores[:, :HEAD_RANKS].copy())
    for ranking in (heads, lists):
        for ours, theirs in (pairs.T, pairs.T[::-1]):
            # Lists fall, so one is read beyond its head only if it may still hold a better score.
            wanted = np.flatnonzero(heads.scores[ours, 0 if ranking is heads else -1] > scores)
            for some in np.array_split(wanted, len(wanted) // PAIRS_AT_ONCE + 1):
                rows, ranks = np.nonzero(ranking.leaves[ours[some]] == theirs[some, None])
                found = some[rows]
                scores[found] = np.maximum(scores[found], ranking.scores[ours[found], ranks])
    return scores


def _try(location: Location, cache: LocalCache, path: str, key: str, block: range) -> Output:
    """The best placement of each of a block's pairs. One that has none weighs −∞."""
    trials = Segment.open(location, path)
    start, stop = trials.read("starts", block.start, block.stop + 1)[[0, -1]]
    pairs, is_glance, weights, seams, transforms = (
        trials.read(name, start, stop) for name in ("pairs", "is_glance", *PLACEMENT)
    )
    read = EdgeReader(trials, cache).read

    @lru_cache(OPEN_EDGES)
    def tabled(leaf: int) -> Tabled | None:
        return Tabled(edges) if (edges := read(leaf)) else None

    for row in np.flatnonzero(np.isnan(seams)):
        (a, b), weights[row], seams[row], transforms[row] = map(tabled, pairs[row].tolist()), -np.inf, 0, 0
        if a and b and (found := place(a, b, most=1, glance=is_glance[row])):
            weights[row] = found[0].weight, found[0].of_all
            seams[row], transforms[row] = found[0].seam, found[0].transform[:2]
    return Output([key], {"weights": weights, "seams": seams, "transforms": transforms})
