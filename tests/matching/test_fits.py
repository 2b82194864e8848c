import numpy as np
import pytest
from scipy.special import expit

from gdask.matching.constraints import Constraints
from gdask.matching.fits import KNOWN_ODDS, fit_gains, pairs_to_try, with_known
from gdask.matching.ranking import NONE


def test_a_leaf_is_tried_with_its_best_matches_and_its_join():
    lists = np.array([[1, 2, 3], [0, 2, NONE], [1, 0, 3], [2, 1, 4], [3, NONE, NONE]])
    parts = np.array([0, 1, 2, 3, 0])
    assert pairs_to_try(lists, parts, 1, 24).tolist() == [[0, 1], [0, 4], [1, 2], [2, 3], [3, 4]]
    # In a join too large to try whole, each leaf takes the members that it lists first.
    assert pairs_to_try(lists, np.zeros(5, int), 0, 1).tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]


def test_what_is_known_overrules_the_odds():
    pairs = np.array([[0, 1], [0, 2], [0, 3], [1, 2]])
    known = Constraints(4, pairs[:1], pairs[1:2], pairs[2:3])
    np.testing.assert_array_equal(
        with_known(pairs, np.full(4, -2.0), known), [KNOWN_ODDS, np.nan, np.nan, -2]
    )


def test_a_fit_raises_its_pair_in_both_lists_and_no_fit_costs_nothing():
    fits = {"pairs": np.array([[0, 1], [2, 0], [0, 3]]), "probabilities": np.array([0.9, 0.6, 0.4])}
    lists, before = np.array([[3, 2, 1], [2, 0, NONE]]), np.array([[1, -1, -30], [0, -2, -np.inf]])
    gains = fit_gains(fits, np.array([0, 1]), lists, before)
    chances = np.array([[0, 0.6, 0.9], [0, 0.9, 0]])
    assert expit(before + gains) == pytest.approx(chances + (1 - chances) * expit(before), abs=1e-5)
