import numpy as np

from gdask.grouping.scribes import scribes_of
from gdask.matching.constraints import NO_PAIRS, Constraints

JOINS = np.array([0, 0, 1, 1, 2, 3])
PAIRS = np.array([[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [4, 5]])
ODDS = np.float32([-7, 5, 5, 5, -1, -2])


def scribes(no_joins=NO_PAIRS, same_scribe=NO_PAIRS):
    known = Constraints(6, NO_PAIRS, np.array(no_joins), NO_PAIRS, np.array(same_scribe))
    return scribes_of(JOINS, PAIRS, ODDS, known).tolist()


def test_joins_stay_whole_and_merge_by_their_summed_odds():
    assert scribes() == [0, 0, 0, 0, 1, 2]


def test_a_verdict_of_no_parts_two_scribes_and_one_of_same_scribe_binds_them():
    assert scribes(no_joins=[[1, 3]], same_scribe=[[4, 5]]) == [0, 0, 1, 1, 2, 2]
