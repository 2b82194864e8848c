import numpy as np
import pytest

from gdask.matching.crowds import excess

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
