"""Fits and evaluates measures. A measure is an encoding and a similarity, such as "hist-l2/svm".

`vectors` map each encoding to its rows, and `learned` holds what the SVM and One-Shot measures have learnt.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.wolf2009 import distances
from gdask.handwriting.wolf2009.stacking import linear_svm
from gdask.handwriting.wolf2009.training_pairs import LabelledPairs, labels_of

NORMS = {"l1": distances.l1, "l2": distances.l2, "hellinger": distances.hellinger}
INNER_FOLDS = 3


class Split(NamedTuple):
    """Some leaves' vectors, and labelled pairs of them. No join is in two splits."""

    vectors: Arrays
    pairs: LabelledPairs


def similarity(measure: str, first: Arrays, second: Arrays, learned: Arrays) -> np.ndarray:
    """Return one measure for all pairs of rows; it is higher for leaves that are more alike."""
    encoding, kind = measure.split("/")
    ours, theirs = first[encoding], second[encoding]
    if kind == "svm":
        svm = learned[f"{encoding}_svm"]
        return distances.l1(ours, theirs, svm[:-1]) + svm[-1]
    if kind == "oss":
        background = {name: learned[f"{encoding}_{name}"] for name in ("mean", "directions", "damping")}
        return distances.one_shot(ours, theirs, background)
    return -NORMS[kind](ours, theirs)


def stacked_score(
    measures: Sequence[str], stack: np.ndarray, first: Arrays, second: Arrays, learned: Arrays
) -> np.ndarray:
    """Return the linear function `stack` of the measures, for all pairs of rows."""
    total = np.full([len(next(iter(vectors.values()))) for vectors in (first, second)], stack[-1], np.float32)
    # An encoding's L1 norm and its SVM weigh the same absolute differences, so one pass serves both.
    differences: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
    for measure, weight in zip(measures, stack[:-1].tolist(), strict=True):
        encoding, kind = measure.split("/")
        if kind == "l1":
            differences[encoding] = differences[encoding] - np.full(first[encoding].shape[1], weight)
        elif kind == "svm":
            differences[encoding] = differences[encoding] + weight * learned[f"{encoding}_svm"][:-1]
            total += weight * learned[f"{encoding}_svm"][-1]
        else:
            total += weight * similarity(measure, first, second, learned)
    for encoding, weights in differences.items():
        total += distances.l1(first[encoding], second[encoding], weights)
    return total


def fit_backgrounds(measures: Sequence[str], background: Arrays, ridge: float) -> Arrays:
    """Fit a background for each encoding that a One-Shot measure uses."""
    return {
        f"{encoding}_{name}": values
        for encoding in _encodings(measures, "oss")
        for name, values in distances.fit_background(background[encoding], ridge).items()
    }


def fit_svms(measures: Sequence[str], splits: Sequence[Split], c: float) -> Arrays:
    """Fit a linear SVM on absolute differences for each encoding that an SVM measure uses."""
    joined, weights = labels_of([split.pairs for split in splits])
    svms = {}
    for encoding in _encodings(measures, "svm"):
        differences = np.concatenate(
            [
                np.abs(vectors[encoding][pairs.first] - vectors[encoding][pairs.second])
                for vectors, pairs in splits
            ]
        )
        # At a mean length of 1, C means the same for every encoding.
        length = max(float(np.linalg.norm(differences, axis=1).mean()), 1e-12)
        svm = linear_svm(differences / length, joined, weights, c)
        svms[f"{encoding}_svm"] = np.append(svm[:-1] / length, svm[-1]).astype(np.float32)
    return svms


def unseen_similarities(
    measures: Sequence[str], splits: Sequence[Split], backgrounds: Arrays, c: float
) -> np.ndarray:
    """Return cross-validated similarities, (pairs, measures), from SVMs trained on other splits.

    An SVM flatters its training pairs, and a stack would trust it too far. A lone split cannot avoid that.
    """
    folds = min(INNER_FOLDS, len(splits))
    rest = [[split for index, split in enumerate(splits) if index % folds != fold] for fold in range(folds)]
    learned = [backgrounds | fit_svms(measures, others or splits, c) for others in rest]
    columns = [
        [
            similarity(each, vectors, vectors, learned[index % folds])[pairs.first, pairs.second]
            for each in measures
        ]
        for index, (vectors, pairs) in enumerate(splits)
    ]
    return np.concatenate(columns, axis=1, dtype=np.float64).T


def _encodings(measures: Sequence[str], kind: str) -> list[str]:
    return [measure.partition("/")[0] for measure in measures if measure.endswith(f"/{kind}")]
