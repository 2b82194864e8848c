import secrets

import numpy as np

from gdask.store.leaves import Leaves
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import Segment, write_segment
from tests.matching.searches import leaves_segment


def test_scattered_rows_are_those_that_were_stored_whether_long_or_short(tmp_path):
    rng, location, cache = np.random.default_rng(0), Location.of(tmp_path), LocalCache(secrets.token_hex(8))
    stored = {"vector": rng.integers(-99, 99, (12, 70_000), np.int8), "length": rng.random(12)}
    described = write_segment(location, "describe", [], stored, 0)
    leaves = Leaves(Segment.open(location, leaves_segment(location, described, np.arange(12))))
    for which in (np.array([7, 0, 7, -1], np.int32), np.zeros(0, np.int32)):
        found = cache.rows_at(leaves, which)
        for name, values in stored.items():
            np.testing.assert_array_equal(found[name], values[which])
    cache.remove()
