from functools import partial

import numpy as np
import pytest

from gdask.arrays import stack, take
from gdask.handwriting.projection import Projected
from gdask.handwriting.score import are_near, summarise
from gdask.matching.crowds import HEAD, STRANGERS, crowding, excess
from gdask.matching.ranking import Ranking

LEAVES = 2000


def list_with(*best):
    """A leaf's list: these scores, then those of strangers for whom the score is an honest one."""
    strangers = np.random.default_rng(0).normal(-12.5, 5, LEAVES)
    return -np.sort(-np.concatenate([*best, strangers]))[None].astype(np.float32)


def test_a_leaf_among_ordinary_strangers_is_in_no_crowd():
    assert excess(list_with(), LEAVES) == pytest.approx([0], abs=0.2)


@pytest.mark.parametrize("size", [12, 500])
def test_the_members_of_a_crowd_are_brought_down_to_unlikely(size):
    scores = list_with(np.random.default_rng(1).normal(6, 1, size))
    assert scores[0, 1] > np.log(LEAVES) - 1
    assert scores[0, 1] - excess(scores, LEAVES)[0] < np.log(LEAVES) - 2


@pytest.mark.parametrize("size", [1, 3, 40])
def test_the_partners_in_a_join_are_no_crowd(size):
    assert excess(list_with(np.full(size, 18)), LEAVES) == pytest.approx([0], abs=0.2)


def test_a_short_or_empty_list_shows_no_crowd():
    assert excess(np.float32([[7, 6, -np.inf], [-np.inf] * 3]), 3).tolist() == [0, 0]


def crowding_among(near, scores):
    """Of a leaf with this list, whose first so many matches are in its very hand."""
    hands = np.random.default_rng(2).normal(0, 1 / 16, (LEAVES, 256))
    hands[: near + 1] = hands[0]
    rows = stack([summarise(Projected(np.tile(hand, (3, 1)), np.zeros((3, 2))), 10**9) for hand in hands])
    rows["typicality"] = np.zeros(LEAVES, np.float32)
    lists = Ranking(np.arange(1, 401)[None], scores[:, :400])
    return crowding(take(rows, slice(1)), lists, partial(take, rows), LEAVES)[0]


@pytest.mark.parametrize(("size", "is_crowd"), [(40, False), (200, True)])
def test_near_leaves_are_a_join_if_they_end_and_a_school_if_they_go_on(size, is_crowd):
    assert (crowding_among(size, list_with(np.full(size, 7))) > 3) == is_crowd


@pytest.mark.parametrize("near", [30, 300])
def test_a_school_is_brought_down_however_high_its_scores_and_a_partner_in_it_stays_likely(near):
    scores = list_with([30], np.random.default_rng(1).normal(11, 3, 500))
    left = scores[0] - crowding_among(near, scores) - np.log(LEAVES)
    assert left[0] > 0 > left[3]


def test_a_codex_of_150_shelfmarks_is_no_school():
    assert crowding_among(150, list_with(np.random.default_rng(1).normal(18, 2, 150))) < 1


def test_looking_only_as_far_as_the_first_strangers_changes_no_crowding():
    rng = np.random.default_rng(3)
    hands = rng.normal(0, 1 / 16, (4, 256))[rng.choice(4, 100, p=[0.8, 0.12, 0.06, 0.02])]
    rows = stack([summarise(Projected(np.tile(hand, (3, 1)), np.zeros((3, 2))), 10**9) for hand in hands])
    rows["typicality"] = np.zeros(len(hands), np.float32)
    leaves = rng.permuted(np.tile(np.arange(100), (100, 1)), axis=1)[:, :HEAD]
    scores = -np.sort(-rng.normal(-2, 6, leaves.shape).astype(np.float32))
    scores[:, -1] = -9  # so that no list is taken for a school's

    near = np.take_along_axis(are_near(rows, rows), leaves, 1)
    goes_on = near[:, -STRANGERS:].all(axis=1)
    expected = excess(np.where(near & ~goes_on[:, None], -np.inf, scores), len(hands))
    assert goes_on.any()
    assert (expected != excess(scores, len(hands))).any()
    found = crowding(rows, Ranking(leaves, scores), partial(take, rows), len(hands))
    np.testing.assert_array_equal(found, expected)
