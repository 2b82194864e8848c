"""Bags of features: Wolf et al.'s dictionary, and their four encodings of a leaf (section 3.4)."""

from collections.abc import Callable, Iterable

import numpy as np
from threadpoolctl import threadpool_limits

from gdask.arrays import Arrays

KMEANS_ROUNDS = 30
DECAY = 0.001


def fit_words(descriptors: np.ndarray, words: int, dimensions: int | None = None) -> Arrays:
    """Fit the dictionary by k-means, after PCA if `dimensions` is given.

    There are no more words than distinct descriptors.
    """
    # Only the one task that fits needs these, and they take a second to import.
    from sklearn.cluster import KMeans
    from sklearn.utils.extmath import randomized_svd

    points = descriptors.astype(np.float32) if len(descriptors) else np.zeros((1, descriptors.shape[1]), "f")
    dictionary = {}
    with threadpool_limits(1):  # k-means sums in the order in which its threads finish.
        if dimensions:
            dictionary["axes"] = randomized_svd(points - points.mean(axis=0), dimensions, random_state=0)[2]
            points = points @ dictionary["axes"].T
        distinct = {key.tobytes(): row for row, key in enumerate(np.rint(10 * points).astype(np.int32))}
        seeds = points[np.random.default_rng(0).permutation(list(distinct.values()))[:words]]
        kmeans = KMeans(len(seeds), init=seeds, max_iter=KMEANS_ROUNDS).fit(points)
    return dictionary | {"words": kmeans.cluster_centers_}


def bag_of_words(batches: Iterable[np.ndarray], dictionary: Arrays) -> Arrays:
    """Return, for each word, how many descriptors it is nearest to and how far its nearest descriptor is."""
    words = dictionary["words"]
    lengths = np.einsum("ij,ij->i", words, words)
    counts, least = np.zeros(len(words), np.float32), np.full(len(words), np.inf, np.float32)
    for descriptors in batches:
        points = descriptors @ dictionary["axes"].T if "axes" in dictionary else descriptors
        squares = lengths - 2 * (points @ words.T)
        counts += np.bincount(squares.argmin(axis=1), minlength=len(words))
        squares += np.einsum("ij,ij->i", points, points)[:, None]
        least = np.minimum(least, squares.min(axis=0, initial=np.inf))
    # A leaf without keypoints is as far from each word as bare ground is.
    return {"counts": counts, "distances": np.sqrt(np.maximum(least, 0) if counts.any() else lengths)}


def _normalised(counts: np.ndarray, order: int) -> np.ndarray:
    return counts / np.maximum(np.linalg.norm(counts, order, axis=1, keepdims=True), 1)


# From the bags of several leaves to their vectors.
ENCODINGS: dict[str, Callable[[Arrays], np.ndarray]] = {
    "hist-l2": lambda bags: _normalised(bags["counts"], 2),
    "hist-l1": lambda bags: _normalised(bags["counts"], 1),
    "distance": lambda bags: bags["distances"],
    "exp-distance": lambda bags: np.exp(-DECAY * bags["distances"]),
}
