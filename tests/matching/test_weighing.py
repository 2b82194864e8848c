import numpy as np
import pytest
from scipy.special import expit, softmax

from gdask.matching.calibration import Calibration
from gdask.matching.ranking import NONE
from gdask.matching.weighing import (
    USUAL_HAND,
    Learned,
    Weigher,
    group_weight,
    scribe_odds,
    with_partners,
)

PRIOR, ONE_BOOK = -6, 1.5
LEARNED = Learned(
    calibration=Calibration(1, PRIOR), levels={"line pitch": [2, 1, 0, -2, -4]}, one_book=(ONE_BOOK, 0.1)
)
WEIGHER = Weigher(LEARNED, {"line_pitch_mm": np.float32([6.1, 6.2, 9, np.nan])}, np.float32([0, 0, 0, 3]))


def probabilities(weigher, first, second, hand):
    weighed = weigher.weigh(np.array([first]), np.array([second]), np.float32([hand]))
    log_odds = LEARNED.calibration.log_odds(weighed.scores)
    return expit(log_odds)[0], expit(scribe_odds(log_odds, weighed.other_book))[0]


@pytest.mark.parametrize(("other", "pitch", "crowd"), [(1, 2, 0), (2, -4, 0), (3, 0, -1.5)])
def test_the_two_probabilities_are_those_of_the_three_cases(other, pitch, crowd):
    hand = USUAL_HAND + crowd
    one_book = expit(ONE_BOOK + 0.1 * crowd)
    cases = softmax([PRIOR + hand + np.log(one_book) + pitch, PRIOR + hand + np.log(1 - one_book), 0])
    assert probabilities(WEIGHER, 0, other, USUAL_HAND) == pytest.approx(
        (cases[0], cases[:2].sum()), abs=1e-5
    )


def test_no_likeness_of_hand_makes_one_book_of_two_sizes():
    one_book, one_scribe = probabilities(WEIGHER, 0, 2, 20)
    assert one_book < 0.25
    assert one_scribe > 0.99


def test_a_leaf_from_outside_is_weighed_as_its_like_in_the_collection():
    wider = WEIGHER.with_leaf({"line_pitch_mm": np.float32([9])}, np.float32([0]))
    assert probabilities(wider, NONE, 0, 8) == probabilities(WEIGHER, 2, 0, 8)


def test_the_end_of_a_list_stays_last():
    assert probabilities(WEIGHER, 0, NONE, -np.inf) == (0, 0)


@pytest.mark.parametrize(
    ("hand", "support", "lower"),
    [(10, 0, np.log(0.1)), (7, 0.4, np.log(0.5)), (7, 1, 0), (20, 0, np.log(0.1)), (2, 0, 0)],
)
def test_a_pair_without_support_is_weighed_as_if_one_hand_were_that_much_rarer(hand, support, lower):
    weighed = WEIGHER.weigh(np.array([0]), np.array([1]), np.float32([hand]))
    alone = LEARNED.calibration.log_odds(weighed.scores)
    weight, other_book = with_partners(alone, weighed.other_book, np.float32([support]), 0, 1, 0.1)
    log_odds, one_book = (
        LEARNED.calibration.log_odds(weighed.scores + weight),
        expit(ONE_BOOK + 0.1 * (hand - USUAL_HAND)),
    )
    cases = softmax([*(PRIOR + lower + hand + np.log([one_book * np.exp(2), 1 - one_book])), 0])
    assert (expit(log_odds)[0], expit(scribe_odds(log_odds, other_book))[0]) == pytest.approx(
        (cases[0], cases[:2].sum()), abs=1e-5
    )


def test_want_of_support_withholds_a_proposal_but_leaves_the_pair_above_doubtful_ones():
    log_odds = np.float32([1.5, 1, 0, -1.5, -3])
    weight, _ = with_partners(log_odds, np.full(5, -np.inf), np.float32([0, 0, 0, 0.9, 0.9]), 0, 1, 0.01)
    assert (log_odds + weight < 0).all()
    assert (np.diff(log_odds + weight) < 0).all()


@pytest.mark.parametrize(("lone_pairs", "times"), [(0, 4), (0.5, 2), (1, 1)])
def test_a_stray_leaf_is_likelier_to_belong_to_a_join_of_four_where_joins_are_large(lone_pairs, times):
    log_odds, no_other_book, support = np.float32([-4, -4]), np.full(2, -np.inf), np.float32([0, 0])
    (to_one, to_four), _ = with_partners(
        log_odds, no_other_book, support, np.log([1, 4]), 1, max(lone_pairs, 1e-6)
    )
    assert np.exp(to_four - to_one) == pytest.approx(times, abs=1e-3)
    assert to_one <= 0 <= to_four


def measured_twice(other, hand):
    """The log-odds of one book and of one scribe, before and after."""
    weighed = WEIGHER.weigh(np.array([0]), np.array([other]), np.float32([hand]))
    log_odds = LEARNED.calibration.log_odds(weighed.scores)
    weight, other_book = with_partners(log_odds, weighed.other_book, np.float32([4]), 0, 2, 0.1)
    states = (log_odds, weighed.other_book), (log_odds + weight, other_book)
    return [(state[0][0], scribe_odds(*state)[0]) for state in states]


@pytest.mark.parametrize(("other", "hand"), [(1, 6), (2, 9)], ids=["one size", "two sizes"])
def test_two_measurements_double_the_odds_of_one_hand_and_say_nothing_of_the_book(other, hand):
    (book, scribe), (new_book, new_scribe) = measured_twice(other, hand)
    assert scribe > 1 and new_scribe == pytest.approx(2 * scribe, abs=1e-4)
    assert expit(new_book) / expit(new_scribe) == pytest.approx(expit(book) / expit(scribe), abs=1e-5)


def test_confirmation_keeps_the_order_and_lifts_no_pair_above_one_that_needs_none():
    log_odds, many = np.float32([0.5, 2, 5, 8, 12]), np.float32([50, 50, 50, 50, 1])
    weight, _ = with_partners(log_odds, np.full(5, -np.inf), np.ones(5), 0, many, 0.1)
    assert log_odds + weight == pytest.approx([8.15, 8.3, 8.6, 8.9, 12], abs=1e-3)


def test_partners_do_not_make_an_unlikely_hand_likely():
    before, after = measured_twice(1, hand=2)
    assert before[1] < 0 and after == pytest.approx(before)


def test_two_leaves_with_cautions_are_not_confirmed_by_the_number_of_their_like():
    learned = LEARNED.model_copy(update={"heeds_cautions": True})
    weigher = Weigher(learned, {"cautioned": np.float32([1, 1, 0.5, np.nan])})
    first, second = np.zeros(4, int), np.array([1, 1, 2, 3])
    own_share = np.float32([1 / 8, 1, 1 / 8, 1])
    assert weigher.measurements(first, second, own_share) == pytest.approx([1, 1, 21, 1])


@pytest.mark.parametrize(("leaves", "is_proposed"), [(300, True), (20_000, False)])
def test_two_leaves_with_cautions_are_not_joined_by_the_hand_alone_among_thousands(leaves, is_proposed):
    learned = Learned(calibration=Calibration(1, -np.log(leaves)), heeds_cautions=True)
    weigher = Weigher(learned, {"cautioned": np.float32([1, 1, 0.5, 0, np.nan])})
    weighed = weigher.weigh(np.zeros(5, int), np.array([1, 1, 2, 3, 4]), np.float32([18, 12, 18, 18, 18]))
    closer, farther, *others = learned.calibration.log_odds(weighed.scores)
    assert closer > farther and (closer > 0) == (farther > 0) == is_proposed
    assert others == pytest.approx([18 - np.log(leaves)] * 3)


@pytest.mark.parametrize(("other", "own_share", "kept"), [(1, 0.25, 0), (2, 0.25, -3), (2, 1, 0)])
def test_pooling_does_not_dilute_a_pairs_own_difference_in_size(other, own_share, kept):
    weighed = WEIGHER.weigh(np.array([0]), np.array([other]), np.float32([USUAL_HAND]))
    assert group_weight(weighed, weighed.scores + 2, np.float32([own_share])) == pytest.approx([2 + kept])
