"""Draw many leaves, mostly loners, by schools of near-alike scribes, and run every stage on them.

python -m benchmarks.schools DATA WORK [--leaves N] [--workers N]

The joins have the sizes of the Genizah's known ones. The same command resumes.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.evidence import measured
from benchmarks.memory import MemoryWatch
from benchmarks.scored import Scored
from benchmarks.simulated import LEAVES_A_SCHOOL, Simulation
from gdask.demo.scribe import invent_scribe
from gdask.pipeline.execution.cluster import Cluster
from tests.hard_collection import SCRIPTS, blend, draw_photograph

BATCH = 50


def draw(folder: Path, schools: int, rows: pd.DataFrame) -> None:
    """Draw the photographs of these rows of the truth."""
    for row in rows.itertuples():
        if not (folder / row.image).exists():
            school = row.manuscript % schools
            own = invent_scribe(schools + row.manuscript)
            scribe = blend(invent_scribe(school), own, SCRIPTS[school % len(SCRIPTS)])
            pixels, _ = draw_photograph(scribe, np.random.default_rng(row.Index))
            Image.fromarray(pixels).save(draft := folder / f"{row.Index}.jpg", quality=88)
            draft.rename(folder / row.image)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--leaves", type=int, default=20_000)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    truth = pd.DataFrame(
        {"manuscript": Simulation.of(arguments.leaves, arguments.data / "names" / "pgp-joins.csv").hands}
    )
    truth = truth.assign(
        image=truth.index.map("images/{}.jpg".format), shelfmark=truth.index.map("MS {}".format)
    )
    folder = arguments.work / str(arguments.leaves)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    truth.assign(side="", written=1, angle="").to_csv(folder / "truth.csv", index=False)
    truth.drop(columns="manuscript").to_csv(folder / "catalogue.csv", index=False)

    watch, schools = MemoryWatch(), max(arguments.leaves // LEAVES_A_SCHOOL, 1)
    with Cluster(None, arguments.workers, print) as cluster:
        client = cluster.connect()
        batches = [rows for _, rows in truth.groupby(truth.index // BATCH)]
        client.gather(client.map(partial(draw, folder, schools), batches))
        collection = Scored(folder, folder / "run", arguments.data)
        results = collection.run(client)
    print(f"{truth['manuscript'].nunique():,} scribes in {schools} schools; private memory: {watch}")
    print(pd.Series(measured(collection, results)).round(3).to_string())


if __name__ == "__main__":
    main()
