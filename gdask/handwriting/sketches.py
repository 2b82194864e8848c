"""Sketches: rows of the default method with short vectors, which score roughly as the rows themselves do."""

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.int8_matmul import matmul_int8
from gdask.handwriting.score import LENGTH

WIDTH = 256
ROUNDS = 2  # of power iteration
# A sketch has fewer entries to share its length, so it is shortened to fit them into bytes.
SHRINKING = 4


def fit_basis(vectors: np.ndarray) -> np.ndarray:
    """Int8 axes, (WIDTH, width), for the space in which these vectors vary most. Each takes a like share."""
    rng, sample = np.random.default_rng(0), vectors.astype(np.float32)
    axes = rng.normal(size=(sample.shape[1], WIDTH)).astype(np.float32)
    for _ in range(ROUNDS):
        axes = np.linalg.qr(sample.T @ (sample @ axes)).Q
    axes = axes @ np.linalg.qr(rng.normal(size=(WIDTH, WIDTH))).Q
    return _as_int8(axes.T * _axis_length(axes.shape[0]))


def sketched(rows: Arrays, basis: np.ndarray) -> Arrays:
    """The rows' sketches. The products are exact, so a sketch does not depend on the rows beside it."""
    vectors = matmul_int8(rows["vector"], basis) / np.float32(_axis_length(basis.shape[1]) * SHRINKING)
    scaled = {"script": rows["script"] / SHRINKING, "scales": rows["scales"] * SHRINKING}
    return rows | scaled | {"vector": _as_int8(vectors)}


def directions(sketches: Arrays) -> np.ndarray:
    """Each sketch's hand and script as one int8 vector, by which like hands are clustered."""
    return np.hstack([sketches["vector"], _as_int8(sketches["script"] / 2)])


def _axis_length(width: int) -> float:
    """As long as bytes and exact products allow."""
    return min(24 * width**0.5, LENGTH)


def _as_int8(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values), -127, 127).astype(np.int8, order="C")
