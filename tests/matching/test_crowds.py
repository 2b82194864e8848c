import numpy as np
import pytest

from gdask.arrays import stack, take
from gdask.handwriting.projection import Projected
from gdask.handwriting.score import summarise
from gdask.matching.crowds import crowding, excess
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


@pytest.mark.parametrize(("size", "is_crowd"), [(40, False), (200, True)])
def test_near_leaves_are_a_join_if_they_end_and_a_school_if_they_go_on(size, is_crowd):
    hands = np.random.default_rng(2).normal(0, 1 / 16, (LEAVES, 256))
    hands[: size + 1] = hands[0]
    rows = stack([summarise(Projected(np.tile(hand, (3, 1)), np.zeros((3, 2))), 10**9) for hand in hands])
    rows["typicality"] = np.zeros(LEAVES, np.float32)
    lists = Ranking(np.arange(1, 401)[None], list_with(np.full(size, 7))[:, :400])
    assert (crowding(take(rows, slice(1)), lists, rows)[0] > 3) == is_crowd
