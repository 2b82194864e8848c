import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gdask.matching import top_k
from gdask.matching.ranking import NONE


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 12), st.integers(1, 9))
def test_blocks_give_each_other_shelfmark_once_by_its_best_leaf(seed, count, top, columns):
    rng = np.random.default_rng(seed)
    shelf = np.cumsum([0, *(rng.random(count - 1) < 0.6)]).astype(np.int32)
    scores = rng.normal(size=(count, count)).astype(np.float32)
    kept = top_k.TopK(shelf, shelf, top)
    for block in top_k.column_blocks(shelf, columns):
        kept.add(np.ascontiguousarray(scores[:, block]), block)

    for query, listed in enumerate(kept.ranking().leaves):
        firsts = {}
        for leaf in np.argsort(-scores[query]):
            firsts.setdefault(shelf[leaf], leaf)
        del firsts[shelf[query]]
        assert listed[listed != NONE].tolist() == list(firsts.values())[:top]


def test_a_match_is_kept_at_its_querys_floor_but_not_below():
    shelf, scores = np.arange(4, dtype=np.int32), np.float32([[9, 1, 3, 2], [1, 9, 3, 2]])
    kept = top_k.TopK(shelf[:2], shelf, 3, floors=np.float32([2, -np.inf]))
    kept.add(scores, slice(0, 4))
    assert kept.ranking().leaves.tolist() == [[2, 3, NONE], [2, 3, 0]]
    assert kept.ranking().scores.tolist() == [[3, 2, -np.inf], [3, 2, 1]]
