"""What each step of the default method adds, on the stores that benchmarks.accuracy leaves.

python -m benchmarks.steps DATA WORK
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.scored import TORN, Scored
from gdask.evaluation.metrics import Roc
from gdask.handwriting import score
from gdask.handwriting.contours import STROKE, describe_contours
from gdask.handwriting.projection import split
from gdask.handwriting.vlad import Residuals, unit
from gdask.handwriting.vlad_method import MOST_DESCRIPTORS, encode
from gdask.handwriting.way_up import upright
from gdask.results.reader import RunReader
from gdask.store.location import Location
from gdask.store.prepared import open_prepared


def writings_of(reader: RunReader) -> list[list]:
    """For each leaf, each writing as it was prepared and whether it is upside down."""
    leaves = [[] for _ in range(len(reader.leaves))]
    images = reader.manifest.images.query("status == 'ok'")
    for leaf, segment, row, turned in images[["leaf_number", "segment", "row", "turned"]].to_numpy():
        writings = open_prepared(reader.location, reader.run.paths.prepare[segment]).writings(row)
        leaves[leaf] += zip(writings, map(int, turned), strict=True)
    return leaves


def steps(reader: RunReader) -> Iterator[tuple[str, np.ndarray]]:
    model, prepared = reader.segment(reader.run.paths.model).read_all(), writings_of(reader)
    turned = [[upright(*each) for each in leaf] for leaf in prepared]

    def at_one_scale(writings) -> np.ndarray:
        residuals = Residuals.none(model)
        for writing in writings:
            residuals.add(describe_contours(writing.ink, MOST_DESCRIPTORS, STROKE).descriptors, model)
        return residuals.vector()

    def cosines(vectors) -> np.ndarray:
        vectors = unit(vectors)
        return vectors @ vectors.T

    level = [[writing for writing, _ in leaf] for leaf in prepared]
    for name, leaves in (("VLAD of contours, cosine", level), ("way up", turned)):
        vectors = np.stack([at_one_scale(leaf) for leaf in leaves])
        yield name, cosines(vectors - vectors.mean(axis=0))
    encodings = np.stack([encode(leaf, model)[0] for leaf in turned])
    yield "three scales", cosines(encodings - model["mean"])
    projected = split(encodings, model)
    yield "nuisances damped", cosines(np.hstack(projected))
    yield "kinds of script damped", cosines(projected.hands)
    rows = reader.leaves.rows(np.arange(len(turned)))
    yield "split halves", score.score(rows, rows, np.float32([1, 0, 0, 0]))
    yield "whole likeness and typicality", score.score(rows, rows, score.WEIGHTS[:4])
    yield "distance", score.score(rows, rows, score.WEIGHTS)
    final = np.full((len(turned), len(turned) + 1), -np.inf)  # The last column takes the ends of lists.
    for block in reader.blocks():
        ranking = reader.ranking(block)
        final[np.array(block)[:, None], ranking.leaves] = ranking.scored["score"]
    yield "all other evidence", final[:, :-1]


def figures(scores: np.ndarray, manuscripts: np.ndarray) -> str:
    true = manuscripts[:, None] == manuscripts
    np.fill_diagonal(true, False)
    np.fill_diagonal(scores, -np.inf)
    hits = np.take_along_axis(true, np.argsort(-scores, axis=1), axis=1)[true.any(axis=1)]
    precision = (hits * hits.cumsum(axis=1) / np.arange(1, len(true) + 1)).sum(axis=1) / hits.sum(axis=1)
    pairs = np.triu_indices(len(true), 1)
    best, joined = np.maximum(scores, scores.T)[pairs], true[pairs]
    return (
        f"{hits[:, 0].mean():.3f} / {precision.mean():.3f} / {Roc.of(best[joined], best[~joined]).tpr():.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments, columns = parser.parse_args(), {}
    for name in TORN:
        collection = Scored(arguments.data / name, arguments.work / name)
        reader = RunReader(Location.of(collection.work / "store"))
        manuscripts = collection.manuscripts[reader.leaves.shelfmark].to_numpy()
        with threadpool_limits(1):
            columns[name] = {step: figures(scores, manuscripts) for step, scores in steps(reader)}
    print("top-1 / mAP / TPR", pd.DataFrame(columns).to_string(), sep="\n")


if __name__ == "__main__":
    main()
