import numpy as np
import pytest
from scipy.special import expit

from gdask.matching.calibration import AS_IT_IS
from gdask.matching.constraints import NO_PAIRS, Constraints
from gdask.matching.neighbours import CAUTION, NEIGHBOURS, Neighbourhoods, neighbourhoods, with_neighbours
from gdask.matching.ranking import Ranking

COUNT = 30
EVERYONE, OTHERS = np.arange(COUNT, dtype=np.int32), ~np.eye(COUNT, dtype=bool)


def scores_and_lists():
    scores = np.random.default_rng(5).normal(-6, 3, (COUNT, COUNT)).astype(np.float32)
    scores += scores.T + 6
    leaves = np.argsort(np.where(OTHERS, -scores, np.inf))[:, :-1].astype(np.int32)
    return scores, Ranking(leaves, np.take_along_axis(scores, leaves, 1))


def test_neighbours_give_the_weighted_mean_of_the_scores_between_two_circles():
    scores, lists = scores_and_lists()
    circles = np.zeros((COUNT, COUNT))
    np.put_along_axis(circles, lists.leaves[:, :NEIGHBOURS], expit(lists.scores[:, :NEIGHBOURS] - CAUTION), 1)
    circles = np.where(circles > 0.02, circles, 0) + np.eye(COUNT)
    expected = circles @ (scores * OTHERS) @ circles.T / np.maximum(circles @ OTHERS @ circles.T, 1e-9)
    near = neighbourhoods(EVERYONE, lists, AS_IT_IS, Constraints(COUNT, NO_PAIRS, NO_PAIRS, NO_PAIRS))

    found, support, own_share, _ = with_neighbours(
        EVERYONE, lists.leaves, (lists, near), (lists, near), EVERYONE, AS_IT_IS
    )

    assert found == pytest.approx(np.take_along_axis(expected, lists.leaves, 1), abs=1e-3)
    assert not np.allclose(found, lists.scores, atol=0.1)
    totals = np.take_along_axis(circles @ OTHERS @ circles.T, lists.leaves, 1)
    assert own_share == pytest.approx(1 / totals, abs=1e-4)
    through_ours = (circles - np.eye(COUNT)) @ (expit(scores) * OTHERS)
    assert support == pytest.approx(
        np.take_along_axis(through_ours + through_ours.T, lists.leaves, 1), abs=1e-4
    )


def test_only_a_leaf_with_no_other_join_is_drawn_by_the_size_of_one():
    joins = np.array([0, 0, 0, 0, 1, 1, 2, 3])
    scores = np.where(joins == joins[:, None], 20, -20).astype(np.float32)
    np.fill_diagonal(scores, -np.inf)
    everyone, leaves = EVERYONE[:8], np.argsort(-scores)[:, :-1].astype(np.int32)
    lists = Ranking(leaves, np.take_along_axis(scores, leaves, 1))
    near = neighbourhoods(everyone, lists, AS_IT_IS, Constraints(8, NO_PAIRS, NO_PAIRS, NO_PAIRS))

    pooled, sizes = (
        with_neighbours(everyone, leaves, (lists, near), (lists, near), everyone, AS_IT_IS),
        np.ones((8, 8)),
    )

    np.put_along_axis(sizes, leaves, np.exp(pooled.join_size), 1)
    assert sizes == pytest.approx(sizes.T)
    stray_and_four, stray_and_two, strays, two_joins, within_four = sizes[[6, 6, 6, 0, 0], [0, 4, 7, 4, 1]]
    assert (stray_and_four, stray_and_two, within_four) == pytest.approx((4, 2, 3))
    assert (strays, two_joins) == pytest.approx((1, 1))


def test_a_known_partner_is_a_neighbour_and_a_known_stranger_is_not():
    _, lists = scores_and_lists()
    first, second, *_, last = lists.leaves[0]
    known = Constraints(COUNT, np.array([[0, last]]), np.array([[0, first]]), NO_PAIRS)
    leaves, weights = (each[0] for each in neighbourhoods(EVERYONE, lists, AS_IT_IS, known))
    assert (leaves[:2].tolist(), weights[0]) == ([last, second], 1)
    assert first not in leaves[weights > 0]


def test_one_match_alone_is_rescored_as_among_all_to_the_last_bit():
    _, lists = scores_and_lists()
    near = neighbourhoods(EVERYONE, lists, AS_IT_IS, Constraints(COUNT, NO_PAIRS, NO_PAIRS, NO_PAIRS))
    whole = np.array(
        with_neighbours(EVERYONE, lists.leaves, (lists, near), (lists, near), EVERYONE, AS_IT_IS)
    )
    for query, rank in np.ndindex(lists.leaves.shape):
        own = lists[[query]], Neighbourhoods(*(each[[query]] for each in near))
        match = lists.leaves[[query]][:, [rank]]
        alone = with_neighbours(EVERYONE[[query]], match, own, (lists, near), EVERYONE, AS_IT_IS)
        np.testing.assert_array_equal(np.ravel(alone), whole[:, query, rank])
