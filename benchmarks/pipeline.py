"""The whole pipeline's speed.

python -m benchmarks.pipeline pages DATA     prepare and describe, beside bare decoding
python -m benchmarks.pipeline workers DATA   two workers against one, on an idle machine
python -m benchmarks.pipeline growing DATA   one more leaf in torn-latin, and a query from a cold start
python -m benchmarks.pipeline s3 1000 10000  that many synthetic images, from and to MinIO on loopback
"""

import argparse
import io
import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections import Counter
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import cv2
import pandas as pd
from PIL import Image

import gdask
from benchmarks.memory import MemoryWatch
from benchmarks.scored import Scored
from gdask.demo.camera import photograph
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import invent_scribe
from gdask.pipeline.execution.cluster import Cluster
from gdask.store.location import Location
from gdask.store.status import status
from tests.s3 import S3Server

LINES, PITCH = 6, 30
METRICS_SECONDS = 12  # MinIO keeps its counts for ten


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


def synthetic_image(number: int) -> bytes:
    """Two sides to a leaf, and two leaves to a scribe."""
    side = draw_side(invent_scribe(number // 4), number // 2, LINES, verso=bool(number % 2), pitch=PITCH)
    Image.fromarray(photograph(side, seed=number).image).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def s3(counts: list[int], work: Path) -> None:
    server = S3Server(work)
    server.start()
    try:
        files, source, drawn = server.files(), server.new_bucket(), 0
        for count in sorted(counts):
            for number in range(drawn, drawn := count):
                files.pipe(f"{source}/SYN_{number // 2}_{'rv'[number % 2]}.jpg", synthetic_image(number))
            store = server.new_bucket()
            for kind in ("run", "rerun"):
                print(f"{count:,} images, {kind}: {_timed_run(server, source, store)}", flush=True)
            print(subprocess.check_output(_command("status", store), env=_environment(server), text=True))
            sizes = pd.Series(files.du(store, total=False))
            by_step = sizes.groupby(lambda name: name.split("/")[1]).agg(["size", "sum"])
            print(
                by_step.set_axis(["objects", "bytes"], axis=1).query("objects > 1").T.to_string(), flush=True
            )
    finally:
        server.stop()


def _command(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "gdask", *arguments]


def _environment(server: S3Server) -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if not name.startswith("AWS_")
    } | server.environment


def _timed_run(server: S3Server, source: str, store: str) -> str:
    requests = _requests(server)
    before, started = os.times(), time.perf_counter()
    with subprocess.Popen(_command("run", source, store), env=_environment(server)) as process:
        watch = MemoryWatch(process.pid)
    if process.returncode:
        sys.exit("The run failed.")
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    seconds = time.perf_counter() - started
    return f"{seconds:.0f} s, {cpu:.0f} s of CPU; {watch}; {dict(_requests(server) - requests)}"


def _requests(server: S3Server) -> Counter[str]:
    time.sleep(METRICS_SECONDS)
    with urlopen(f"{server.endpoint}/minio/v2/metrics/cluster") as answer:
        counts = re.findall(r'minio_s3_requests_total\{api="(\w+)".*\} (\S+)', answer.read().decode())
    return Counter({kind: int(float(count)) for kind, count in counts})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["pages", "workers", "growing", "s3"])
    parser.add_argument("values", nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if arguments.what == "s3":
            s3([int(value) for value in arguments.values], Path(work))
        else:
            measure = {"pages": pages, "workers": workers, "growing": growing}[arguments.what]
            measure(Path(arguments.values[0]), Path(work))


if __name__ == "__main__":
    main()
