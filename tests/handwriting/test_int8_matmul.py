import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdask.handwriting import int8_matmul


@pytest.mark.parametrize("by_processor", [True, False])
@given(st.integers(0, 99), st.integers(1, 30), st.integers(1, 600), st.sampled_from([96, 256, 768]))
def test_products_are_those_of_whole_numbers(by_processor, seed, rows, columns, width):
    rng = np.random.default_rng(seed)
    first, second = (rng.integers(-127, 128, (count, width), np.int8) for count in (rows, columns))
    first[0], second[0] = 127, -127
    second.flags.writeable = False  # as in a memory map
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(int8_matmul, "HAS_VNNI", int8_matmul.HAS_VNNI and by_processor)
        assert np.array_equal(int8_matmul.matmul_int8(first, second), first.astype(np.int64) @ second.T)
