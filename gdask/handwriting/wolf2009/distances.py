"""The distances and similarities of Wolf et al. (section 3.5).

Each compares every row of one float32 block with every row of another, and gives float32.
"""

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.projection import principal_components
from gdask.kernels import kernel

# This many rows of the second block stay in the cache while the first block passes by.
TILE = 128


def l1(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return Σ weight × |difference|. With weights, this is a linear SVM on absolute differences."""
    weights = np.ones(first.shape[1]) if weights is None else weights
    return _weighted_l1(*(np.ascontiguousarray(each, np.float32) for each in (first, second, weights)))


def l2(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Euclidean distances."""
    # Far from the origin, |a|² + |b|² − 2 a·b would lose the difference in rounding.
    centre = second.mean(axis=0)
    first, second = first - centre, second - centre
    squares = (-2 * first) @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def hellinger(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Euclidean distances between square roots."""
    return l2(np.sqrt(first), np.sqrt(second))


def fit_background(vectors: np.ndarray, ridge: float) -> Arrays:
    """Fit One-Shot's background: the mean, and up to a factor the inverse of the regularised covariance.

    The covariance is raised by `ridge` × its mean non-zero eigenvalue. The inverse is kept as the directions
    that it damps, since a background has fewer leaves than words.
    """
    mean = vectors.mean(axis=0)
    scale = max(float(np.abs(vectors - mean).max()), 1e-12)
    variances, directions = principal_components((vectors - mean) / np.float32(scale), min(vectors.shape))
    floor = ridge * variances.sum() / max(len(variances), 1)
    return {"mean": mean, "directions": directions, "damping": variances / (variances + floor)}


def one_shot(first: np.ndarray, second: np.ndarray, background: Arrays) -> np.ndarray:
    """Return One-Shot similarities.

    Each is the signed distance of one vector from the LDA boundary between the other and the background,
    summed over both ways round.
    """

    def boundaries(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        centred, directions = vectors - background["mean"], background["directions"]
        normals = centred - (centred @ directions.T * background["damping"]) @ directions
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
        return centred, normals, np.einsum("ij,ij->i", normals, centred) / 2

    (ours, our_normals, our_offsets), (theirs, their_normals, their_offsets) = map(
        boundaries, (first, second)
    )
    scores = np.hstack([our_normals, ours]) @ np.hstack([theirs, their_normals]).T
    scores -= our_offsets[:, None]
    scores -= their_offsets
    return scores


@kernel(fastmath=True)
def _weighted_l1(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Compute `l1` four rows by two at a time, so that each number loaded serves several sums."""
    sums = np.empty((len(first), len(second)), np.float32)
    for start in range(0, len(second), TILE):
        stop = min(start + TILE, len(second))
        for top in range(0, len(first), 4):
            # Past the edge, the last row is worked again.
            i, j, k, m = [min(top + step, len(first) - 1) for step in range(4)]
            a, b, c, d = first[i], first[j], first[k], first[m]
            for left in range(start, stop, 2):
                right = min(left + 1, stop - 1)
                x, y = second[left], second[right]
                ax = bx = cx = dx = ay = by = cy = dy = np.float32(0)
                for word in range(len(weights)):
                    ax += weights[word] * abs(a[word] - x[word])
                    bx += weights[word] * abs(b[word] - x[word])
                    cx += weights[word] * abs(c[word] - x[word])
                    dx += weights[word] * abs(d[word] - x[word])
                    ay += weights[word] * abs(a[word] - y[word])
                    by += weights[word] * abs(b[word] - y[word])
                    cy += weights[word] * abs(c[word] - y[word])
                    dy += weights[word] * abs(d[word] - y[word])
                sums[i, left], sums[j, left], sums[k, left], sums[m, left] = ax, bx, cx, dx
                sums[i, right], sums[j, right], sums[k, right], sums[m, right] = ay, by, cy, dy
    return sums
