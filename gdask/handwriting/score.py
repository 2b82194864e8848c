"""The default score: the log of how much likelier two leaves' likeness is for a join than for strangers.

Likeness is the cosine, corrected for how little writing the leaves hold. It is taken twice: of the hands,
with the kinds of script damped, and of the whole. Typicality is the whole likeness that a leaf has to its
nearest strangers, and counts against it.
"""

import numba
import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.int8_matmul import products
from gdask.handwriting.projection import Projected

# At this length, products of int8 vectors stay below 2²⁴, so float32 sums them exactly in any order.
LENGTH = 2900
LEAST_RELIABILITY = 0.05
# Keeps the correction for two scraps from blowing their noise up.
CAUTION = np.float32(0.1)
NEAREST_SHARE, LEAST_NEAREST = 0.05, 3
# Fitted on torn-latin and parts of it, and confirmed on torn-hebrew: the weights of the hands' likeness,
# the whole likeness, typicality and 1; and how little the first counts in a small cohort.
WEIGHTS = np.array([17.2, 8.6, -8.7, -1.05], np.float32)
DOUBT, LEAST_TRUST = 2.2, 0.1


def summarise(projected: Projected, cohort_size: int) -> Arrays:
    """From the projections of a leaf and its two halves. Of two numbers, the second is for the whole."""
    scale = LENGTH / max(float(np.linalg.norm(projected.hands[0])), 1e-6)
    vector = np.clip(np.rint(projected.hands[0] * scale), -127, 127)
    script = projected.scripts[0] * scale
    squares = np.maximum(np.cumsum([vector @ vector, script @ script]), 1)
    # Among few leaves, the mean and the kinds of script are mostly chance.
    trust = max(1 - DOUBT / cohort_size**0.5, LEAST_TRUST)
    halves = (projected.hands[1:], np.hstack([projected.hands[1:], projected.scripts[1:]]))
    return {
        "vector": vector.astype(np.int8),
        "script": script.astype(np.float32),
        "scales": np.sqrt(np.array([trust, 1]) / squares).astype(np.float32),
        "root_reliabilities": np.sqrt([_reliability(*pair) for pair in halves]).astype(np.float32),
    }


def _reliability(first_half: np.ndarray, second_half: np.ndarray) -> float:
    """The share of a vector that is the hand, and not the chance of which letters are there."""
    mean = (first_half + second_half) / 2
    return float(np.clip(first_half @ second_half / max(float(mean @ mean), 1e-12), LEAST_RELIABILITY, 1))


def typicality(row: Arrays, cohort: Arrays) -> np.ndarray:
    """Of one leaf. The nearest of the cohort is passed over, since it may be the leaf itself."""
    own = {name: values[None] for name, values in row.items()} | {"typicality": np.zeros(1, np.float32)}
    others = cohort | {"typicality": np.zeros(len(cohort["vector"]), np.float32)}
    likenesses = np.sort(score(own, others, np.array([0, 1, 0, 0], np.float32))[0])[::-1][1:]
    nearest = likenesses[: max(LEAST_NEAREST, int(NEAREST_SHARE * len(likenesses)))]
    return np.array(max(nearest.mean(), 0) if len(nearest) else 0, np.float32)


def score(first: Arrays, second: Arrays, weights: np.ndarray) -> np.ndarray:
    """Of every row of one with every row of the other."""
    scores = products(first["vector"], second["vector"])
    _weigh(scores, first["script"] @ second["script"].T, _numbers(first), _numbers(second), weights)
    return scores


def _numbers(rows: Arrays) -> np.ndarray:
    return np.vstack([rows["scales"].T, rows["root_reliabilities"].T, rows["typicality"]]).copy(order="C")


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _weigh(
    hands: np.ndarray, scripts: np.ndarray, ours: np.ndarray, theirs: np.ndarray, weights: np.ndarray
) -> None:
    of_hand, of_whole, of_typicality, constant = (
        weights[0],
        weights[1],
        weights[2] / np.float32(2),
        weights[3],
    )
    scales, whole_scales, roots, whole_roots, typicalities = (
        theirs[0],
        theirs[1],
        theirs[2],
        theirs[3],
        theirs[4],
    )
    for row in range(len(hands)):
        scale, whole_scale, root, whole_root, typical = ours[:, row]
        line, script = hands[row], scripts[row]
        for at in range(len(line)):
            hand = line[at] * (scale * scales[at]) / (root * roots[at] + CAUTION)
            whole = (line[at] + script[at]) * (whole_scale * whole_scales[at])
            whole /= whole_root * whole_roots[at] + CAUTION
            line[at] = (
                of_hand * hand + of_whole * whole + of_typicality * (typical + typicalities[at]) + constant
            )
