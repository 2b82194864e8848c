"""Figures on fitting torn edges: accuracy on `pieces`, false fits where nothing fits, and CPU time.

python -m benchmarks.fits DATA WORK [COLLECTION ...]

It also draws each collection's likeliest fits, in WORK/COLLECTION/fits.png.
"""

import argparse
import json
import subprocess
import sys
import time
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.evidence import COMPARED, measured
from benchmarks.scored import TORN, Scored
from gdask import fitting
from gdask.evidence.edges.contour import as_complex, as_points, moved, similarity
from gdask.evidence.edges.odds import probabilities
from gdask.evidence.fit import LIKELY
from gdask.matching.leaf_edges import COLUMNS, leaf_photographs, read_face
from gdask.pipeline.execution.cluster import Cluster
from gdask.results.fits import Fit, fits_among
from gdask.results.reader import RunReader
from gdask.store.location import Location

COLLECTIONS = ("pieces", *TORN, "real", "genizah")
GENIZAH_JOINS = (("Halper 332.1", "Halper 332.2"), ("Halper 389", "Halper 414"))
SHARE_IN_PIECES = 0.23
TILE, TILES_A_ROW, TILES = 480, 4, 16
BACKDROP = (40, 90, 160)


def decoding_seconds(data: Path) -> float:
    """What OpenCV takes to decode one of `pages`."""
    files = [data / "pages" / name for name in pd.read_csv(data / "pages" / "catalogue.csv")["image"]]
    started = time.process_time()
    for file in files:
        cv2.imread(str(file))
    return (time.process_time() - started) / len(files)


def costs(reader: RunReader, decoding: float) -> dict[str, float]:
    """The CPU time of the stage's tasks, which read the store too."""
    paths, tried = reader.run.paths, reader.segment(reader.run.paths.fits).about["tried"]
    if reader.segment(paths.trials).about["untried"] < tried:
        return {}  # Placements that an earlier run had made cost nothing.
    describing, trying = (
        sum(reader.segment(path).cpu_seconds for path in each) for each in (paths.edges, paths.seams)
    )
    described = sum(len(reader.segment(path).keys) for path in paths.edges)
    return {
        "ms to describe a leaf": 1000 * describing / described,
        "ms a pair": 1000 * trying / tried,
        "pairs a decoding": decoding * tried / trying,
        "pairs a decoding, by the whole stage": decoding * tried / reader.run.stages["edges"].cpu_seconds,
    }


def fit_figures(collection: Scored, fits: pd.DataFrame, scribes: pd.Index) -> dict[str, float]:
    """What tools/score.py says of the fits and seams of these manuscripts."""
    seams, own = pd.read_csv(collection.folder / "fits.csv"), collection.truth["scribe"].isin(scribes)
    tools = collection.folder.parents[1] / "tools"
    program = "import json, sys, score; print(json.dumps(score.fitting(*json.load(sys.stdin))))"
    tables = [table[table["shelfmark_a"].map(own)].to_dict("records") for table in (seams, fits)]
    scored = subprocess.check_output(
        [sys.executable, "-B", "-c", program], input=json.dumps(tables).encode(), cwd=tools
    )
    return json.loads(scored)


def likely_at(reader: RunReader, share: float) -> int:
    """How many pairs would be likely fits if the share that touch were this, and not learned."""
    paths = reader.run.paths
    best, of_all = np.concatenate([reader.segment(path).read("weights") for path in paths.seams]).T
    odds = reader.segment(paths.trials).read("join_odds")
    return int(np.sum(probabilities(best, of_all, odds, share) >= LIKELY))


def draw(reader: RunReader, fits: list[Fit], path: Path) -> None:
    """A picture of these fits."""
    shown = leaf_photographs(
        reader.manifest.by_leaf(reader.manifest.columns(*COLUMNS)), reader.run.paths.prepare
    )
    tiles = np.full((TILES, TILE, TILE, 3), BACKDROP, np.uint8)
    for tile, fit in zip(tiles, fits, strict=False):
        faces = [read_face(reader.location, shown[name].sides[0]) for name in (fit.a, fit.b)]
        laid = [np.eye(3), np.vstack([fit.placement.transform, (0, 0, 1)])]
        outlines = [moved(as_complex(face.outline), each) for face, each in zip(faces, laid, strict=True)]
        points = as_points(np.concatenate(outlines))
        zoom = (TILE - 20) / np.ptp(points, axis=0).max()
        view = similarity(zoom, -zoom * complex(*points.min(axis=0)))
        for face, each, outline in zip(faces, laid, outlines, strict=True):
            picture = cv2.warpAffine(
                face.picture, (view @ each @ np.linalg.inv(face.to_picture))[:2], (TILE, TILE)
            )
            mask = cv2.fillPoly(
                np.zeros((TILE, TILE), np.uint8), [as_points(moved(outline, view)).astype(np.int32)], 1
            )
            cv2.copyTo(picture, mask, tile)
        cv2.putText(
            tile,
            f"{fit.placement.probability:.2g} {fit.a[0]} + {fit.b[0]}",
            (4, TILE - 5),
            0,
            0.5,
            (255,) * 3,
        )
    rows = tiles.reshape(-1, TILES_A_ROW, TILE, TILE, 3).swapaxes(1, 2).reshape(-1, TILES_A_ROW * TILE, 3)
    cv2.imwrite(str(path), rows[..., ::-1])


def measure(collection: Scored, client, decoding: float) -> None:
    name, has_truth = collection.folder.name, (collection.folder / "truth.csv").exists()
    rows = (
        {"without edges": measured(collection, collection.run(client, settings=["edges.fit=false"]))}
        if has_truth
        else {}
    )
    results = collection.run(client)
    reader = RunReader(Location.of(collection.work / "store"))
    leaves = list(zip(reader.leaves.shelfmark, reader.leaves.leaf, strict=True))
    print(f"\n{name}: {len(leaves)} leaves, {reader.segment(reader.run.paths.fits).about}")
    print(pd.Series(costs(reader, decoding)).round(1).to_string())
    if has_truth:
        print(
            pd.DataFrame(rows | {"with": measured(collection, results)})
            .T.filter(COMPARED)
            .round(3)
            .to_string()
        )
    fits, drawn = results.table("fits"), fits_among(reader, leaves, least=0)
    if name == "pieces":
        scribes = np.unique(collection.truth["scribe"])
        parts = {
            "all": scribes,
            "half that settings were chosen on": scribes[::2],
            "other half": scribes[1::2],
        }
        print(
            pd.DataFrame({part: fit_figures(collection, fits, each) for part, each in parts.items()})
            .round(3)
            .T.to_string()
        )
        drawn = drawn[: (likely := int((fits["probability"] >= LIKELY).sum())) : likely // TILES + 1]
    else:
        print(f"Likely fits if as many touched as in `pieces`: {likely_at(reader, SHARE_IN_PIECES)}")
        print(fits.drop(columns="transform").head(5).to_string(index=False))
    if name == "genizah":
        joins = (
            pair
            for join in GENIZAH_JOINS
            for pair in combinations([each for each in leaves if each[0] in join], 2)
        )
        drawn = [Fit(a, b, each) for a, b in joins for each in fitting.placements(reader, a, b)[:4]]
        print(*((fit.a, fit.b, f"{fit.placement.probability:.2g}") for fit in drawn), sep="\n")
    draw(reader, drawn, collection.work / "fits.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("collections", nargs="*", default=COLLECTIONS)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    decoding = decoding_seconds(arguments.data)
    print(f"Decoding one of `pages` takes {1000 * decoding:.0f} ms.")
    with Cluster(None, arguments.workers, print) as cluster:
        for name in arguments.collections:
            measure(Scored(arguments.data / name, arguments.work / name), cluster.connect(), decoding)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
