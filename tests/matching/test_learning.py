import numpy as np
import pytest
from scipy.special import expit, logit

from gdask.matching.calibration import AS_IT_IS
from gdask.matching.constraints import JOIN, SAME_SCRIBE
from gdask.matching.learning import Sample, learn

LEAVES = 400
AMONG_JOINS, AMONG_OTHERS = np.array([0.8, 0.15, 0.05]), np.array([0.1, 0.3, 0.6])
NO_EXPECTATION = (0, 0, 0)


def drawn_pairs(partners=2.0, other_books=0.0, apart=5.0):
    """The heads of all lists, in which "size" tells a join and "noise" tells nothing; and their classes."""
    rng, count = np.random.default_rng(3), LEAVES * (LEAVES - 1)
    draw = rng.random(count) * LEAVES
    joined, same_scribe = draw < partners, draw < partners + other_books
    # For these two normals, a score is its own evidence.
    hand = rng.normal(np.where(same_scribe, 0.5, -0.5) * apart**2, apart).astype(np.float32)
    queries = np.flatnonzero(is_listed := hand > -5) % LEAVES
    hand, joined, same_scribe, count = (
        hand[is_listed],
        joined[is_listed],
        same_scribe[is_listed],
        len(queries),
    )
    size = np.where(joined, rng.choice(3, count, p=AMONG_JOINS), rng.choice(3, count, p=AMONG_OTHERS))
    levels = {"size": size, "noise": rng.integers(-1, 3, count)}
    sample = Sample(queries, hand, levels, np.zeros(count, np.int8), np.ones(count, bool), LEAVES)
    return sample, joined, same_scribe & ~joined


def learned_from(sample, two_books=True):
    return learn(sample, AS_IT_IS, dict.fromkeys(sample.levels, NO_EXPECTATION), two_books)


def assert_size_is_learned(learned):
    *common, rare = learned.levels["size"]
    *true_common, true_rare = np.log(AMONG_JOINS / AMONG_OTHERS)
    assert common == pytest.approx(true_common, abs=0.3)
    assert true_rare < rare < true_rare / 2  # few joins show it, so it is held back


@pytest.mark.parametrize("partners", [0.3, 2])
def test_the_prior_is_recovered_from_honest_evidence(partners):
    learned = learned_from(drawn_pairs(partners)[0], two_books=False)
    assert learned.calibration.intercept == pytest.approx(logit(partners / LEAVES), abs=0.2)


def test_a_kind_that_tells_gets_its_weights_and_one_that_does_not_gets_none():
    learned = learned_from(drawn_pairs()[0])
    assert_size_is_learned(learned)
    assert learned.levels["noise"] == pytest.approx([0, 0, 0], abs=0.2)


def test_a_kind_that_plainly_says_nothing_here_loses_what_it_expects():
    sample = drawn_pairs(partners=1)[0]
    del sample.levels["size"]
    learned = learn(sample, AS_IT_IS, {"noise": (0, -2, -4)}, two_books=True)
    assert learned.levels["noise"] == pytest.approx([0, 0, 0], abs=0.12)  # EM alone leaves 0.3.


def test_a_kind_keeps_its_weights_where_all_hands_are_alike():
    first, second = np.nonzero(~np.eye(30, dtype=bool))
    levels = {"size": np.where(first % 2 == second % 2, 0, 2)}
    hand, flags = np.full(len(first), np.float32(12)), np.zeros(len(first), np.int8)
    sample = Sample(first, hand, levels, flags, flags == 0, 30)
    agreeing, _, differing = learn(sample, AS_IT_IS, {"size": (0, -2, -4)}, two_books=True).levels["size"]
    assert agreeing - differing > 0.6


def test_a_collection_without_joins_keeps_what_each_kind_expects():
    sample = drawn_pairs(partners=0)[0]
    learned = learn(sample, AS_IT_IS, {"size": (0, -1, -3), "noise": NO_EXPECTATION}, two_books=True)
    assert np.diff(learned.levels["size"]) == pytest.approx([-1, -2], abs=0.6)
    assert learned.calibration.intercept < logit(0.15 / LEAVES)


def test_known_pairs_teach_the_weights_and_how_often_a_scribe_wrote_two_books():
    sample, joined, other_book = drawn_pairs(partners=1, other_books=1)
    sample.flags[joined], sample.flags[other_book] = JOIN, SAME_SCRIBE
    learned = learned_from(sample)
    assert expit(learned.one_book[0]) == pytest.approx(0.5, abs=0.1)
    assert_size_is_learned(learned)


def test_knowing_half_of_the_joins_does_not_hide_that_scribes_wrote_two_books():
    sample, joined, _ = drawn_pairs(partners=1, other_books=1)
    unaided = expit(learned_from(sample).one_book[0])
    sample.flags[joined & (sample.queries % 2 == 0)] = JOIN
    # One kind alone shows it only weakly, so the prior still pulls.
    assert 0.5 < expit(learned_from(sample).one_book[0]) < min(unaided, 0.8)


def test_joins_that_nobody_has_studied_are_not_taken_for_other_books():
    sample, joined, _ = drawn_pairs(partners=4)
    is_known = joined & (sample.queries % 2 == 0)
    sample.flags[is_known] = JOIN
    # Scholars have found the joins whose sizes agree.
    sample.levels["size"][joined] = np.where(is_known, 0, np.arange(len(joined)) % 3)[joined]
    assert expit(learned_from(sample).one_book[0]) > 0.9


@pytest.mark.parametrize("known", [0, 2], ids=["no join known", "half known"])
def test_where_no_kind_tells_books_apart_leaves_in_one_hand_are_of_one_book(known):
    sample, joined, _ = drawn_pairs()
    del sample.levels["size"]
    sample.flags[joined & (sample.queries % 4 < known)] = JOIN
    assert expit(learned_from(sample).one_book[0]) > 0.98


@pytest.mark.parametrize(("pairs", "triples", "share"), [(50, 0, 1), (0, 50, 0.01), (60, 20, 0.5), (0, 0, 1)])
def test_the_share_of_lone_pairs_is_learned(pairs, triples, share):
    queries = np.concatenate(
        [np.arange(LEAVES), np.arange(2 * pairs), (2 * pairs + np.arange(3 * triples)).repeat(2)]
    )
    hand = np.where(np.arange(len(queries)) < LEAVES, np.float32(-3), np.float32(20))
    sample = Sample(queries, hand, {}, np.zeros(len(hand), np.int8), np.ones(len(hand), bool), LEAVES)
    assert learned_from(sample).lone_pairs == pytest.approx(share, abs=0.01)


def test_a_lone_pair_stays_possible_among_large_joins_alone():
    queries = np.arange(200).repeat(24)
    hand, flags = np.full(len(queries), np.float32(20)), np.zeros(len(queries), np.int8)
    assert learned_from(Sample(queries, hand, {}, flags, flags == 0, LEAVES)).lone_pairs > 0.005
