import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gdask.grouping.sorting import first_mentions, stable_order

KEYS = st.lists(st.integers(0, 3) | st.integers(2**63 - 3, 2**63 - 1) | st.integers(0, 2**63 - 1))


@given(KEYS)
def test_the_order_is_numpys_stable_one(keys):
    keys = np.array(keys, np.int64)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()


@given(KEYS)
def test_each_key_is_found_where_it_first_appears(keys):
    assert first_mentions(np.array(keys, np.int64)).tolist() == sorted({keys.index(key) for key in keys})
