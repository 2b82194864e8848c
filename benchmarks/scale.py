"""Compare and group simulated leaves with the real stages, beside their baselines. The same command resumes.

python -m benchmarks.scale PGP_JOINS.csv STORE [--leaves N] [--workers N] [--set KEY=VALUE]
"""

import argparse
import secrets
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import gdask
from benchmarks.memory import MemoryWatch
from benchmarks.simulated import WIDTH, Simulation
from gdask.annotations.known_joins import KnownJoins
from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.cli.progress import ProgressDisplay
from gdask.fingerprints import fingerprint
from gdask.grouping.graphs import MatchGraph
from gdask.matching.records import leaf_records
from gdask.matching.top_k import COLUMNS
from gdask.pipeline.execution.blocks import for_each_block
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.progress import Progress
from gdask.pipeline.stages.compare import Compared, compare_leaves
from gdask.pipeline.stages.describe import Described, ListedLeaf, list_leaves
from gdask.pipeline.stages.group import Grouped, group_leaves
from gdask.store.inventory import Inventory, SegmentRow
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.manifest import Paths, Run, write_manifest
from gdask.store.root import CURRENT, JsonFile, create_store

BATCH = 500
LETTERS = 200
SAMPLED_QUERIES = 200


def describe(job: Job, simulation: Simulation, first: int | None = None) -> Described:
    """Store every leaf's row, and list them all, or only the `first`."""
    count = len(simulation.hands)
    blocks = [range(start, min(start + BATCH, count)) for start in range(0, count, BATCH)]
    key = fingerprint("simulated", count)
    job.progress.begin("describe", count)
    segments = for_each_block(job, "describe", "describe", key, blocks, simulation.segment)
    places = [
        SegmentRow(each.path, row)
        for each, block in zip(segments, blocks, strict=True)
        for row in range(len(block))
    ]
    second = np.arange(count) % 10 == 9  # These share the shelfmark of the leaf before.
    names = [
        (f"SIM {shelf // 100 + 1}.{shelf % 100 + 1}", "2" if is_second else "1")
        for shelf, is_second in zip(np.cumsum(~second), second, strict=True)
    ]
    listed = [ListedLeaf(*names[leaf], places[leaf], LETTERS, leaf) for leaf in range(first or count)]
    key = fingerprint(key, len(listed))
    return Described(list_leaves(job, key, listed), key, pd.DataFrame())


def images_of(described: Described) -> pd.DataFrame:
    """An image for each leaf, of which nothing is known but the hand."""
    leaves = described.leaves
    named = {"shelfmark": leaves.shelfmark, "leaf": leaves.leaf, "leaf_number": range(len(leaves))}
    return images_table(named, ImageRecord)


def publish(job: Job, described: Described, compared: Compared, grouped: Grouped) -> None:
    """As much of a manifest as looking results up needs."""
    paths = Paths(group=grouped.group, joins=grouped.joins.path, **compared.paths)
    unused = {
        "date": "",
        "version": "",
        "source": "",
        "relations": {},
        "access": [],
        "images": {},
        "fitted": None,
    }
    config, stages = job.config.model_dump(mode="json"), job.progress.stages
    run = Run(
        id="simulated", config=config, stages=stages, paths=paths, calibration=compared.calibration, **unused
    )
    JsonFile(job.location, CURRENT).write(
        {"manifest": write_manifest(job.location, "simulated", run, images_of(described), pd.DataFrame())}
    )


def cpu_seconds(work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def report_speed(job: Job, compared: Compared, grouped: Grouped) -> None:
    count, block = compared.blocks[-1].stop, len(compared.blocks[0])
    search, refine, group = (
        sum(job.inventory.segments[path].cpu_seconds for path in paths)
        for paths in (
            compared.search,
            [compared.gallery.learned_path, *compared.weigh, *compared.compare],
            grouped.group,
        )
    )
    first, second = np.ones((block, WIDTH), np.float32), np.ones((COLUMNS, WIDTH), np.float32)
    bare = np.median([cpu_seconds(lambda: first @ second.T) for _ in range(7)]) * count**2 / block / COLUMNS
    print(f"search: {search:,.0f} s, {search / bare:.2f} of a bare float32 product's {bare:,.0f} s")
    print(f"weighing, neighbours and duplicates: {refine:,.0f} s, {refine / bare:.2f} of the product")

    links = MatchGraph.of(compared.gallery, compared.compare, compared.calibration)
    queries = np.random.default_rng(0).choice(count, SAMPLED_QUERIES)
    attractive = np.sum(links.query_graphs(queries, links.ranking[queries], None)[2] > 0) / SAMPLED_QUERIES
    print(f"group: {group:,.0f} s, {1000 * group / count:.2f} ms a query")
    print(
        f"graphs: {attractive:.0f} attractive links on average; the joins: {grouped.joins.cpu_seconds:.0f} s"
    )


def report_joins(hands: np.ndarray, labels: np.ndarray, firsts: np.ndarray) -> None:
    table = pd.DataFrame({"hand": hands, "label": labels})

    def pairs(rows: pd.DataFrame, *columns: str) -> int:
        sizes = rows.groupby(list(columns)).size()
        return int((sizes * (sizes - 1) // 2).sum())

    proposed = table[table["label"] >= 0]
    right, true, claimed = pairs(proposed, "hand", "label"), pairs(table, "hand"), pairs(proposed, "label")
    print(f"planted pairs: {right:,} found of {true:,}, and {claimed - right:,} false")
    joined = np.bincount(hands)[hands] > 1
    print(f"the first match is a planted partner: {np.mean((hands[firsts] == hands)[joined]):.1%}")


def report_queries(store: str, shelfmarks: np.ndarray) -> None:
    started = time.perf_counter()
    results = gdask.open(store)
    opened, times = time.perf_counter() - started, []
    for shelfmark in np.random.default_rng(1).choice(shelfmarks, SAMPLED_QUERIES):
        started = time.perf_counter()
        results.query(shelfmark.lower())
        times.append(1000 * (time.perf_counter() - started))
    median, slow = np.percentile(times, [50, 95])
    print(f"open: {opened:.1f} s; query: first {times[0]:.0f} ms, median {median:.0f}, 95% under {slow:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("joins")
    parser.add_argument("store")
    parser.add_argument("--leaves", type=int, default=5000)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    config = gdask.Config().overridden(arguments.set)
    simulation = Simulation.of(arguments.leaves, arguments.joins)
    location, cache = Location.of(arguments.store), LocalCache(secrets.token_hex(8))
    create_store(location)
    watch = MemoryWatch()
    try:
        started = time.perf_counter()
        with ProgressDisplay() as display, Cluster(None, arguments.workers, display.note) as cluster:
            job = Job(location, config, Inventory(location), cluster, Progress(display, location))
            described = describe(job, simulation)
            records = leaf_records(
                images_of(described), pd.DataFrame(index=range(arguments.leaves)), described.leaves.main
            )
            compared = compare_leaves(job, described, records.fields, KnownJoins(), cache, Paths())
            grouped = group_leaves(job, compared, "", Paths())
            publish(job, described, compared, grouped)
        print(f"{(time.perf_counter() - started) / 60:.0f} minutes; private memory: {watch}")
        with threadpool_limits(1):
            report_speed(job, compared, grouped)
    finally:
        cache.remove()
    sizes = pd.Series({name: entry.size for name, entry in location.listing().items()})
    print(
        "stored MB:",
        (sizes.groupby(sizes.index.str.partition("/").get_level_values(0)).sum() // 10**6).to_dict(),
    )
    firsts = [job.inventory.segments[path].read("leaves")[:, 0].copy() for path in compared.compare]
    report_joins(simulation.hands, grouped.joins.read("labels"), np.concatenate(firsts))
    proposed, expected = (grouped.joins.about[name] for name in ("proposed_pairs", "expected_false"))
    one, other = simulation.hands[grouped.joins.read("pairs")[:proposed].T]
    print(f"of the best {len(one):,} of {proposed:,} proposed pairs, {np.sum(one != other):,} are false")
    print(f"the run expects {expected:,.0f} false among them all")
    report_queries(arguments.store, described.leaves.shelfmark)


if __name__ == "__main__":
    main()
