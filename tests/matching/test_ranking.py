import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gdask.matching.ranking import Ranking

SCORES = st.sampled_from([-np.inf, -1.5, -0.0, 0.0, 2]) | st.floats(allow_nan=False, width=32)


@given(st.lists(st.tuples(SCORES, st.integers(-1, 10**7)), max_size=12))
def test_the_best_score_comes_first_and_of_equal_ones_the_lower_leaf(entries):
    scores, leaves = np.reshape(entries, (-1, 2)).T
    lists = Ranking(np.int32([leaves, leaves[::-1]]), np.float32([scores, scores[::-1]]))
    expected = sorted(entries, key=lambda entry: (-entry[0], entry[1]))
    for found in (lists.sorted(), lists.sorted(lists.order())):
        for row in range(2):
            assert list(zip(found.scores[row].tolist(), found.leaves[row].tolist(), strict=True)) == expected
