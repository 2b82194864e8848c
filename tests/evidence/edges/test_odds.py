import numpy as np
import pytest

from gdask.evidence.edges.odds import LEAST_SHARE, probabilities, touching_share


@pytest.mark.parametrize("share", [0, 0.05, 0.3])
def test_the_planted_share_is_found_among_strangers_and_the_probabilities_are_calibrated(share):
    rng = np.random.default_rng(0)
    join_odds = rng.normal(0, 3, 20_000)
    touches = (rng.logistic(size=len(join_odds)) < join_odds) & (rng.random(len(join_odds)) < share)
    weights = rng.normal(np.where(touches, 4.5, -4.5), 3)  # These are their own log-likelihood ratios.
    found = touching_share(weights, join_odds)
    assert found == pytest.approx(max(share, LEAST_SHARE), abs=0.012)
    assert probabilities(weights, weights, join_odds, found).mean() == pytest.approx(
        touches.mean(), abs=0.005
    )


def test_two_places_that_fit_equally_well_share_the_probability():
    assert probabilities(np.array([20.0]), np.logaddexp([20.0], 20), 5, 0.1) == pytest.approx([0.5], abs=1e-4)
