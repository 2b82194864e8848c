"""Draw many leaves, mostly loners, by schools of near-alike scribes, and run every stage on them from S3.

python -m benchmarks.schools DATA WORK [--leaves N] [--workers N] [--set KEY=VALUE]

The joins have the sizes of the Genizah's known ones. Photographs and store lie in MinIO, on loopback.
The same command resumes.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import fsspec.config
import numpy as np
import pandas as pd
from PIL import Image

import gdask
from benchmarks.evidence import measured, proposals
from benchmarks.on_s3 import report_store, timed_run
from benchmarks.scored import Scored
from benchmarks.simulated import LEAVES_A_SCHOOL, Simulation
from gdask.demo.scribe import invent_scribe
from gdask.pipeline.execution.cluster import Cluster
from tests.hard_collection import SCRIPTS, blend, draw_photograph
from tests.s3 import S3Server

BATCH = 50
# Each section has schools of its own. The first shaped the crowd's weight, so the others can confirm it.
SECTION = 20_000
SCORED_MATCHES = 64
SOURCE, STORE = "s3://photographs", "s3://store"


def truth_of(leaves: int, joins: Path) -> pd.DataFrame:
    """Each leaf's manuscript and school, which are also the seeds of their hands."""
    sections = []
    for start in range(0, leaves, SECTION):
        hands = Simulation.of(min(SECTION, leaves - start), joins).hands
        schools = max(len(hands) // LEAVES_A_SCHOOL, 1)
        sections.append(
            pd.DataFrame({"manuscript": start + schools + hands, "school": start + hands % schools})
        )
    truth = pd.concat(sections, ignore_index=True)
    return truth.assign(
        image=truth.index.map("images/{}.jpg".format), shelfmark=truth.index.map("MS {}".format)
    )


def draw(folder: Path, rows: pd.DataFrame) -> None:
    """Draw the photographs of these rows of the truth."""
    for row in rows.itertuples():
        if not (folder / row.image).exists():
            spread = SCRIPTS[row.school % len(SCRIPTS)]
            scribe = blend(invent_scribe(row.school), invent_scribe(row.manuscript), spread)
            pixels, _ = draw_photograph(scribe, np.random.default_rng(row.Index))
            Image.fromarray(pixels).save(draft := folder / f"{row.Index}.jpg", quality=88)
            draft.rename(folder / row.image)


def draw_collection(folder: Path, truth: pd.DataFrame, workers: int | None) -> None:
    (folder / "images").mkdir(parents=True, exist_ok=True)
    truth.assign(side="", written=1, angle="").to_csv(folder / "truth.csv", index=False)
    truth[["image", "shelfmark"]].to_csv(folder / "catalogue.csv", index=False)
    with Cluster(None, workers, print) as cluster:
        client, batches = cluster.connect(), [rows for _, rows in truth.groupby(truth.index // BATCH)]
        client.gather(client.map(partial(draw, folder), batches))


def upload(server: S3Server, folder: Path, images: pd.Series) -> None:
    files = server.files()
    if not files.exists(f"{SOURCE}/catalogue.csv"):
        for bucket in (SOURCE, STORE):
            files.makedirs(bucket, exist_ok=True)
        for names in (images, ["catalogue.csv"]):
            files.put([str(folder / name) for name in names], [f"{SOURCE}/{name}" for name in names])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--leaves", type=int, default=50_000)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    truth = truth_of(arguments.leaves, arguments.data / "names" / "pgp-joins.csv")
    folder = arguments.work / str(arguments.leaves)
    draw_collection(folder, truth, arguments.workers)
    print(f"{truth['manuscript'].nunique():,} scribes in {truth['school'].nunique()} schools", flush=True)

    server = S3Server(folder)
    server.start()
    try:
        upload(server, folder, truth["image"])
        options = [f"--set={each}" for each in arguments.set]
        options += [f"--workers={arguments.workers}"] if arguments.workers else []
        print(timed_run(server, f"{SOURCE}/catalogue.csv", STORE, *options), flush=True)
        report_store(server, STORE)
        os.environ.update(server.environment)
        fsspec.config.set_conf_env(fsspec.config.conf)
        collection, results = (
            Scored(folder, folder / "scored", arguments.data, SCORED_MATCHES),
            gdask.open(STORE),
        )
        print(pd.Series(measured(collection, results)).round(3).to_string())
        if len(later := pd.Index(truth["shelfmark"][SECTION:])):
            print("past the first section:", proposals(collection, collection.matches(results), later))
    finally:
        server.stop()


if __name__ == "__main__":
    main()
