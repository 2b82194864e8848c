"""What 1% more leaves, and then 100 verdicts, cost against comparing and grouping everything.

python -m benchmarks.updates PGP_JOINS.csv STORE [--leaves N] [--workers N]

The leaves are those of `benchmarks.scale`, which have no edges. STORE must be new.
"""

import argparse
import secrets
import time
from collections import Counter

import numpy as np
import pandas as pd

import gdask
from benchmarks.memory import MemoryWatch
from benchmarks.scale import describe, images_of, report_joins
from benchmarks.simulated import Simulation
from gdask.annotations.known_joins import KnownJoins
from gdask.cli.progress import ProgressDisplay
from gdask.matching.records import leaf_records
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.progress import Progress
from gdask.pipeline.stages.compare import compare_leaves
from gdask.pipeline.stages.describe import Described
from gdask.pipeline.stages.group import group_leaves
from gdask.store.inventory import Inventory
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.manifest import Paths
from gdask.store.root import create_store

VERDICTS = 100


def run(job: Job, name: str, described: Described, known: KnownJoins, earlier: Paths) -> Paths:
    """Compare and group with an empty cache, as a new run does, and print each step's CPU seconds."""
    before, cache, started = (
        set(job.inventory.segments),
        LocalCache(secrets.token_hex(8)),
        time.process_time(),
    )
    leaves = described.leaves
    records = leaf_records(images_of(described), pd.DataFrame(index=range(len(leaves))), leaves.main)
    try:
        compared = compare_leaves(job, described, records.fields, known, cache, earlier)
        grouped = group_leaves(job, compared)
    finally:
        cache.remove()
    spent = Counter({"driver": time.process_time() - started})
    for path in job.inventory.segments.keys() - before:
        spent[path.partition("/")[0]] += job.inventory.segments[path].cpu_seconds
    print(
        f"{name}: {spent.total():.0f} s",
        {step: round(seconds) for step, seconds in spent.items()},
        flush=True,
    )
    return Paths(joins=grouped.joins.path, **compared.paths)


def verdicts_on(job: Job, described: Described, paths: Paths) -> KnownJoins:
    """Some of the discoveries, a fifth of them judged not to join."""
    pairs = job.inventory.segments[paths.joins].read("pairs")[: 50 * VERDICTS : 50]
    names = [tuple((described.leaves.shelfmark[n], described.leaves.leaf[n]) for n in pair) for pair in pairs]
    return KnownJoins(joins=tuple(names[VERDICTS // 5 :]), apart=tuple(names[: VERDICTS // 5]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("joins")
    parser.add_argument("store")
    parser.add_argument("--leaves", type=int, default=100_000)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    simulation = Simulation.of(round(1.01 * arguments.leaves), arguments.joins)
    location, watch = Location.of(arguments.store), MemoryWatch()
    create_store(location)
    with ProgressDisplay() as display, Cluster(None, arguments.workers, display.note) as cluster:
        job = Job(location, gdask.Config(), Inventory(location), cluster, Progress(display, location))
        grown = describe(job, simulation)
        paths = run(job, "whole", describe(job, simulation, arguments.leaves), KnownJoins(), Paths())
        paths = run(job, "1% more leaves", grown, KnownJoins(), paths)
        segments = job.inventory.segments
        firsts = np.concatenate([segments[path].read("leaves")[:, 0].copy() for path in paths.compare])
        report_joins(simulation.hands, segments[paths.joins].read("labels"), firsts)
        print(segments[paths.joins].about)
        run(job, f"{VERDICTS} verdicts", grown, verdicts_on(job, grown, paths), paths)
    print(f"private memory: {watch}")


if __name__ == "__main__":
    main()
