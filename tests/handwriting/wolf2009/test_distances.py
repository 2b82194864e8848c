import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gdask.handwriting.wolf2009 import distances


def blocks(rows, columns, width=37):
    rng = np.random.default_rng(0)
    # Far from the origin and close together, as the encoding exp(−0.001 d) is.
    return 0.8 + 0.01 * rng.random((rows, width), "f"), 0.8 + 0.01 * rng.random((columns, width), "f")


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (7, 129), (66, 3)])
def test_the_norms_agree_with_scipy_at_any_shape_of_block(shape):
    first, second = blocks(*shape)
    weights = np.linspace(-1, 2, 37)
    assert distances.l1(first, second) == pytest.approx(cdist(first, second, "cityblock"), rel=1e-4)
    assert distances.l2(first, second) == pytest.approx(cdist(first, second), rel=1e-4)
    assert distances.hellinger(first, second) == pytest.approx(cdist(first**0.5, second**0.5), rel=1e-4)
    expected = np.abs(first[:, None] - second) @ weights
    assert distances.l1(first, second, weights) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("leaves", [12, 80])
def test_one_shot_is_two_lda_classifiers_trained_pair_by_pair(leaves):
    (first, second), background = blocks(4, 5), blocks(20, leaves)[1]
    mean, covariance = background.mean(axis=0, dtype=float), np.cov(background.T, bias=True)
    covariance += 0.3 * np.trace(covariance) / min(leaves - 1, 37) * np.eye(37)

    def classified(positive, other):
        normal = np.linalg.solve(covariance, positive - mean)
        return normal @ (other - (positive + mean) / 2) / np.linalg.norm(normal)

    expected = np.array([[classified(p, q) + classified(q, p) for q in second] for p in first])
    found = distances.one_shot(first, second, distances.fit_background(background, 0.3))
    assert found == pytest.approx(expected, abs=2e-6)
