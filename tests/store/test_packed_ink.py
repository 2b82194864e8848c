import numpy as np
import pytest

from gdask.store.packed_ink import pack_ink, unpack_ink


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (4, 4), (7, 2)])
def test_ink_of_any_shape_comes_back_from_a_quarter_of_the_bytes(shape):
    ink = np.random.default_rng(0).choice(np.array([0, 85, 170, 255], np.uint8), shape)
    packed = pack_ink(ink)
    assert (packed.dtype, len(packed)) == (np.uint8, np.ceil(ink.size / 4))
    assert np.array_equal(unpack_ink(packed, *shape), ink)
