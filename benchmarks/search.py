"""The exact and the indexed search beside FAISS, building included, and how their cost grows.

python -m benchmarks.search PGP_JOINS.csv LEAVES_OR_STORE... [--faiss]

A number stands for so many simulated leaves. Each index is built on all the leaves, but searched with a
sample of them, and its time is scaled to all. --faiss needs `pip install faiss-cpu`.
"""

import argparse
import secrets
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.simulated import Simulation
from gdask.arrays import Arrays, concatenate, take
from gdask.config import CompareSettings
from gdask.handwriting.score import RELIABILITY_OFFSET, WEIGHTS, score_pairs
from gdask.handwriting.sketches import fit_basis
from gdask.handwriting.vlad import unit
from gdask.handwriting.vlad_method import VladMethod
from gdask.matching.index_building import FIRST_MATCHES
from gdask.matching.indexed_search import indexed_search
from gdask.matching.search import Queries, search
from gdask.matching.updated_search import with_spare
from gdask.pipeline.stages.index import tuned_index
from gdask.results.reader import RunReader
from gdask.store.leaves import THUMBNAILS
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import write_segment

TOP = with_spare(CompareSettings().top)
BLOCK, EXACT_QUERIES, BATCH = 1024, 256, 4096
ENOUGH = 0.99
MOST_SECONDS = 5  # for the sample; by then an index is far slower than the exact search


@dataclass(frozen=True)
class Numbered:
    shelf: np.ndarray

    def __len__(self) -> int:
        return len(self.shelf)


def rows_of(source: str, joins: str) -> Arrays:
    if not source.isdigit():
        leaves = RunReader(Location.of(source)).leaves
        return leaves.rows(np.arange(len(leaves)))
    simulation, everyone = Simulation.of(int(source), joins), range(int(source))
    blocks = (simulation.segment("", everyone[start : start + BATCH]).arrays for start in everyone[::BATCH])
    return concatenate([{name: each for name, each in rows.items() if name != THUMBNAILS} for rows in blocks])


def timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def recall(exact: np.ndarray, found: np.ndarray) -> float:
    """The share of each exact list's first matches that the other list holds."""
    return np.mean([np.isin(one[:FIRST_MATCHES], other) for one, other in zip(exact, found, strict=False)])


def ours(gallery, queries: Queries) -> Iterator[tuple[str, float, float, np.ndarray]]:
    """The name, the seconds to build, those for a query, and the lists."""
    few, one = (
        Queries(queries.leaves[:count], take(queries.rows, slice(count))) for count in (EXACT_QUERIES, 1)
    )
    search(gallery, one, TOP)  # It loads the kernels.
    exact, spent = timed(search, gallery, few, TOP)
    yield "gdask, exact", 0, spent / EXACT_QUERIES, exact.leaves
    index, built = timed(tuned_index, gallery, TOP)
    path = write_segment(gallery.location, "index", [], index.arrays, 0)
    _, sketching = timed(indexed_search, path, gallery, one, TOP)
    found, spent = timed(indexed_search, path, gallery, queries, TOP)
    scanned = index.reach / len(index.pivots["cell"])
    yield f"gdask, indexed: {scanned:.1%} of the sketches", built + sketching, spent / BLOCK, found.leaves


def embedded(rows: Arrays, is_query: bool) -> np.ndarray:
    """Vectors whose inner product is as near to the score as one can be."""
    roots = rows["root_reliabilities"] + RELIABILITY_OFFSET / 2 / rows["root_reliabilities"].mean(axis=0)
    of_hand, of_whole = (WEIGHTS[:2] * (rows["scales"] / roots) ** 2).T[..., None]
    typical = np.ones_like(of_hand) if is_query else WEIGHTS[2] / 2 * rows["typicality"][:, None]
    return np.hstack(
        [rows["vector"] * np.sqrt(of_hand + of_whole), rows["script"] * np.sqrt(of_whole), typical]
    )


def theirs(
    rows: Arrays, queries: Queries, exact: np.ndarray
) -> Iterator[tuple[str, float, float, np.ndarray]]:
    """FAISS's indexes, each searched ever deeper until it finds enough. gdask scores their candidates."""
    import faiss

    faiss.omp_set_num_threads(1)
    vectors, asked = embedded(rows, False), embedded(take(queries.rows, slice(EXACT_QUERIES)), True)
    cells, sample = int(np.sqrt(len(vectors))), vectors[:: max(len(vectors) // BATCH, 1)]
    # The sketches' way of finding axes is quicker than FAISS's PCA, so it is given that too.
    axes, fitting = timed(lambda: unit(fit_basis(sample).astype(np.float32)).T)
    (short, projecting), short_asked = timed(np.matmul, vectors, axes), asked @ axes
    for factory, knob in {
        "Flat": "",
        f"IVF{cells},SQ8": "nprobe",
        f"PCA256,IVF{cells},Flat": "nprobe",
        "256 axes, Flat": "",
        f"256 axes, IVF{cells},Flat": "nprobe",
        "256 axes, HNSW32": "efSearch",
    }.items():
        base, own, extra = (
            (short, short_asked, fitting + projecting) if "axes" in factory else (vectors, asked, 0)
        )
        index = faiss.index_factory(base.shape[1], factory.rpartition(" ")[2], faiss.METRIC_INNER_PRODUCT)
        built = extra + timed(index.train, base[:: max(len(base) // BATCH, 1)])[1] + timed(index.add, base)[1]
        for depth in 2 ** np.arange(9):
            candidates = TOP * depth if knob != "nprobe" else TOP * (1 + (depth > 16))
            if knob:
                faiss.ParameterSpace().set_index_parameter(
                    index, knob, float(depth if knob == "nprobe" else candidates)
                )
            (_, found), spent = timed(index.search, own, int(candidates))
            if recall(exact, found) >= ENOUGH or candidates > len(base) / 8 or spent > MOST_SECONDS:
                break
        pairs = np.stack([np.nonzero(found >= 0)[0], found[found >= 0]], axis=1)
        spent += timed(score_pairs, queries.rows, rows, pairs[np.argsort(pairs[:, 1])], WEIGHTS)[1]
        yield f"FAISS {factory}, depth {depth}", built, spent / EXACT_QUERIES, found


def measure(rows: Arrays, with_faiss: bool, folder: str) -> pd.DataFrame:
    count, cache = len(rows["vector"]), LocalCache(secrets.token_hex(8))
    gallery = SimpleNamespace(
        location=Location.of(folder),
        method=VladMethod(rows["vector"].shape[1] // 32),
        leaves=Numbered(np.arange(count, dtype=np.int32)),
        leaves_path="",
        measure={"weights": WEIGHTS},
        rows=lambda: rows,
        cache=cache,
    )
    chosen = np.random.default_rng(7).permutation(count)[:BLOCK]
    queries = Queries(chosen, take(rows, chosen))
    try:
        found = list(ours(gallery, queries))
    finally:
        cache.remove()
    exact = found[0][3]
    found += theirs(rows, queries, exact) if with_faiss else []
    figures = [
        (name, built, 1000 * each, built + count * each, recall(exact, lists))
        for name, built, each, lists in found
    ]
    return pd.DataFrame(
        figures, columns=[f"{count:,} leaves", "building, s", "a query, ms", "in all, s", "found"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("joins")
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--faiss", action="store_true")
    arguments = parser.parse_args()
    for source in arguments.sources:
        with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
            table = measure(rows_of(source, arguments.joins), arguments.faiss, folder)
        print(table.round(3).to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
