import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from gdask.evaluation.metrics import Roc, auc, equal_error_rate, reliability


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_rocs_figures_agree_with_scikit_learn_with_ties_or_without(digits):
    rng = np.random.default_rng(0)
    joined = rng.random(6000) < 0.2
    scores = (rng.normal(size=6000) + 2.5 * joined).round(digits)
    false, true, _ = roc_curve(joined, scores, drop_intermediate=False)
    classes = scores[joined], scores[~joined]
    assert auc(*classes) == pytest.approx(roc_auc_score(joined, scores))
    assert Roc.of(*classes).tpr() == pytest.approx(true[false <= 0.001].max())
    rates, found = Roc.of(*classes).curve()
    assert found == pytest.approx([true[false <= rate].max() for rate in rates])
    assert (rates[0], rates[-1]) == (1 / len(classes[1]), 1)
    rate = equal_error_rate(*classes)
    assert np.interp(0, false + true - 1, false) == pytest.approx(rate)


def test_scores_that_are_all_equal_are_at_chance():
    same = np.zeros(10), np.zeros(40)
    assert (auc(*same), equal_error_rate(*same), Roc.of(*same).tpr()) == (0.5, 0.5, 0)


def test_reliability_counts_pairs_promises_and_joins_in_each_band():
    bands = reliability(np.array([0, 0.9, 0.95, 1]), np.array([False, True, False, True]))
    assert bands[:, bands[0] > 0] == pytest.approx(np.array([[1, 2, 1], [0, 1.85, 1], [0, 1, 1]]))
