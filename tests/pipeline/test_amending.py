"""Known pairs amend long lists in part, which must give what ranking them whole does."""

import secrets

import numpy as np
import pandas as pd

import gdask
from benchmarks.scale import describe, images_of
from benchmarks.simulated import Simulation
from gdask.annotations.known_joins import KnownJoins
from gdask.cli.progress import ProgressDisplay
from gdask.matching.rank_query import PairLists
from gdask.matching.ranking import EXPLAINED
from gdask.matching.records import leaf_records
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.progress import Progress
from gdask.pipeline.stages import train_on_joins
from gdask.pipeline.stages.amend import amend_lists
from gdask.pipeline.stages.compare import compare_leaves
from gdask.pipeline.stages.rank import Ranker
from gdask.store.inventory import Inventory
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.manifest import Paths
from gdask.store.root import create_store

LEAVES = 240
CONFIG = gdask.Config().overridden(["method.sample=100", "compare.top=120"])


def read(job, paths, name):
    return np.concatenate([job.inventory.segments[path].read(name) for path in paths])


def test_lists_that_are_amended_in_part_are_those_of_ranking_them_whole(client, tmp_path, monkeypatch):
    monkeypatch.setattr(train_on_joins, "RETRAINING_SHARE", 1)
    rng, location, cache = np.random.default_rng(0), Location.of(tmp_path), LocalCache(secrets.token_hex(8))
    create_store(location)
    with ProgressDisplay() as display, Cluster(client, None, print) as cluster:
        job = Job(location, CONFIG, Inventory(location), cluster, Progress(display, location))
        described, paths = describe(job, Simulation(rng.integers(LEAVES, size=LEAVES))), Paths()
        leaves = described.leaves
        records = leaf_records(images_of(described), pd.DataFrame(index=range(LEAVES)), leaves.main).fields
        for _ in range(3):  # Each round withdraws the pair before.
            pair = tuple((leaves.shelfmark[n], leaves.leaf[n]) for n in rng.choice(LEAVES, 2, replace=False))
            first = compare_leaves(job, described, records, KnownJoins(joins=(pair,)), cache, paths)
            paths = Paths(**amend_lists(job, "compare", first, "", paths).paths)

            by_hand = dict(zip(first.blocks, first.search, strict=True))
            ranker = Ranker(first.gallery, by_hand, PairLists(first.weigh, first.calibration))
            whole = [ranker.rank("", block).arrays for block in first.blocks]
            for name in whole[0]:
                expected = np.concatenate([arrays[name] for arrays in whole])
                np.testing.assert_array_equal(read(job, paths.compare, name), expected)
            differs = read(job, paths.compare, "scores") != read(job, first.compare, "scores")
            assert (differs.any(axis=1) & ~differs[:, :EXPLAINED].any(axis=1)).sum() > 20
    cache.remove()
