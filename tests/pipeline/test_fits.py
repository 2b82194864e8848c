"""Fitting from end to end, on a drawn sheet of three pieces among three whole leaves."""

import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gdask
from gdask import fitting
from gdask.demo.collection import draw_collection
from gdask.demo.leaf import draw_side
from gdask.demo.scribe import invent_scribe
from gdask.pipeline.stages import stored_edges
from gdask.results.fits import fits_among
from gdask.results.reader import RunReader
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from tests.conftest import QUICK
from tests.session_cache import built_once
from tests.truth import read, saved

PAIR = ["query", "shelfmark"]


@pytest.fixture(scope="module")
def torn(tmp_path_factory, client):
    def build(folder):
        gdask.run(draw_collection(folder, (1, 1, 1), sheets=(3,)), folder / "store", QUICK, client=client)

    return built_once(tmp_path_factory, "torn", build)


@pytest.fixture(scope="module")
def truth(torn):
    """By leaf, the map from its recto to the sheet."""
    return {(row.shelfmark, "1"): matrix(row.transform) for row in read(torn / "sheets.csv").itertuples()}


@pytest.fixture
def rerun(torn, client, tmp_path):
    def run(config=QUICK, **options):
        store = shutil.copytree(torn / "store", tmp_path / "store")
        return gdask.run(torn / "catalogue.csv", store, config, client=client, **options), reader_of(tmp_path)

    return run


def reader_of(folder):
    return RunReader(Location.of(folder / "store"))


def matrix(text):
    return np.append(np.array(text.split(), float), (0, 0, 1)).reshape(3, 3)


def assert_in_place(truth, a, b, transform):
    """The middle of b's photograph lies within half a line pitch of its place."""
    laid, true = truth[a] @ np.vstack([transform[:2], (0, 0, 1)]), truth[b]
    assert np.linalg.norm((laid - true) @ (200, 200, 1)) < 24
    assert np.sign(np.linalg.det(laid)) == np.sign(np.linalg.det(true))


def test_the_exported_fits_lay_the_pieces_as_they_were(torn, truth, tmp_path):
    gdask.open(torn / "store").export("fits", tmp_path / "fits.csv")
    fits = pd.read_csv(tmp_path / "fits.csv", dtype={"leaf_a": str, "leaf_b": str})
    assert fits["probability"].is_monotonic_decreasing
    likely = fits[fits["probability"] >= 0.5]
    assert len(likely) >= 2
    assert any(matrix(each)[0, 0] < 0 for each in likely["transform"])
    for fit in likely.itertuples():
        assert_in_place(
            truth, (fit.shelfmark_a, fit.leaf_a), (fit.shelfmark_b, fit.leaf_b), matrix(fit.transform)
        )


def test_a_fit_raises_its_pair_and_costs_the_others_nothing(torn, truth, rerun):
    results, (without, unfitted) = gdask.open(torn / "store"), rerun(QUICK.overridden(["edges.fit=false"]))
    assert without.table("fits").empty
    assert without.run != results.run
    after, before = (each.table("matches").set_index(PAIR) for each in (results, without))
    evidence = results.table("evidence").set_index(PAIR)
    of_edges = evidence[evidence["kind"] == "edges"]
    gained = of_edges["weight"].reindex(after.index, fill_value=0)
    assert (after["score"] - before["score"]).to_dict() == pytest.approx(gained.to_dict(), abs=1e-3)
    for fit in fits_among(reader_of(torn), truth):
        for pair in ((fit.a[0], fit.b[0]), (fit.b[0], fit.a[0])):
            assert of_edges.loc[pair, "observed"] == "Their edges fit together"
            assert after.loc[pair, "probability"] >= min(fit.placement.probability, 0.999)
    joins = results.table("joins").set_index("shelfmark")["join"]
    assert len({joins[shelfmark] for shelfmark, _ in truth}) == 1
    # Where the run fitted nothing, a request still does. The short seam may need the third piece.
    fit = fits_among(reader_of(torn), truth)[0]
    asked = fitting.placements(unfitted, fit.b, fit.a)[0]
    assert_in_place(truth, fit.b, fit.a, asked.transform)


def test_a_request_gives_what_the_run_found_whichever_leaf_comes_first(torn, truth):
    reader = reader_of(torn)
    best = fits_among(reader, truth)[0]
    for leaf, other, stored in (
        (best.a, best.b, best.placement),
        (best.b, best.a, best.placement.reversed()),
    ):
        asked, *others = fitting.placements(reader, leaf, other)
        assert_in_place(truth, leaf, other, asked.transform)
        assert sum(each.probability for each in others) < 0.1
        assert asked.probability == pytest.approx(stored.probability, abs=1e-4)
        np.testing.assert_allclose(asked.transform, stored.transform, atol=1e-4)
    with pytest.raises(gdask.InputError, match='no leaf "9" of ALD'):
        fitting.placements(reader, best.a, ("ALD 1.1", "9"))


def test_a_blank_piece_takes_its_place_in_the_sheet(torn, truth, rerun, tmp_path):
    blank, catalogue = next(iter(truth)), read(torn / "catalogue.csv")
    corrections = catalogue.loc[catalogue["shelfmark"] == blank[0], ["image"]].assign(status="blank")
    _, reader = rerun(corrections=saved(corrections, tmp_path / "corrections.csv"))
    assert not reader.leaves.of(*blank)
    alone, sheet = fitting.sheets(reader, [("ALD 1.1", "1"), *truth])
    assert (list(alone.transforms), alone.fits) == ([("ALD 1.1", "1")], [])
    assert list(sheet.transforms) == list(truth)
    for leaf, transform in sheet.transforms.items():
        assert_in_place(truth, blank, leaf, transform)


def test_edges_are_the_same_from_the_store_as_from_the_machines_copy(torn, monkeypatch):
    reader, cache, read = reader_of(torn), LocalCache("edges-test"), []
    trials = reader.segment(reader.run.paths.trials)
    for leaves_a_pair in (0, 1000):
        monkeypatch.setattr(stored_edges, "LEAVES_A_PAIR", leaves_a_pair)
        edges = stored_edges.EdgeReader(trials, cache)
        read.append([vars(edges.read(leaf)) for leaf in range(len(reader.leaves))])
        assert cache._folder().exists() == bool(leaves_a_pair)
    cache.remove()
    np.testing.assert_equal(*read)


def test_leaves_that_are_known_not_to_join_are_not_fitted(truth, rerun, tmp_path):
    rows = [{"shelfmark_a": a[0], "shelfmark_b": b[0], "verdict": "no"} for a, b in combinations(truth, 2)]
    _, reader = rerun(joins=saved(pd.DataFrame(rows), tmp_path / "known.csv"))
    assert fits_among(reader, truth, least=0) == []


def test_ragged_leaves_of_different_sheets_do_not_fit(demo_store):
    reader = RunReader(Location.of(demo_store))
    assert reader.segment(reader.run.paths.fits).about["tried"] > 80
    assert not (reader.fits["probabilities"] >= 0.5).any()


def test_a_page_with_all_its_margins_is_not_even_tried(client, tmp_path):
    for seed in (1, 2):
        text = draw_side(invent_scribe(1), seed, 16, aspect=1, pitch=30).picture[100:-100, 100:-100]
        page = np.pad(text, ((70, 70), (70, 70), (0, 0)), mode="median")
        Image.fromarray(np.pad(page, ((40, 40), (40, 40), (0, 0)))).save(tmp_path / f"A_{seed}.png")
    catalogue = pd.DataFrame({"image": ["A_1.png", "A_2.png"], "shelfmark": ["A 1", "A 2"]})
    results = gdask.run(
        saved(catalogue, tmp_path / "catalogue.csv"), tmp_path / "store", QUICK, client=client
    )
    reader = reader_of(tmp_path)
    assert (len(reader.leaves), reader.segment(reader.run.paths.fits).about["tried"]) == (2, 0)
    assert results.table("fits").empty
