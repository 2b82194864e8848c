"""VLAD encoding: the mean residuals of a hand's descriptors from the nearest words of a dictionary."""

from dataclasses import dataclass, replace

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gdask.arrays import Arrays
from gdask.handwriting.kmeans import kmeans
from gdask.kernels import FAST, kernel

DIMENSIONS = 32
# Soft assignment: weights fall as exp(SHARPNESS × closeness). A word whose log-weight is below
# MIN_LOG_WEIGHT, with the nearest word's at 0, is ignored.
SHARPNESS = 40.0
MIN_LOG_WEIGHT = -3.0
# A word that a leaf seldom uses has a noisy mean, which this share of the average use pulls toward zero.
SHRINKAGE = 0.5
BLOCK = 512  # descriptors at a time, so that their closeness to the words stays in the cache
RUN = 64  # words whose nearness is noted in the bits of one integer


@dataclass(frozen=True)
class Residuals:
    """Running sums of residuals and of assignment weights, kept apart for each part of the writing."""

    sums: np.ndarray  # (parts, words, DIMENSIONS)
    counts: np.ndarray  # (parts, words)
    # Intra-normalisation divides each word's residual by its length to this power.
    intra_power: float = 0

    @classmethod
    def none(cls, dictionary: Arrays, parts: int = 1) -> "Residuals":
        """Return empty sums."""
        shape = (parts, *dictionary["words"].shape)
        (intra_power,) = dictionary.get("intra_power", [0])
        return cls(np.zeros(shape, np.float32), np.zeros(shape[:2], np.float32), float(intra_power))

    def add(self, descriptors: np.ndarray, dictionary: Arrays, parts: np.ndarray | None = None) -> None:
        """Assign descriptors softly to words, and add each to its part's sums (part 0 by default)."""
        words = dictionary["words"]
        offsets = _half_squares(words)
        parts = np.zeros(len(descriptors), np.int64) if parts is None else parts
        for start in range(0, len(descriptors), BLOCK):
            points = whiten(descriptors[start : start + BLOCK], dictionary)
            _accumulate(points, points @ words.T, offsets, words, parts[start:], self.sums, self.counts)

    def __add__(self, other: "Residuals") -> "Residuals":
        return replace(self, sums=self.sums + other.sums, counts=self.counts + other.counts)

    def __sub__(self, other: "Residuals") -> "Residuals":
        return replace(self, sums=self.sums - other.sums, counts=self.counts - other.counts)

    def encodings(self) -> np.ndarray:
        """Return the encoding of all parts together, and then that of each."""
        return np.stack([self.vector(), *map(self.vector, range(len(self.sums)))])

    def vector(self, part: int | slice = slice(None)) -> np.ndarray:
        """Return the unit-length encoding of one part, or of all together."""
        means = self._means(part)
        return unit((means / np.maximum(_lengths(means), 1e-12) ** self.intra_power).ravel())

    def size(self) -> float:
        """Return the root mean square of the words' residuals, before the encoding is scaled to 1."""
        return float(np.linalg.norm(self._means(slice(None))) / self.counts.shape[1] ** 0.5)

    def _means(self, part: int | slice) -> np.ndarray:
        sums, counts = self.sums[part], self.counts[part]
        if isinstance(part, slice):
            sums, counts = sums.sum(axis=0), counts.sum(axis=0)
        return sums / (counts + SHRINKAGE * counts.mean() + 1e-6)[:, None]


def fit_dictionary(descriptors: np.ndarray, words: int) -> Arrays:
    """Whiten a sample of descriptors, and cluster it by k-means."""
    descriptors = descriptors.astype(np.float32)
    if not len(descriptors):
        descriptors = np.zeros((1, descriptors.shape[1]), np.float32)
    mean = descriptors.mean(axis=0)
    centred = descriptors - mean
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    whitening = axes[:, -DIMENSIONS:] / np.sqrt(np.maximum(variances[-DIMENSIONS:], 1e-6))
    dictionary = {"whitening": whitening.astype(np.float32), "centre": (mean @ whitening).astype(np.float32)}
    return dictionary | {"words": kmeans(whiten(descriptors, dictionary), words)}


def whiten(descriptors: np.ndarray, dictionary: Arrays) -> np.ndarray:
    """Reduce descriptors to DIMENSIONS by PCA whitening, at unit length."""
    return unit(descriptors @ dictionary["whitening"] - dictionary["centre"])


def _half_squares(words: np.ndarray) -> np.ndarray:
    """Return ½ |word|². Closeness is point · word less this: −½ |point − word|², but for the point's term."""
    return 0.5 * np.einsum("ij,ij->i", words, words)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors to unit length along the last axis; zeros stay zeros."""
    return vectors / np.maximum(_lengths(vectors), 1e-12)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]


@kernel(**FAST)
def _accumulate(
    points: np.ndarray,
    products: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    parts: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    # Loops of a constant length would be unrolled, and then not vectorised.
    close, weights = np.empty(len(words), np.float32), np.empty(len(words), np.float32)
    near = np.empty(len(words), np.int64)
    # Shifted above zero, floats sort as their bits do, and only a maximum of integers is vectorised.
    bits = close.view(np.int32)
    for point in range(len(points)):
        for word in range(len(words)):
            close[word] = products[point, word] - offsets[word]
        for word in range(len(words)):
            close[word] += np.float32(2)
        highest = np.int32(0)
        for word in range(len(words)):
            highest = bits[word] if bits[word] > highest else highest
        best = np.int32(highest).view(np.float32)
        least = best + np.float32(MIN_LOG_WEIGHT / SHARPNESS)
        found = 0
        for start in range(0, len(words), RUN):
            run, flags = close[start : start + RUN], np.uint64(0)
            for word in range(len(run)):
                flags |= np.uint64(run[word] > least) << np.uint64(word)
            while flags:
                near[found] = start + np.int64(trailing_zeros(flags))  # type: ignore[call-arg]
                found += 1
                flags &= flags - np.uint64(1)
        total, part = np.float32(0), parts[point]
        for index in range(found):
            weights[index] = np.exp(np.float32(SHARPNESS) * (close[near[index]] - best))
            total += weights[index]
        for index in range(found):
            word, weight = near[index], weights[index] / total
            counts[part, word] += weight
            for dimension in range(words.shape[1]):
                sums[part, word, dimension] += weight * (points[point, dimension] - words[word, dimension])
