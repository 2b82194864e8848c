"""Vary the method of Wolf et al. one aspect at a time, as their section 5 does, and time its kernels.

Usage: python benchmarks/papers.py tune STORE JOINS       each setting's values, on View 1
       python benchmarks/papers.py compare STORE JOINS    keypoints and descriptors, on both views
       python benchmarks/papers.py kernels                beside SciPy's, in CPU time

Work is kept in STORE, as `gdask benchmark` keeps it. Prints the rows of Markdown tables.
"""

import argparse
import time

import numpy as np
from scipy.spatial.distance import cdist

from gdask.evaluation.benchmark import benchmark_data, stacks
from gdask.evaluation.folds import figures, paper_folds
from gdask.handwriting.wolf2009 import distances
from gdask.handwriting.wolf2009.method import WolfMethod
from gdask.handwriting.wolf2009.settings import WolfSettings
from gdask.pipeline.progress import Log
from gdask.results.reader import RunReader
from gdask.store.location import Location

# The paper varies each aspect under the first of these.
STACKS = {name: stacks()[name] for name in ("hist-l2/svm", "hist-l2/oss", "wolf2009")}
TUNED = [
    {},
    *({"window": window} for window in (0.5, 1.5, 2)),
    *({"keypoints": "dog", "window": window} for window in (0.5, 1, 1.5)),
    *({"keypoints": "grid", "window": window} for window in (0.75, 1, 1.5)),
    *({"words": words} for words in (250, 1000)),
    *({"svm_c": c} for c in (0.01, 1, 10)),
    *({"one_shot_ridge": ridge} for ridge in (0.3, 3, 10)),
]
COMPARED = [
    {},
    *({"keypoints": keypoints} for keypoints in ("dog", "grid")),
    *({"descriptor": descriptor} for descriptor in ("pca-sift", "patch", "aligned-patch")),
]


def vary(store, joins, variants, views, workers):
    titles = [f"View {view}, {name}: AUC, TPR" for view in views for name in STACKS]
    print("| change | " + " | ".join(titles) + " |")
    with benchmark_data(RunReader(Location.of(store)), joins, None, workers, Log()) as data:
        for variant in variants:
            changes = [f"{key}={value}" for key, value in variant.items()]
            config = data.configs["wolf2009"].overridden([f"method.wolf2009.{each}" for each in changes])
            cells = []
            for view in map(data.views.view, views):
                tested = paper_folds(data.rows(config, view), view.folds, config.method.wolf2009, STACKS)
                cells += [
                    "{auc:.3f}, {tpr_all_negatives:.2f}".format_map(figures(each)) for each in tested.values()
                ]
            print(f"| {', '.join(changes) or 'none'} | {' | '.join(cells)} |", flush=True)


def time_kernels():
    """On a block of the compare stage's size."""
    rng = np.random.default_rng(0)
    first, second = (rng.random((rows, 500), np.float32) for rows in (1024, 2048))
    weights, background = rng.random(500), distances.fit_background(second[:256], 1)
    method = WolfMethod(WolfSettings())
    learned = background | {"svm": np.ones(501, np.float32)}
    measure = {f"{each}_{name}": learned[name] for each in method.vectors(as_rows(first)) for name in learned}
    measure["stack"] = np.ones(21)
    timed = {
        "L1": (distances.l1, lambda a, b: cdist(a, b, "cityblock")),
        "L2": (distances.l2, cdist),
        "Hellinger": (distances.hellinger, lambda a, b: cdist(a**0.5, b**0.5)),
        "SVM": (lambda a, b: distances.l1(a, b, weights), lambda a, b: cdist(a, b, "cityblock", w=weights)),
        "One-Shot": (lambda a, b: distances.one_shot(a, b, background),),
        "all 20, stacked": (lambda a, b: method.score(as_rows(a), as_rows(b), measure),),
    }
    print("| ns a pair | gdask | SciPy |")
    for name, functions in timed.items():
        print(
            f"| {name} | "
            + " | ".join(f"{nanoseconds(each, first, second):.0f}" for each in functions)
            + " |"
        )


def as_rows(vectors):
    return {"counts": vectors, "distances": vectors}


def nanoseconds(function, first, second):
    times = []
    for _ in range(3):
        started = time.process_time()
        function(first, second)
        times.append(time.process_time() - started)
    return 1e9 * min(times) / len(first) / len(second)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("kernels")
    for command in map(commands.add_parser, ("tune", "compare")):
        command.add_argument("store")
        command.add_argument("joins")
        command.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    if arguments.command == "kernels":
        time_kernels()
    else:
        variants, views = (TUNED, [1]) if arguments.command == "tune" else (COMPARED, [1, 2])
        vary(arguments.store, arguments.joins, variants, views, arguments.workers)
