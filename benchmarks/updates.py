"""What 1% more leaves, and then 100 verdicts, cost against comparing, fitting and grouping everything.

python -m benchmarks.updates PGP_JOINS.csv STORE [--leaves N] [--workers N]

The leaves are those of `benchmarks.scale`, with the edges of drawn photographs. STORE must be new.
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
from benchmarks.simulated_edges import draw_lenders, with_edges
from gdask.annotations.known_joins import KnownJoins
from gdask.cli.progress import ProgressDisplay
from gdask.matching.records import leaf_records
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.progress import Progress
from gdask.pipeline.stages.compare import compare_leaves
from gdask.pipeline.stages.describe import Described
from gdask.pipeline.stages.edges import fit_edges
from gdask.pipeline.stages.group import group_leaves
from gdask.store.inventory import Inventory
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.manifest import Paths

VERDICTS = 100


def cpu_seconds(job: Job) -> float:
    """All that the driver and the workers have spent."""
    return time.process_time() + sum(job.cluster.connect().run(time.process_time).values())


def run(job: Job, name: str, described: Described, hands: np.ndarray, known: KnownJoins, earlier: Paths):
    """Run the three stages with an empty cache, as a new run does, and print the CPU seconds of each step."""
    leaves, prepared = described.leaves, with_edges(job.location, described, hands)
    records = leaf_records(images_of(described), pd.DataFrame(index=range(len(leaves))), leaves.main)
    before, cache, times = set(job.inventory.segments), LocalCache(secrets.token_hex(8)), [cpu_seconds(job)]
    try:
        compared = compare_leaves(job, described, records.fields, known, cache, earlier)
        times.append(cpu_seconds(job))
        of_edges = fit_edges(job, prepared, prepared.images, compared, earlier)
        times.append(cpu_seconds(job))
        grouped = group_leaves(job, compared, of_edges["fits"], earlier)
        times.append(cpu_seconds(job))
    finally:
        cache.remove()
    stages, steps, stored = (
        dict(zip(("compare", "edges", "group"), np.diff(times), strict=True)),
        Counter(),
        0,
    )
    for path in job.inventory.segments.keys() - before:
        steps[path.partition("/")[0]] += job.inventory.segments[path].cpu_seconds
        stored += sum(size for size, _ in job.inventory.segments[path].files.values())
    print(f"{name}: {sum(stages.values()):.1f} s, {stored / 1e6:,.0f} MB")
    for title, spent in (("stages", stages), ("in tasks, without writing", steps)):
        print(f"  {title}:", ", ".join(f"{part} {each:.1f}" for part, each in spent.items()), flush=True)
    return Paths(group=grouped.group, joins=grouped.joins.path, **grouped.compared.paths, **of_edges)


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
    location, watch, hands = Location.of(arguments.store), MemoryWatch(), simulation.hands
    with ProgressDisplay() as display, Cluster(None, arguments.workers, display.note) as cluster:
        draw_lenders(arguments.store, cluster.connect())
        job = Job(location, gdask.Config(), Inventory(location), cluster, Progress(display, location))
        grown = describe(job, simulation)
        paths = run(job, "whole", describe(job, simulation, arguments.leaves), hands, KnownJoins(), Paths())
        paths = run(job, "1% more leaves", grown, hands, KnownJoins(), paths)
        segments = job.inventory.segments
        firsts = np.concatenate([segments[path].read("leaves")[:, 0].copy() for path in paths.compare])
        report_joins(hands, segments[paths.joins].read("labels"), firsts)
        print(segments[paths.joins].about, segments[paths.fits].about)
        run(job, f"{VERDICTS} verdicts", grown, hands, verdicts_on(job, grown, paths), paths)
    print(f"private memory: {watch}")


if __name__ == "__main__":
    main()
