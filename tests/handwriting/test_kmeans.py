import cv2
import numpy as np
import pytest

from gdask.handwriting.kmeans import ROUNDS, kmeans
from gdask.handwriting.vlad import unit


@pytest.mark.parametrize(("distinct", "copies"), [(6000, 1), (300, 4), (20, 30), (5, 1)])
def test_the_centres_are_exactly_opencvs_even_with_ties_and_empty_clusters(distinct, copies):
    points = np.tile(
        unit(np.random.default_rng(1).normal(size=(distinct, 32)).astype(np.float32)), (copies, 1)
    )
    enough = np.resize(points, (max(len(points), 64), 32))
    seeds = enough[np.random.default_rng(0).choice(len(enough), 64, replace=False)]
    labels = cv2.batchDistance(enough, seeds, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=1)[1]
    rounds = (cv2.TERM_CRITERIA_MAX_ITER, ROUNDS, 0)
    expected = cv2.kmeans(enough, 64, labels, rounds, 1, cv2.KMEANS_USE_INITIAL_LABELS)[2]
    np.testing.assert_array_equal(kmeans(points, 64), expected)
