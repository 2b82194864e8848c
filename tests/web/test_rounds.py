"""Judging and running in turn: what scholars said reaches each run whole, and can be taken back."""

import logging
import shutil

import pytest

import gdask
from gdask.web.app import load_current_run
from tests.web.library import ARABIC, HEBREW, Site
from tests.web.test_building import bases, change


@pytest.fixture
def site(library, tmp_path):
    return Site(shutil.copytree(library.store, tmp_path / "store"), tmp_path / "verdicts.sqlite")


@pytest.fixture
def rerun(library, site, client, tmp_path, caplog):
    """Runs again, lets the workbench take up the run, and returns the pairs that bound it."""

    def run(**files):
        caplog.clear()
        with caplog.at_level(logging.INFO, "gdask"):
            matches = gdask.run(library.sources, tmp_path / "store", client=client, **files).table("matches")
        load_current_run(site.app)
        known = matches[
            matches["known"].isin(["join", "no join"]) & (matches["query"] < matches["shelfmark"])
        ]
        return {(a, b): kind for a, b, kind in known[["query", "shelfmark", "known"]].to_numpy()}

    return run


def test_two_rounds_of_judging_and_running(site, rerun, tmp_path, caplog):
    pair, letters = site.join_of("Open 1"), site.join_of(HEBREW)
    parted = site.judge("Open 1", "Reserved 1", "no").json()["id"]
    site.judge("ENA 1", "ENA 2", "no")
    site.judge(HEBREW, ARABIC, "same manuscript", "A")
    site.judge(HEBREW, ARABIC, "no", "B")
    form = {"shelfmark": "L 3", "partner": {"shelfmark": "L 2"}, "name": "A"}
    built = change(site, site.post("/api/joins", json=form).json()["id"], "", title="A deed")

    assert rerun(verdicts=tmp_path / "verdicts.sqlite") == {
        ("Open 1", "Reserved 1"): "no join",
        ("ENA 1", "ENA 2"): "no join",
        ("L 2", "L 3"): "join",
    }
    assert "In dispute, and so left open" in caplog.text
    assert "Overruled by verdicts: known.csv, row 2" in caplog.text
    assert "has come apart" in site.get(f"/join?join={pair}").text
    assert site.data("join", join=built)["join_title"] == "A deed"

    site.delete(f"/api/verdicts/{parted}")
    site.judge("ENA 1", "ENA 2", "unsure")
    site.judge(HEBREW, ARABIC, "same manuscript", "b")
    change(site, built, "members", name="A", shelfmark="L 4")
    assert rerun() == {
        ("ENA 1", "ENA 2"): "join",
        (HEBREW, ARABIC): "join",
        **dict.fromkeys([("L 2", "L 3"), ("L 2", "L 4"), ("L 3", "L 4")], "join"),
    }
    assert (site.join_of("Open 1"), site.join_of(HEBREW)) == (pair, letters)
    answer = site.data("join", join=built)
    assert (answer["join_title"], answer["title"]) == ("A deed", "L 2 + L 3 + L 4")
    assert "gdask" not in answer["citation"]


def test_several_lists_bind_and_keep_their_sources_and_outside_partners(
    library, site, rerun, tmp_path, caplog
):
    published = tmp_path / "published.csv"
    published.write_text("join,citation\nL 2 + L 3 + Elsewhere 9,Catalogue vol. 2\nL 4 + Elsewhere 10,\n")
    both = {("ENA 1", "ENA 2"): "join", ("L 2", "L 3"): "join"}
    assert rerun(joins=[library.known, published]) == both

    join = site.join_of("L 2")
    assert bases(site, join) == [("L 2", "known"), ("L 3", "known"), ("Elsewhere 9", "known")]
    citation = site.data("join", join=join)["citation"]
    assert "known from Catalogue vol. 2" in citation
    assert "gdask" not in citation
    page = site.get("/fragment?shelfmark=L 4").text
    assert "Elsewhere 10" in page
    assert "published.csv, row 3" in page
    assert "Elsewhere 10" in site.get("/verdicts.csv?known=true").text

    published.unlink()
    assert rerun() == both
    assert "kept as they were last read" in caplog.text
