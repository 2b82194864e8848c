"""The whole pipeline's speed.

python -m benchmarks.pipeline pages DATA     prepare and describe, beside bare decoding
python -m benchmarks.pipeline workers DATA   two workers against one, on an idle machine
python -m benchmarks.pipeline growing DATA   one more leaf in torn-latin, and a query from a cold start
python -m benchmarks.pipeline demo COMMIT    the demo in a fresh install, beside that commit's
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import cv2
import pandas as pd

import gdask
from benchmarks.scored import Scored
from gdask.pipeline.execution.cluster import Cluster
from gdask.store.location import Location
from gdask.store.status import status

DEMO_ROUNDS = 2


def stage_seconds(store: Path) -> dict[str, float]:
    return {name: stage["cpu_seconds"] for name, stage in status(Location.of(store))["stages"].items()}


def warmed(cluster: Cluster, data: Path, work: Path):
    """Workers that have imported everything, and loaded their kernels."""
    client = cluster.connect()
    gdask.run(data / "genizah" / "catalogue.csv", tempfile.mkdtemp(dir=work), client=client)
    return client


def pages(data: Path, work: Path) -> None:
    catalogue = data / "pages" / "catalogue.csv"
    with Cluster(None, 1, print) as cluster:
        gdask.run(catalogue, work / "store", client=warmed(cluster, data, work))
    cv2.setNumThreads(1)
    images, started = pd.read_csv(catalogue)["image"], time.process_time()
    for image in images:
        cv2.imread(str(catalogue.parent / image))
    bare, spent = time.process_time() - started, stage_seconds(work / "store")
    each = {name: round(1000 * seconds / len(images)) for name, seconds in (spent | {"imread": bare}).items()}
    print(f"ms a page: {each}")
    print(f"prepare and describe: {(spent['prepare'] + spent['describe']) / bare:.2f} times bare decoding")
    listing = Location.of(work / "store").listing()
    for step in ("prepare", "describe"):
        stored = sum(entry.size for name, entry in listing.items() if name.startswith(step))
        print(f"{step} stores {stored / len(images) / 1000:.0f} kB a page")


def growing(data: Path, work: Path) -> None:
    collection, store, costs = Scored(data / "torn-latin", work), work / "store", []
    with Cluster(None, 1, print) as cluster:
        client = warmed(cluster, data, work)
        for shelfmarks in (collection.truth.index[1:], None):
            started = time.process_time() + sum(client.run(time.process_time).values())
            collection.run(client, shelfmarks)
            spent = time.process_time() + sum(client.run(time.process_time).values()) - started
            costs.append((spent, sum(entry.size for entry in Location.of(store).listing().values()) / 1e6))
    (first, size), (second, grown) = costs
    print(
        f"first run: {first:.0f} CPU s, {size:.0f} MB; one more leaf: {second:.1f} s, {grown - size:.1f} MB"
    )
    query = ["-m", "gdask", "query", store, collection.truth.index[0]]
    for name, command in {"a query": query, "importing pandas": ["-c", "import pandas"]}.items():
        start = partial(subprocess.run, [sys.executable, *command], capture_output=True, check=True)
        print(f"{name}, from a cold start: {min(timeit.repeat(start, number=1)):.2f} s")


def workers(data: Path, work: Path) -> None:
    seconds = {}
    for count in (1, 2):
        with Cluster(None, count, print) as cluster:
            client, started = warmed(cluster, data, work), time.perf_counter()
            gdask.run(data / "torn-hebrew" / "catalogue.csv", work / f"store-{count}", client=client)
            seconds[count] = time.perf_counter() - started
    print(f"one worker {seconds[1]:.1f} s, two {seconds[2]:.1f} s: {seconds[1] / seconds[2]:.2f} times")


def first_demo(install: Path) -> tuple[float, float]:
    """The wall and CPU seconds of `gdask demo` from this copy of the package, with no kernel compiled."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(install), "NUMBA_CACHE_DIR": folder}
        command, before = [sys.executable, "-m", "gdask", "demo"], os.times()
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        *_, user, system, wall = (now - then for now, then in zip(os.times(), before, strict=True))
    return wall, user + system


def demo(commit: str, work: Path) -> None:
    package, installs = Path(gdask.__file__).parent, {commit: work / "then", "today": work / "today"}
    subprocess.run(["git", "archive", "-o", work / "then.tar", commit], cwd=package.parent, check=True)
    shutil.unpack_archive(work / "then.tar", installs[commit])
    shutil.copytree(package, installs["today"] / "gdask", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(work, quiet=2)  # As pip does.
    for _ in range(DEMO_ROUNDS):
        seconds = {name: first_demo(install) for name, install in installs.items()}
        for name, (wall, cpu) in seconds.items():
            print(f"{name}: {wall:.1f} s, {cpu:.1f} CPU s")
        wall, cpu = (now / then for then, now in zip(*seconds.values(), strict=True))
        print(f"today's takes {wall:.2f} times as long, and {cpu:.2f} times the CPU")


MEASURES = {measure.__name__: measure for measure in (pages, workers, growing)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=[*MEASURES, "demo"])
    parser.add_argument("subject", metavar="DATA|COMMIT")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if arguments.what == "demo":
            demo(arguments.subject, Path(work))
        else:
            MEASURES[arguments.what](Path(arguments.subject), Path(work))


if __name__ == "__main__":
    main()
