import numpy as np
import pytest
from numba import njit

from gdask.kernels import zeros


@pytest.mark.parametrize(("shape", "dtype"), [(0, np.int64), (7, np.bool_), ((3, 5, 2), np.float32)])
def test_zeros_are_numpys_even_in_memory_that_was_used(shape, dtype):
    made = njit(lambda shape: zeros(shape, dtype))
    for _ in range(3):
        array = made(shape)
        np.testing.assert_array_equal(array, np.zeros(shape, dtype), strict=True)
        array[...] = 1
        del array
