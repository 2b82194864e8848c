"""An updated search lists what a fresh one does, and scores only the pairs that it must."""

import secrets
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdask.matching.duplicates import DUPLICATE_RANKS
from gdask.matching.gallery import Gallery
from gdask.matching.ranking import NONE
from gdask.matching.updated_search import cleared_of_duplicates, updated_search, with_spare
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import write_segment
from tests.matching.searches import fresh, leaves_segment, stored

ROWS = 120
SCORES = np.random.default_rng(0).normal(size=(ROWS, ROWS)).astype(np.float32)
SCORES += SCORES.T


@dataclass
class LookedUp:
    """A method whose leaves' rows are their numbers in SCORES."""

    pairs: list = field(default_factory=list)

    def score(self, first, second, measure):
        self.pairs.append(len(first["vector"]) * len(second["vector"]))
        return SCORES[np.ix_(first["vector"], second["vector"])]


@pytest.fixture(scope="module")
def gallery_of(tmp_path_factory):
    location, cache = Location.of(tmp_path_factory.mktemp("store")), LocalCache(secrets.token_hex(8))
    described = write_segment(location, "describe", [], {"vector": np.arange(ROWS)}, 0)
    measure = write_segment(location, "measure", [], {}, 0)

    yield lambda rows: Gallery(
        location, LookedUp(), leaves_segment(location, described, rows), measure, cache
    )
    cache.remove()


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([1, 8, 40, 400]), st.sampled_from([0, 0.03, 0.5]))
def test_after_any_additions_and_removals_the_lists_are_a_fresh_searchs(gallery_of, seed, top, share):
    rng = np.random.default_rng(seed)
    is_held = rng.random(ROWS) < 0.5
    gallery = gallery_of(np.flatnonzero(is_held))
    lists = fresh(gallery, with_spare(top))
    for _ in range(3):
        earlier, is_held = stored(gallery, lists, top), is_held ^ (rng.random(ROWS) < share)
        gallery = gallery_of(np.flatnonzero(is_held))
        lists, expected = updated_search(gallery, range(is_held.sum()), top, earlier), fresh(gallery, top)
        np.testing.assert_array_equal(lists.leaves[:, :top], expected.leaves)
        np.testing.assert_array_equal(lists.scores[:, :top], expected.scores)


def test_one_leaf_added_and_one_removed_cost_only_the_new_leafs_pairs(gallery_of):
    before, after = gallery_of(np.arange(1, 101)), gallery_of(np.arange(100))
    updated_search(after, range(100), 16, stored(before, fresh(before, with_spare(16)), 16))
    assert sum(after.method.pairs) == 99 + 100


def test_only_the_first_matches_of_leaves_without_a_duplicate_are_cleared(gallery_of):
    before, after = gallery_of(np.arange(4, 100)), gallery_of(np.arange(96))
    lists = fresh(before, with_spare(16))
    cleared = cleared_of_duplicates(after, range(96), stored(before, lists, 16, duplicates=[(1, 7)]))
    renumbered = lists.leaves[:92, :DUPLICATE_RANKS] + 4
    expected = np.vstack([np.full((4, DUPLICATE_RANKS), NONE), np.where(renumbered < 96, renumbered, NONE)])
    expected[1 + 4] = NONE
    np.testing.assert_array_equal(cleared, expected)
