import numpy as np
import pytest
from scipy.optimize import minimize

from gdask.handwriting.wolf2009.stacking import applied, fit_evidence, fit_stack


def svm_outputs(features, joined, weights):
    """The SVM's objective with C = 1, minimised by SciPy."""
    design = np.column_stack([features - features.mean(axis=0), np.ones(len(features))])

    def objective(linear):
        return linear @ linear / 2 + weights @ np.maximum(1 - (2 * joined - 1) * (design @ linear), 0) ** 2

    return design @ minimize(objective, np.zeros(design.shape[1])).x


def test_a_stack_is_an_svm_over_the_outputs_of_one_svm_for_each_similarity():
    rng = np.random.default_rng(0)
    joined, weights = rng.random(400) < 0.2, rng.uniform(0.5, 2, 400)
    similarities = (rng.normal(size=(400, 3)) + np.outer(joined, [1, 2, 0.5])) * [1e-3, 1, 1e3] - 7
    singles = [svm_outputs(column[:, None] / column.std(), joined, weights) for column in similarities.T]
    expected = svm_outputs(np.transpose(singles), joined, weights)
    assert applied(fit_stack(similarities, joined, weights), similarities) == pytest.approx(
        expected, abs=0.01
    )
    alone = similarities[:, :1]
    assert applied(fit_stack(alone, joined, weights), alone) == pytest.approx(singles[0], abs=0.01)


def test_evidence_is_the_likelihood_ratio_whatever_the_share_of_joins():
    rng = np.random.default_rng(0)
    joined = rng.random(200_000) < 0.1
    scores = rng.normal(size=len(joined)) + 2 * joined
    # For unit normals at 0 and 2, the log of the ratio is 2 x − 2.
    assert fit_evidence(scores, joined, np.ones(len(joined))) == pytest.approx([2, -2], abs=0.1)
