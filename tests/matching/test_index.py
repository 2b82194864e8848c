"""The index on simulated schools of like hands, beside the exact search."""

import secrets
from functools import partial

import numpy as np
import pytest

from benchmarks import simulated
from gdask.arrays import take
from gdask.handwriting.score import WEIGHTS, score, score_pairs
from gdask.handwriting.vlad_method import VladMethod
from gdask.matching import index_building
from gdask.matching.gallery import Gallery
from gdask.matching.index_building import build_index, relative_cost, tuned
from gdask.matching.indexed_search import indexed_search
from gdask.matching.ranking import NONE
from gdask.matching.search import Queries, search
from gdask.matching.updated_search import updated_search, with_spare
from gdask.pipeline.stages.index import MOST_COST
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import write_segment
from tests.matching.searches import fresh, leaves_segment, stored

LEAVES, TOP = 2000, 24


@pytest.fixture(scope="module")
def rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simulated, "WIDTH", 1024)
        patch.setattr(simulated, "LEAVES_A_SCHOOL", 50)
        return simulated.Simulation(np.arange(LEAVES) % 1700).segment("", range(LEAVES)).arrays


@pytest.fixture(scope="module")
def gallery_of(rows, tmp_path_factory):
    location, cache = Location.of(tmp_path_factory.mktemp("store")), LocalCache(secrets.token_hex(8))
    measure = write_segment(location, "measure", [], {"weights": WEIGHTS}, 0)
    described = write_segment(location, "describe", [], rows, 0)

    def gallery(held, other_rows=None):
        path = write_segment(location, "describe", [], other_rows, 0) if other_rows else described
        return Gallery(location, VladMethod(32), leaves_segment(location, path, held), measure, cache)

    yield gallery
    cache.remove()


def index_of(gallery):
    exact = search(gallery, Queries.of(gallery, range(256)), TOP)
    return tuned(build_index(gallery), gallery, np.arange(256), exact, with_spare(TOP))


@pytest.fixture(scope="module")
def indexed(gallery_of):
    gallery = gallery_of(np.arange(LEAVES))
    index = index_of(gallery)
    assert relative_cost(index) < MOST_COST
    return partial(indexed_search, write_segment(gallery.location, "index", [], index.arrays, 0))


def test_pairs_score_as_they_do_in_a_matrix(rows):
    first, second = take(rows, slice(30)), take(rows, slice(1690, 1730))
    pairs = np.argwhere(np.ones((30, 40)))
    np.testing.assert_array_equal(
        score_pairs(first, second, pairs, WEIGHTS), score(first, second, WEIGHTS).ravel()
    )


def test_it_finds_the_first_matches_of_queries_that_it_was_not_tuned_on(gallery_of, indexed):
    gallery = gallery_of(np.arange(LEAVES))
    queries, shelf = Queries.of(gallery, range(1000, 1500)), gallery.leaves.shelf
    exact, found = search(gallery, queries, TOP), indexed(gallery, queries, TOP)
    assert (
        np.mean([np.isin(first[:20], ours) for first, ours in zip(exact.leaves, found.leaves, strict=True)])
        >= 0.99
    )
    is_same = exact.leaves == found.leaves
    np.testing.assert_array_equal(exact.scores[is_same], found.scores[is_same])
    for query, listed in zip(queries.leaves, found.leaves, strict=True):
        shelves = shelf[[query, *listed[listed != NONE]]]
        assert len(set(shelves)) == len(shelves)


def test_a_threshold_may_lie_below_more_pivots_than_the_reach(gallery_of, monkeypatch):
    # With few cells, the nearest holds all first matches, and many more pivots than need be reached.
    monkeypatch.setattr(index_building, "LEAST_PIVOTS_A_CELL", LEAVES)
    gallery, queries = gallery_of(np.arange(LEAVES)), np.arange(64)
    exact = search(gallery, Queries.of(gallery, range(64)), TOP)
    index = tuned(build_index(gallery), gallery, queries, exact, top=2)
    assert index.reach < 20 < index.rank


def test_an_updated_search_is_a_fresh_one_through_the_same_index(gallery_of, indexed):
    rng = np.random.default_rng(0)
    is_held = rng.random(LEAVES) < 0.9
    gallery = gallery_of(np.flatnonzero(is_held))
    lists = fresh(gallery, with_spare(TOP), indexed)
    for share in (0.01, 0.2):
        earlier, is_held = stored(gallery, lists, TOP, 512), is_held ^ (rng.random(LEAVES) < share)
        gallery = gallery_of(np.flatnonzero(is_held))
        lists = updated_search(gallery, range(is_held.sum()), TOP, earlier, indexed)
        expected = fresh(gallery, TOP, indexed)
        np.testing.assert_array_equal(lists.leaves[:, :TOP], expected.leaves)
        np.testing.assert_array_equal(lists.scores[:, :TOP], expected.scores)


def test_hands_that_are_all_unrelated_are_not_worth_an_index(gallery_of, rows):
    shuffled = rows | {
        name: np.random.default_rng(0).permuted(rows[name], axis=1) for name in ("vector", "script")
    }
    shuffled["script"] *= 0
    assert relative_cost(index_of(gallery_of(np.arange(LEAVES), shuffled))) > MOST_COST
