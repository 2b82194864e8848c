"""K-means with OpenCV's result, which does not depend on the threads, at the speed of a matrix product."""

import cv2
import numpy as np
from scipy.sparse import csr_array

ROUNDS = 12
BLOCK = 512  # points at a time, so that their closeness to the centres stays in the cache
# Among points of at most unit length, rounding may decide between two centres that are as close as this.
TIE = 1e-5


def kmeans(points: np.ndarray, count: int) -> np.ndarray:
    """Cluster float32 points of at most unit length from seeded random centres, and return the centres."""
    points = np.resize(points, (max(len(points), count), points.shape[1]))  # Each centre needs a point.
    labels = nearest_centres(
        points, points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    )
    left = ROUNDS
    # OpenCV does at least two rounds, and knows how to refill an empty cluster.
    while left > 2 and (sizes := np.bincount(labels, minlength=count)).all():
        members = csr_array((np.ones(len(points), np.float32), (labels, np.arange(len(points)))))
        labels = nearest_centres(points, (members @ points) * (1 / sizes.astype(np.float32))[:, None])
        left -= 1
    rounds = (cv2.TERM_CRITERIA_MAX_ITER, left, 0)
    return cv2.kmeans(points, count, labels[:, None], rounds, 1, cv2.KMEANS_USE_INITIAL_LABELS)[2]


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the int32 number of each point's nearest centre. Near ties are measured exactly."""
    extended = np.column_stack([points, np.ones(len(points), np.float32)])
    planes = np.vstack([centres.T, -0.5 * (centres**2).sum(axis=1)])
    labels, is_tie = np.empty(len(points), np.int32), np.empty(len(points), bool)
    for start in range(0, len(points), BLOCK):
        block = slice(start, start + BLOCK)
        close = extended[block] @ planes
        rows, labels[block] = np.arange(len(close)), close.argmax(axis=1)
        close[rows, labels[block]] -= TIE
        is_tie[block] = close.argmax(axis=1) != labels[block]
    if is_tie.any():
        exact = cv2.batchDistance(points[is_tie], centres, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=1)
        labels[is_tie] = exact[1][:, 0]
    return labels
