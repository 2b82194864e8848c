"""Conditions, which mean the same on the site, on the command line and in Python."""

import json
import shutil

import pandas as pd
import pytest

import gdask
from gdask.store.location import Location
from gdask.store.manifest import Manifest, write_manifest
from gdask.store.root import CURRENT, JsonFile
from tests.cli.conftest import cli  # noqa: F401
from tests.web.library import HEBREW, LETTERS, PSALTER, Site
from tests.web.test_answers import marks, text_of

COLUMNS = ["Support", "dc:date", "Scribe", "lines", "dimensions"]
CATALOGUE = {
    "T-S 12.2": ["Vellum", "11th century", "Saʿadya Gaón", "9", ""],
    "T-S 12.10": ["paper", "1090–1110", "Ḥalfon; Efraim", "12", ""],
    "ENA 1": ["Papier", "3 May 1150", "חַלְפוֹן", "", ""],
    "ENA 2": ["cloth", "undated", "Levi or his son", "20", ""],
    "ENA 3": ["?", "", "", "", "30 x 21 cm"],
}


@pytest.fixture(scope="module")
def store(library, tmp_path_factory):
    """The library's results, under a fuller catalogue."""
    folder = shutil.copytree(library.store, tmp_path_factory.mktemp("catalogued") / "store")
    manifest = Manifest.require(location := Location.of(folder))
    rows = [CATALOGUE.get(each, [""] * len(COLUMNS)) for each in manifest.column("shelfmark")]
    path = write_manifest(
        location, "fuller", manifest.run, manifest.images, pd.DataFrame(rows, columns=COLUMNS)
    )
    JsonFile(location, CURRENT).write({"manifest": path})
    return folder


@pytest.fixture(scope="module")
def results(store):
    return gdask.open(store)


@pytest.fixture(scope="module")
def site(store):
    return Site(store, store.with_name("verdicts.sqlite"))


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("material = PAPER", ["T-S 12.10", "ENA 1", "ENA 3"]),
        ("support is parchment or cloth", ["T-S 12.2", "ENA 2", "ENA 3"]),
        ("material!=paper|cloth", ["T-S 12.2", "ENA 3"]),
        (["material ≠ paper", "material is known"], ["T-S 12.2", "ENA 2"]),
        ("material is unknown", ["ENA 3"]),
        ("dc:date = 1100..1200", ["T-S 12.2", "T-S 12.10", "ENA 1", "ENA 2", "ENA 3"]),
        ("dc:date between 1101 and 1120", ["T-S 12.10", "ENA 2", "ENA 3"]),
        ("dc:date is not 11th century", ["T-S 12.10", "ENA 1", "ENA 2", "ENA 3"]),
        ("dc:date<1090", ["T-S 12.2", "ENA 2", "ENA 3"]),
        ("scribe contains sa'adya gaon", ["T-S 12.2", "ENA 3"]),
        ("scribe = halfon", ["T-S 12.10", "ENA 3"]),
        ("scribe: חלפון", ["ENA 1", "ENA 3"]),
        ('scribe = "Levi or his son"', ["ENA 2", "ENA 3"]),
        ("scribe ~ .*", ["ENA 3"]),
        (["lines >= 10", "lines at most 12", "shelfmark lacks ena 3"], ["T-S 12.10", "ENA 1"]),
        ("anything contains vellum", ["T-S 12.2"]),
        (["width = 20-22cm", "height > 11 in", "width is known"], ["ENA 3"]),
    ],
)
def test_a_condition_keeps_what_meets_it_and_what_is_unknown(results, site, where, kept):
    found = results.query("T-S 12.1", where=where).matches["shelfmark"].tolist()
    assert set(found) & set(CATALOGUE) == set(kept)
    assert marks(site.data("fragment", shelfmark="T-S 12.1", where=where)["matches"]) == found


def test_measurements_are_those_of_the_images_table(results):
    everything = results.query("T-S 12.1").matches
    sides = results.table("images").query("status == 'ok'").groupby(["shelfmark", "leaf"])
    leaves = pd.MultiIndex.from_frame(everything[["shelfmark", "leaf"]])
    pitch, lines = sides["line_pitch_mm"].mean().round(1)[leaves], sides["lines"].max().round()[leaves]
    for where, kept in {
        "line spacing = 7.3 to 7.4 mm": ~((pitch < 7.3) | (pitch > 7.4)),
        "line_pitch_mm is known": pitch.notna(),
        "measured lines > 8": lines > 8,
    }.items():
        assert 0 < kept.sum() < len(kept)
        expected = everything[kept.to_numpy()].reset_index(drop=True)
        pd.testing.assert_frame_equal(results.query("T-S 12.1", where=where).matches, expected)


def test_the_command_filters_before_it_cuts_and_reaches_into_groups_and_evidence(cli, store, results):  # noqa: F811
    options = "--where", "material != parchment", "--where", "material is known", "--top", 2
    answer = json.loads(cli("query", store, "T-S 12.1", *options, "--json").out)
    everything = results.query("T-S 12.1").matches
    expected = everything[everything["shelfmark"].isin(["T-S 12.10", "ENA 1", "ENA 2"])][:2]
    assert answer["matches"] == expected.to_dict("records")
    assert [each["shelfmark"] for each in answer["groups"] if each["group"] == 1] == ["T-S 12.1", "T-S 12.10"]
    assert {each["shelfmark"] for each in answer["evidence"]} == set(expected["shelfmark"])
    slip = cli("query", store, "T-S 12.1", "--where", "support = papre").out
    assert 'No leaf\'s Support is "papre". There are: ' in slip and "keeps 16 of 20 matches. For 16" in slip


def test_the_command_takes_plus_as_the_site_does(cli, store, results):  # noqa: F811
    expected = results.query(*LETTERS).matches.to_dict("records")
    for typed in ([" + ".join(LETTERS)], [LETTERS[0], "+", "+".join(LETTERS[1:])]):
        assert json.loads(cli("query", store, *typed, "--json").out)["matches"] == expected
    assert "No further leaf is likely" in cli("query", store, "+".join(LETTERS)).out


def test_a_new_photographs_matches_are_filtered_too(results, library):
    answer = results.query(images=library.photographs("ENA 1")[:1], where="shelfmark is not ENA 2")
    assert answer.matches[["shelfmark", "duplicate"]][:2].to_numpy().tolist() == [
        ["ENA 1", True],
        ["ENA 3", False],
    ]
    assert "ENA 2" not in set(answer.groups["shelfmark"])
    assert f'alt="{answer.query}"' in answer._repr_html_()


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("paper", "is not a condition"),
        ("= paper", "is not a condition"),
        ("ink = brown", 'no "ink" to filter by. There are: shelfmark; library; Support'),
        ("material =", "needs a value"),
        ("scribe > 3", "holds no numbers"),
        ("dc:date > early", "needs a number"),
        ("width = wide", "needs a number"),
        ("columns = 2 cm", "needs a number"),
        ("width contains 1", "is a number"),
        ("scribe = " + "x" * 500, "up to 500 characters"),
        ([f"lines > {n}" for n in range(21)], "up to 20 conditions"),
    ],
)
def test_a_condition_that_makes_no_sense_is_told_why(results, site, where, words):
    with pytest.raises(gdask.InputError, match=words):
        results.query("Broken 1", where=where)
    page = site.get("/joins", params={"where": where}, headers={"Accept": "text/html"})
    assert page.status_code == 400 and words in text_of(page)


def test_one_leaf_lets_a_pair_or_a_join_in_and_one_rules_it_out(site):
    def joins(*where):
        return {join["id"] for join in site.data("joins", where=where)["joins"]}

    def pairs(*where):
        return [
            {pair[end]["shelfmark"] for end in "ab"}
            for pair in site.data("discoveries", where=where)["pairs"]
        ]

    psalter = site.join_of("T-S 12.1")
    assert joins("material = parchment", "material is known") == {psalter}
    assert joins("material != parchment") == joins() - {psalter}
    assert all(HEBREW in pair for pair in pairs(f"shelfmark = {HEBREW}")) and pairs(f"shelfmark = {HEBREW}")
    within = [pair for pair in pairs("material != parchment") if pair <= set(PSALTER)]
    assert len(within) == 3 and "T-S 12.2" not in set.union(*within)
