"""The default score: the log of how much likelier two leaves' likeness is for a join than for strangers.

It weighs three things. Likeness is the cosine, corrected for how little writing the leaves hold. Typicality
is the likeness that each has to its nearest strangers. Reliability is how well a leaf's halves agree.
"""

import numba
import numpy as np

from gdask.arrays import Arrays

# At this length, products of int8 vectors stay below 2²⁴, so float32 sums them exactly in any order.
LENGTH = 2900
LEAST_RELIABILITY = 0.05
# Keeps the correction for two scraps from blowing their noise up.
CAUTION = 0.1
NEAREST_SHARE, LEAST_NEAREST = 0.05, 3
# Of likeness, typicality, reliability and 1. Fitted on torn-latin, and confirmed on torn-hebrew.
WEIGHTS = np.array([29.5, -21.7, -5.7, 1.4], np.float32)


def summarise(whole: np.ndarray, first_half: np.ndarray, second_half: np.ndarray) -> Arrays:
    """A leaf's vector as int8, and its reliability, from projected encodings."""
    mean = (first_half + second_half) / 2
    reliability = np.clip(first_half @ second_half / max(mean @ mean, 1e-12), LEAST_RELIABILITY, 1)
    vector = np.clip(np.rint(whole * (LENGTH / max(np.linalg.norm(whole), 1e-6))), -127, 127)
    return {
        "vector": vector.astype(np.int8),
        "length": np.array(max(np.linalg.norm(vector), 1), np.float32),
        "reliability": np.array(reliability, np.float32),
    }


def likeness(first: Arrays, second: Arrays) -> np.ndarray:
    """Of every row of one with every row of the other."""
    products = _products(first["vector"], second["vector"])
    products /= np.outer(first["length"], second["length"])
    products /= _joint_reliability(first, second) + np.float32(CAUTION)
    return products


def typicality(likenesses: np.ndarray) -> np.ndarray:
    """From one leaf's likeness to each leaf of the cohort. The nearest may be the leaf itself."""
    nearest = np.sort(likenesses)[::-1][1 : 1 + max(LEAST_NEAREST, int(NEAREST_SHARE * len(likenesses)))]
    return np.array(max(nearest.mean(), 0) if len(nearest) else 0, np.float32)


def terms(first: Arrays, second: Arrays) -> list[np.ndarray]:
    """What WEIGHTS weighs, for every pair."""
    typical = np.add.outer(first["typicality"], second["typicality"]) / 2
    return [likeness(first, second), typical, _joint_reliability(first, second), np.ones((), np.float32)]


def score(first: Arrays, second: Arrays, weights: np.ndarray) -> np.ndarray:
    total, *others = (term * weight for term, weight in zip(terms(first, second), weights, strict=True))
    for other in others:
        total += other
    return total


def _joint_reliability(first: Arrays, second: Arrays) -> np.ndarray:
    return np.outer(np.sqrt(first["reliability"]), np.sqrt(second["reliability"]))


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if len(first) == 1:
        return _products_of_one(first[0].astype(np.int8), second)[None]
    return first.astype(np.float32, copy=False) @ second.astype(np.float32, copy=False).T


@numba.njit(cache=True, nogil=True)
def _products_of_one(vector: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For a single row, widening the others would cost more than the product."""
    products = np.empty(len(others), np.float32)
    for row in range(len(others)):
        total = np.int32(0)
        for index in range(len(vector)):
            total = np.int32(total + np.int32(vector[index]) * np.int32(others[row, index]))
        products[row] = total
    return products
